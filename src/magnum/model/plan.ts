import type { PlanContext } from "../../core/backend";
import { type Change, NOT_KNOWN, showDifferences, showValue } from "../../core/plan/worded";
import { entriesOf, isUnknown, keysOf, mapValues, own, same, sum } from "../../core/values";
import { CLUSTER_FIXED, type ClusterSpec, type GroupSpec, MASTERS, WORKERS } from "../spec";
import { fixedDifferences, isKubeTag } from "./fixed";
import { addition, type MagnumChange, planGroup, planSize, roll, type Situation } from "./group-plan";
import { laggingAt, ourGroups } from "./groups";
import { observeGroup, usesTemplate } from "./observe";
import type { Live } from "./wire";

export function clusterCreation({ clusterTemplate, masterCount, nodeCount, nodeGroups }: ClusterSpec): Change[] {
  const groups = [{ nodeCount: masterCount }, { nodeCount }, ...entriesOf(nodeGroups).map(([, group]) => group)];
  const sizes = groups.map((group) => addition("", group).machines);
  const machines = isUnknown(nodeGroups) || sizes.includes(undefined) ? undefined : sum(sizes as number[]);
  return [{ effect: "scales", what: `created from the template ${showValue(clusterTemplate)}`, machines }];
}

function planFixed(
  olds: ClusterSpec,
  news: ClusterSpec,
  { outputs, live }: PlanContext<Live>,
  upgrading: boolean,
): Change[] {
  const machines = sum(Object.values(outputs.poolStatus).map(({ desired = 0 }) => desired));
  const replaces = { effect: "replaces", machines } as const;
  if (!same(olds.name, news.name)) {
    const what = showDifferences(olds.name, news.name, "name");
    return [{ ...replaces, what, property: "name", alongside: true, uncertain: isUnknown(news.name) }];
  }
  const server = live && {
    actual: live.cluster,
    inherited: { ...live.template, keypair: live.template.keypair_id, master_count: 1 },
  };
  return fixedDifferences(CLUSTER_FIXED, olds, news, server).map((difference): Change => {
    const { what, noOp, uncertain, path, to } = difference;
    const followsTemplate = isKubeTag(difference) && (upgrading || to === undefined);
    return noOp || followsTemplate ? { effect: "in place", what } : { ...replaces, what, property: path[0], uncertain };
  });
}

/** What a killed run did to our groups is not in state: it may have added one, or upgraded only the cluster. */
function groupsSeen(olds: ClusterSpec, news: ClusterSpec, live: Live | undefined): Record<string, GroupSpec> {
  const recorded: Record<string, GroupSpec> = olds.nodeGroups ?? {};
  if (!live) return recorded;
  const ours = new Map(ourGroups(live, olds).map((group) => [group.name, group]));
  const added = entriesOf(news.nodeGroups).flatMap(([name, declared]): [string, GroupSpec][] => {
    const group = own(recorded, name) ? undefined : ours.get(name);
    return group ? [[name, observeGroup(group, declared, live)]] : [];
  });
  const overtaken = !same(olds.clusterTemplate, news.clusterTemplate);
  const updated = mapValues(recorded, (spec, name) =>
    overtaken && ours.has(name) ? { ...spec, laggingAt: laggingAt(ours.get(name)!, live) } : spec,
  );
  return { ...updated, ...Object.fromEntries(added) };
}

export function planCluster(olds: ClusterSpec, news: ClusterSpec, facts: PlanContext<Live>): MagnumChange[] {
  const { outputs, live } = facts;
  const template = showDifferences(olds.clusterTemplate, news.clusterTemplate, "clusterTemplate");
  const upgrading = template !== "" && !usesTemplate(outputs, news.clusterTemplate);
  const upgrade = upgrading ? { what: template, uncertain: isUnknown(news.clusterTemplate) } : undefined;
  const atATime = isUnknown(news.maxBatchSize) ? undefined : (news.maxBatchSize ?? 1);
  const at = (pool: string): Situation => {
    const size = live?.groups.find(({ name }) => name === pool)?.node_count ?? own(outputs.poolStatus, pool)?.desired;
    return { pool, size, atATime, upgrade, live };
  };

  const before = groupsSeen(olds, news, live);
  const groups: MagnumChange[] = isUnknown(news.nodeGroups)
    ? [{ effect: keysOf(before).length > 0 ? "deletes" : "scales", what: `nodeGroups ${NOT_KNOWN}`, uncertain: true }]
    : keysOf(before, news.nodeGroups).flatMap((pool) =>
        planGroup(own(before, pool), own(news.nodeGroups, pool), at(pool)),
      );
  const changes: MagnumChange[] = [
    ...planFixed(olds, news, facts, upgrading),
    ...planSize(olds, news, at(WORKERS)),
    ...groups,
  ];
  if (!upgrade) return template ? [{ effect: "in place", what: template }, ...changes] : changes;

  const upgraded = groups.filter(({ write }) => write?.action === "upgrade").map(({ pool }) => pool);
  const bystanders = (live?.groups.filter((group) => !group.is_default).map(({ name }) => name) ?? keysOf(before))
    .filter((pool) => !upgraded.includes(pool))
    .map((pool) => roll(at(pool), { what: `${template}, if the driver upgrades all groups at once`, uncertain: true }));
  // One call upgrades both default groups.
  return [
    roll(at(MASTERS), upgrade),
    { ...roll(at(WORKERS), upgrade), write: { action: "upgrade" } },
    ...changes,
    ...bystanders,
  ];
}
