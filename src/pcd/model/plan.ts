import type { PlanContext } from "../../core/backend";
import { NOT_KNOWN, showDifferences, showValue } from "../../core/plan/worded";
import { compareVersions } from "../../core/version";
import { entriesOf, hasUnknown, isUnknown, keysOf, own, same, sum } from "../../core/values";
import { type ClusterSpec, type DeploymentUnit, FLAG_LISTS, isByoh, isMachineVariable, isTypedVariable } from "../spec";
import type { PcdChange } from "./edits";
import { variablesOf } from "./marks";
import { poolAddition } from "./pool-plan";
import { planPools, totalMachines } from "./pools-plan";
import { type Live, variableOf } from "./wire";

const UNIT_DEFAULTS: Partial<DeploymentUnit> = { type: "saas", vip: "" };

/** The differences in the deployment unit. Spelling out what the server defaulted is none. */
function unitDifferences(
  olds: DeploymentUnit,
  news: DeploymentUnit,
  live: Live | undefined,
): { what: string; uncertain: boolean }[] {
  if (isUnknown(news)) return [{ what: `deploymentUnit ${NOT_KNOWN}`, uncertain: true }];
  const defaulted = (live ? variableOf(live.cluster, "deploymentUnit") : {}) as Partial<DeploymentUnit> | undefined;
  return (keysOf(olds, news) as (keyof DeploymentUnit)[]).flatMap((key) => {
    const [from, to] = [olds[key] ?? defaulted?.[key] ?? UNIT_DEFAULTS[key], news[key] ?? UNIT_DEFAULTS[key]];
    if (to === undefined || same(from?.toLowerCase(), to.toLowerCase())) return [];
    return [
      {
        what: showDifferences(from, to, "deploymentUnit", key),
        uncertain: isUnknown(to) || (!live && olds[key] === undefined),
      },
    ];
  });
}

function replacements(olds: ClusterSpec, news: ClusterSpec, facts: PlanContext<Live>): PcdChange[] {
  const type = (spec: ClusterSpec): unknown =>
    hasUnknown(spec.infrastructure) ? spec.infrastructure : isByoh(spec) ? "byoh" : "openstack";
  const fixed = {
    name: [olds.name, news.name],
    infrastructure: [type(olds), type(news)],
    network: [olds.network, news.network],
  };
  const causes = [
    ...Object.entries(fixed).map(([property, [from, to]]) => ({
      property,
      what: showDifferences(from, to, property),
      uncertain: hasUnknown(to),
    })),
    ...unitDifferences(olds.deploymentUnit, news.deploymentUnit, facts.live).map((cause) => ({
      ...cause,
      property: "deploymentUnit",
    })),
  ].filter(({ what }) => what !== "");
  return causes.map((cause) => ({
    ...cause,
    effect: "replaces",
    alongside: cause.property === "name",
    machines: totalMachines(facts),
  }));
}

function metadataChanges(olds: ClusterSpec, news: ClusterSpec): PcdChange[] {
  return (["labels", "annotations"] as const).flatMap((map): PcdChange[] => {
    if (isUnknown(news[map])) return [{ effect: "in place", what: `${map} ${NOT_KNOWN}`, uncertain: true }];
    return keysOf(olds[map], news[map]).flatMap((key): PcdChange[] => {
      const to = own(news[map], key);
      const what = showDifferences(own(olds[map], key), to, map, key);
      return what
        ? [{ effect: "in place", what, uncertain: isUnknown(to), edit: { op: "set metadata", map, key, to } }]
        : [];
    });
  });
}

function flagChanges(olds: ClusterSpec, news: ClusterSpec): PcdChange[] {
  return FLAG_LISTS.flatMap((variable): PcdChange[] => {
    const [from = [], to = []] = [olds[variable], news[variable]];
    if (hasUnknown(to)) return [{ effect: "reconfigures", what: `${variable} ${NOT_KNOWN}`, uncertain: true }];
    const without = (flags: string[], others: string[]): string[] =>
      [...new Set(flags)].filter((flag) => !others.includes(flag));
    const [added, removed] = [without(to, from), without(from, to)];
    const parts = [
      ...removed.map((flag) => `loses ${showValue(flag)}`),
      ...added.map((flag) => `gains ${showValue(flag)}`),
    ];
    if (parts.length === 0) return [];
    return [
      {
        effect: "reconfigures",
        what: `${variable} ${parts.join(", ")}`,
        edit: { op: "set flags", variable, added, removed },
      },
    ];
  });
}

function variableChanges(olds: ClusterSpec, news: ClusterSpec, facts: PlanContext<Live>): PcdChange[] {
  const [before, after] = [variablesOf(olds), variablesOf(news)];
  // What the class does with a variable is not published.
  const mayRoll = (): Omit<PcdChange, "what"> => {
    const machines = totalMachines(facts);
    return machines === 0 ? { effect: "in place" } : { effect: "rolls", uncertain: true, machines };
  };
  const changes = keysOf(before, after).flatMap((variable): PcdChange[] => {
    const [from, to] = [own(before, variable), own(after, variable)];
    if (same(from, to) || (isUnknown(news.variables) && !isTypedVariable(variable))) return [];
    const edit = { op: "set variable", variable, from, to } as const;
    const event = hasUnknown(to) ? NOT_KNOWN : from === undefined ? "added" : to === undefined ? "removed" : "changed";
    const what =
      (isTypedVariable(variable) && showDifferences(from, to, variable)) ||
      `${isTypedVariable(variable) ? "" : "variables."}${variable} ${event}`;
    // Each pool carries its own machine, so its roll is a change of its own.
    return [
      isMachineVariable(variable)
        ? { effect: "in place", what: `default ${what}`, edit }
        : { ...mayRoll(), what, edit },
    ];
  });
  return isUnknown(news.variables) ? [...changes, { ...mayRoll(), what: `variables ${NOT_KNOWN}` }] : changes;
}

/** How the program's version stands to the cluster's: below 0 if it is behind. */
function versionLead({ version }: ClusterSpec, { outputs }: PlanContext<Live>): number {
  return isUnknown(version) ? 0 : compareVersions(version, outputs.liveVersion as string);
}

export function clusterWarnings(news: ClusterSpec, facts: PlanContext<Live>): string[] {
  if (versionLead(news, facts) >= 0) return [];
  return [
    `it runs ${facts.outputs.liveVersion as string}, but the program says ${news.version}. Raise \`version\`, and check the images.`,
  ];
}

export function planCluster(olds: ClusterSpec, news: ClusterSpec, facts: PlanContext<Live>): PcdChange[] {
  const changes = [
    ...replacements(olds, news, facts),
    ...planPools(olds, news, facts),
    ...variableChanges(olds, news, facts),
    ...flagChanges(olds, news),
    ...metadataChanges(olds, news),
  ];
  const [lead, running] = [versionLead(news, facts), facts.outputs.liveVersion as string];
  if (lead > 0) {
    const advice = "Upgrade it in the PCD UI first (then `pulumi refresh`), or set `version` back.";
    changes.push({
      effect: "refused",
      what: `version ${news.version} is ahead of the cluster, which runs ${running}. ${advice}`,
    });
  } else if (olds.version !== news.version) {
    changes.push({
      effect: "in place",
      what: showDifferences(olds.version, news.version, "version"),
      uncertain: isUnknown(news.version),
    });
  }
  if (lead >= 0) return changes;
  const stale = `would replace machines, but the program says version ${news.version} and the cluster runs ${running}, so the image may be stale too. Raise \`version\` first.`;
  return changes.map((change) =>
    change.effect === "rolls" && !change.what.includes(NOT_KNOWN)
      ? { effect: "refused", pool: change.pool, what: `${change.what} ${stale}` }
      : change,
  );
}

export function clusterCreation(spec: ClusterSpec): PcdChange[] {
  const sizes = entriesOf(spec.pools).map(([name, pool]) => poolAddition(name, pool).machines);
  const known = !isUnknown(spec.pools) && !sizes.includes(undefined);
  return [
    {
      effect: "scales",
      what: `created with version ${showValue(spec.version)}`,
      machines: known ? sum(sizes as number[]) : undefined,
    },
  ];
}
