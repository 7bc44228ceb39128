import type { PlanContext } from "../../core/backend";
import { change, fieldChanges, type Machines, withPossibleRoll } from "../../core/plan/change";
import { entriesOf, isUnknown, keysOf, mapValues, own, same, sum } from "../../core/values";
import { type ClusterSpec, type GroupSpec, MASTERS, type NodeGroup, WORKERS } from "../spec";
import type { MagnumChange } from "./edit";
import { planClusterFields } from "./fields";
import { DELETED_OUTSIDE, firstMachines, planAddition, planRemoval, planUpdate } from "./group-plan";
import { isLost, laggingAt, ourGroups } from "./groups";
import { observeGroup } from "./observe";
import { type Pool, poolOf, sizeInputs } from "./pool";
import { planSize } from "./size-plan";
import { withSuccessors } from "./successors";
import { planGroupVersion, planUpgrade, upgradeOf } from "./upgrade-plan";
import type { Live } from "./wire";

const DEFAULT_GROUPS = [MASTERS, WORKERS];

export function clusterCreation(spec: ClusterSpec): MagnumChange[] {
  const { clusterTemplate, nodeGroups, labels } = spec;
  const outcomes = [...DEFAULT_GROUPS, ...keysOf(nodeGroups)].map((pool) =>
    firstMachines(sizeInputs(spec, pool) ?? own(nodeGroups, pool)!, { driver: "unknown", pool, labels }),
  );
  const unchecked = [...new Set(outcomes.flatMap((outcome) => outcome.unchecked ?? []))];
  if (isUnknown(nodeGroups)) unchecked.push("unknownInput");
  const count = sum(outcomes.map(({ machines }) => machines?.count ?? 0));
  const machines = { count, atLeast: unchecked.length > 0 || undefined };
  const fields = fieldChanges(undefined, clusterTemplate, ["clusterTemplate"]);
  return [change({ action: "create", effect: "scales", fields, machines, unchecked })];
}

/** Our further groups. State lacks one that a failed or killed run added, and whether it upgraded each group. */
function existingGroups(olds: ClusterSpec, news: ClusterSpec, context: PlanContext<Live>): Record<string, GroupSpec> {
  const { live, outputs, unfinished } = context;
  const recorded: Record<string, GroupSpec> = olds.nodeGroups ?? {};
  if (!live) {
    const known = [...DEFAULT_GROUPS, ...keysOf(recorded)];
    const added = unfinished ? keysOf(outputs.poolStatus).filter((pool) => !known.includes(pool)) : [];
    return { ...recorded, ...Object.fromEntries(added.map((pool) => [pool, own(news.nodeGroups, pool) ?? {}])) };
  }
  const ours = new Map(ourGroups(live, olds).map((group) => [group.name, group]));
  const added = entriesOf(news.nodeGroups).flatMap(([name, declared]): [string, GroupSpec][] => {
    const group = own(recorded, name) ? undefined : ours.get(name);
    return group ? [[name, observeGroup(group, declared, live, { unrecorded: true })]] : [];
  });
  const newTemplate = !same(olds.clusterTemplate, news.clusterTemplate);
  const updated = mapValues(recorded, (spec, name) =>
    newTemplate && ours.has(name) ? { ...spec, laggingAt: laggingAt(ours.get(name)!, live) } : spec,
  );
  return { ...updated, ...Object.fromEntries(added) };
}

const allMachines = (pools: Pool[]): Machines =>
  pools.every(({ machines }) => machines.min === machines.max)
    ? { count: sum(pools.map(({ machines }) => machines.max)) }
    : { count: sum(pools.map(({ machines }) => machines.min)), atLeast: true };

/** A declared group that someone deleted is drift, and waits for a refresh. Until then no other group may shrink. */
function planLostGroups(news: ClusterSpec, changes: MagnumChange[], live: Live): MagnumChange[] {
  const shrinks = changes.some(({ edit }) => edit?.action === "remove" || (edit?.action === "resize" && edit.shrinks));
  const handled = changes.filter(({ action, effect }) => action === "create" || effect === "refused");
  return keysOf(news.nodeGroups)
    .filter((pool) => shrinks && isLost(live, pool) && !handled.some((other) => other.pool === pool))
    .map((pool) => change({ effect: "refused", pool, note: DELETED_OUTSIDE }));
}

export function planCluster(olds: ClusterSpec, news: ClusterSpec, context: PlanContext<Live>): MagnumChange[] {
  const { live, unfinished } = context;
  if (live?.groupsError) {
    const guessed = planCluster(olds, news, { ...context, live: undefined });
    return guessed.map((planned) => ({ ...planned, unchecked: [...planned.unchecked, "hidden"] }));
  }
  const existing = existingGroups(olds, news, context);
  const names = live?.groups.map(({ name }) => name) ?? [...DEFAULT_GROUPS, ...keysOf(existing)];
  const at = (pool: string): Pool => poolOf(pool, olds, context);
  const upgrade = upgradeOf(olds, news, context);
  const upgrading = upgrade !== undefined;
  const oldSize = (pool: string): NodeGroup | undefined => own(existing, pool) ?? sizeInputs(olds, pool);

  function planGroup(pool: string): MagnumChange[] {
    const [before, after] = [own(existing, pool), own(news.nodeGroups, pool)];
    if (!after) return planRemoval(at(pool));
    if (!before) return planAddition(after, at(pool), [...names, ...keysOf(news.nodeGroups)]);
    const version = isUnknown(after) ? [] : planGroupVersion(before, after, at(pool), upgrading);
    return [...planUpdate(before, after, at(pool)), ...version];
  }
  const unknownGroups = change({
    effect: keysOf(existing).length > 0 ? "deletes" : "scales",
    fields: [{ path: ["nodeGroups"], before: olds.nodeGroups, after: news.nodeGroups, style: "event" }],
    unchecked: ["unknownInput"],
  });
  const sameTemplate = fieldChanges(olds.clusterTemplate, news.clusterTemplate, ["clusterTemplate"]).map((field) =>
    change({ effect: "in place", fields: [field] }),
  );
  const changes: MagnumChange[] = [
    ...planClusterFields(olds, news, { live, machines: allMachines(names.map(at)), upgrading }),
    ...(upgrade ? planUpgrade(upgrade, news, names.map(at)) : sameTemplate),
    ...DEFAULT_GROUPS.flatMap((pool) => planSize(oldSize(pool)!, sizeInputs(news, pool)!, at(pool))),
    ...(isUnknown(news.nodeGroups)
      ? withPossibleRoll(unknownGroups)
      : keysOf(existing, news.nodeGroups).flatMap(planGroup)),
  ];
  if (live) changes.push(...planLostGroups(news, changes, live));
  if (changes.length === 0 && !unfinished) return changes;

  // `up` waits for every declared group, so it also ends what an earlier operation left unfinished.
  const resumed = names
    .filter((pool) => oldSize(pool) && sizeInputs(news, pool) && !(live && isLost(live, pool)))
    .filter((pool) => !changes.some((other) => other.pool === pool && (other.edit || other.effect !== "in place")))
    .flatMap((pool) => planSize(oldSize(pool)!, sizeInputs(news, pool)!, at(pool), { resuming: true }));
  return withSuccessors(olds, news, [...changes, ...resumed]);
}
