import type { PlanContext } from "../../core/backend";
import { change, fieldChanges, isKnown, uncheckedIf } from "../../core/plan/change";
import { poolPath } from "../../core/plan/pool-names";
import { entriesOf, hasUnknown, isUnknown, keysOf, own, same, sum, UNKNOWN } from "../../core/values";
import { pauseOf } from "./annotations";
import { declaredPools, type Live, type Topology } from "./cluster";
import { type CapiChange, newCluster } from "./edits";
import { sameFlags } from "./flags";
import { forecast } from "./forecast";
import { planPause } from "./pause";
import { poolAddition } from "./pool-plan";
import { planControlPlane, planPools } from "./pools-plan";
import type { FlavorRules } from "./rules";

function metadataChanges(olds: Topology, news: Topology): CapiChange[] {
  return (["labels", "annotations"] as const).flatMap((map): CapiChange[] => {
    if (isUnknown(news[map])) {
      const fields = [{ path: [map], before: olds[map], after: UNKNOWN, style: "event" as const }];
      return [change({ effect: "in place", fields, unchecked: ["unknownInput"] })];
    }
    return keysOf(olds[map], news[map]).flatMap((key): CapiChange[] => {
      const to = own(news[map], key);
      const fields = fieldChanges(own(olds[map], key), to, [map, key]);
      const unchecked = uncheckedIf(isUnknown(to), "unknownInput");
      const edit = { op: "set metadata", map, key, to } as const;
      return fields.length > 0 ? [change({ effect: "in place", fields, unchecked, edit })] : [];
    });
  });
}

function flagChanges(olds: Topology, news: Topology): CapiChange[] {
  return Object.keys({ ...olds.flags, ...news.flags }).flatMap((variable): CapiChange[] => {
    const [from = [], to = []] = [olds.flags?.[variable], news.flags?.[variable]];
    const fields = [{ path: [variable], before: from, after: to, style: "items" as const }];
    if (hasUnknown(to)) return [change({ effect: "reconfigures", fields, unchecked: ["unknownInput"] })];
    const edit = { op: "set flags", variable, from, to } as const;
    return sameFlags(from, to) ? [] : [change({ effect: "reconfigures", fields, edit })];
  });
}

function variableChanges(olds: Topology, news: Topology, rules: FlavorRules): CapiChange[] {
  const changes = keysOf(olds.variables, news.variables).flatMap((variable): CapiChange[] => {
    const [from, to] = [own(olds.variables, variable), own(news.variables, variable)];
    if (same(from, to) || (news.variablesUnknown && to === undefined)) return [];
    const fields = rules.variableFields(variable, from, to);
    return [change({ effect: "in place", fields, edit: { op: "set variable", variable, from, to } })];
  });
  if (!news.variablesUnknown) return changes;
  const fields = [{ path: ["variables"], before: undefined, after: UNKNOWN, style: "event" as const }];
  return [...changes, change({ effect: "rolls", fields, unchecked: ["unknownInput"] })];
}

function settingChanges(olds: Topology, news: Topology, rules: FlavorRules): CapiChange[] {
  const settings = ["class", "classNamespace", "version"] as const;
  return settings.flatMap((setting): CapiChange[] => {
    const fields = fieldChanges(olds[setting], news[setting], [setting]);
    const written = setting !== "version" || rules.upgrades === "patch";
    const edit = written ? ({ op: "set topology", to: { [setting]: news[setting] } } as const) : undefined;
    const unchecked = uncheckedIf(!fields.every(isKnown), "unknownInput");
    return fields.length > 0 ? [change({ effect: "in place", fields, unchecked, edit })] : [];
  });
}

/** From what state last saw to what the program wants, with what each change does to machines. */
export function planTopology(
  olds: Topology,
  news: Topology,
  context: PlanContext<Live>,
  rules: FlavorRules,
): CapiChange[] {
  const changes = [
    ...planPools(olds, news, context, rules),
    ...variableChanges(olds, news, rules),
    ...flagChanges(olds, news),
    ...metadataChanges(olds, news),
    ...planControlPlane(olds, news, rules),
    ...settingChanges(olds, news, rules),
    ...planPause(olds, news),
  ];
  if (changes.length === 0 && !(context.live && context.unfinished)) return [];
  const live = context.live ?? { cluster: newCluster(olds, rules), deployments: [] };
  const pools = keysOf(declaredPools(news));
  return forecast(changes, { ...context, live, offline: !context.live, pools }, { by: "cluster", rules });
}

/** The note for a line that counts all of a cluster's workers. Where upgrades are ours, so is the control plane. */
export const workersOnly = ({ upgrades }: FlavorRules): string | undefined =>
  upgrades === "patch" ? "(the control plane's machines are not counted)" : undefined;

export function planCreation(topology: Topology, rules: FlavorRules): CapiChange[] {
  const { version, pools, machinePools } = topology;
  const additions = entriesOf(declaredPools(topology)).map(([pool, to]) =>
    poolAddition({ pool, path: poolPath(pool) }, to),
  );
  const count = [pools, machinePools].some(isUnknown)
    ? NaN
    : sum(additions.map(({ machines }) => machines?.count ?? NaN));
  const pause = pauseOf(newCluster({ ...topology, pools: {}, machinePools: {}, flags: {} }, rules));
  if (pause) return [change({ effect: "refused", note: `${pause}, so it would never be provisioned. Remove that.` })];
  const created = change({
    action: "create",
    effect: "scales",
    fields: [{ path: ["version"], before: undefined, after: version }],
    note: workersOnly(rules),
    machines: { count: Number.isNaN(count) ? undefined : count },
    unchecked: uncheckedIf(Number.isNaN(count), "unknownInput"),
    warnings: additions.flatMap(({ warnings = [] }) => warnings),
  });
  return [{ ...created, demands: additions.flatMap(({ demands = [] }) => demands) }];
}
