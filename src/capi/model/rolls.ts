import { type FieldChange, fieldChanges, type Unchecked } from "../../core/plan/change";
import { differences, type Fields, hasUnknown, isUnknown, keysOf, own, same } from "../../core/values";
import type { Cluster, Live, LivePool } from "./cluster";
import { poolClassOf } from "./cluster-class";
import { blueprintOf, isRebase, renderPool } from "./render";
import { compareParts } from "./render/compare";
import { effectiveVariables, isDefault } from "./variables";
import type { FlavorRules } from "./rules";

// A pool rolls for five reasons only: its version, its two templates, its failure domain, and `rolloutAfter`.

/** The cluster and one pool of it, before the edits or after. */
export interface Side {
  cluster: Cluster;
  pool: LivePool;
}

export interface Roll {
  /** Empty if it is certain. */
  unchecked: Unchecked[];
  /** The cluster's inputs that cause it. */
  fields?: FieldChange[];
  /** The fields of its templates that change. */
  rendered?: FieldChange[];
  note?: string;
  /** It makes no new template, so machines from before an unfinished roll may turn out to be up to date again. */
  sameTemplates?: boolean;
}

const differing = (before: unknown, after: unknown): Roll | undefined => {
  if (same(before, after)) return undefined;
  const certain = !hasUnknown(after) || differences(before, after).some(({ to }) => !hasUnknown(to));
  return { unchecked: certain ? [] : ["unknownInput"] };
};

/** The cluster's inputs that the pool takes, and that change. */
function inheritedChanges(before: Side, after: Side, variables: string[], rules: FlavorRules): FieldChange[] {
  const [olds, news] = [before.cluster.topology, after.cluster.topology];
  const settings = isRebase(before.cluster, after.cluster) ? (["class", "classNamespace"] as const) : [];
  return [
    ...settings.flatMap((setting) => fieldChanges(olds[setting], news[setting], [setting])),
    ...variables
      .filter((name) => !same(own(olds.variables, name), own(news.variables, name)))
      .flatMap((name) => rules.variableFields(name, own(olds.variables, name), own(news.variables, name))),
  ];
}

function templatesRoll(before: Side, after: Side, live: Live, rules: FlavorRules): Roll | undefined {
  if (isUnknown(after.pool.variables) || isUnknown(after.pool.class)) return { unchecked: ["unknownInput"] };
  const [was, now] = [blueprintOf(live, before.cluster), blueprintOf(live, after.cluster)];
  const olds = effectiveVariables(live.class, before.cluster, before.pool);
  const news = effectiveVariables(now?.clusterClass ?? live.class, after.cluster, after.pool);
  const changed = keysOf(olds, news).filter((name) => !same(own(olds, name), own(news, name)));
  const overridden = changed.filter((name) => !same(own(before.pool.variables, name), own(after.pool.variables, name)));
  // No input held a default that goes with its class.
  const isObsolete = (name: string): boolean =>
    isRebase(before.cluster, after.cluster) &&
    own(news, name) === undefined &&
    isDefault(live.class, name, own(olds, name));
  const fields = inheritedChanges(
    before,
    after,
    changed.filter((name) => !overridden.includes(name) && !isObsolete(name)),
    rules,
  );
  const machine = (variables: Fields): Fields =>
    Object.fromEntries(rules.machineVariables.map((name) => [name, own(variables, name)]));
  const known = differing(machine(olds), machine(news));
  if (!was || !now) {
    // The cluster's other variables, and its class, have lines of their own, which cover every pool.
    const mayDiffer = overridden.length > 0 || before.pool.class !== after.pool.class;
    return known ? { ...known, fields } : mayDiffer ? { unchecked: ["unpublished"] } : undefined;
  }
  const objectName = live.deployments.find(({ pool }) => pool === after.pool.name)?.metadata.name;
  const difference = compareParts(renderPool(was, before.pool, objectName), renderPool(now, after.pool, objectName));
  if (!difference) return undefined;
  const { unchecked, note } = known?.unchecked.length === 0 ? known : difference;
  return { unchecked, note, fields, rendered: difference.fields };
}

function domainRoll(before: Side, after: Side, live: Live): Roll | undefined {
  const [was, now] = [before, after].map(({ cluster, pool }) => {
    const clusterClass = blueprintOf(live, cluster)?.clusterClass ?? live.class;
    return pool.failureDomain ?? poolClassOf(clusterClass, pool.class)?.defaults.failureDomain;
  });
  const roll = differing(was, now);
  return roll && { ...roll, sameTemplates: true, rendered: fieldChanges(was, now, ["failureDomain"]) };
}

function timedRoll(before: Side, { pool }: Side, { machineSets, readAt }: Live): Roll | undefined {
  if (pool.rolloutAfter === undefined || pool.rolloutAfter === before.pool.rolloutAfter) return undefined;
  if (isUnknown(pool.rolloutAfter)) return { unchecked: ["unknownInput"] };
  const due = Date.parse(pool.rolloutAfter);
  if (readAt !== undefined && due > readAt) return { unchecked: ["scheduled"] };
  const made = (machineSets ?? [])
    .filter((set) => set.pool === pool.name)
    .map(({ metadata }) => Date.parse(metadata.creationTimestamp ?? ""));
  if (made.length === 0) return { unchecked: ["hidden"] };
  return Math.max(...made) < due ? { unchecked: [] } : undefined;
}

/** Whether the edits start a roll of this pool. `running` is the version that its machines have. */
export function rollOf(before: Side, after: Side, running: string, live: Live, rules: FlavorRules): Roll | undefined {
  const { version } = after.cluster.topology;
  const upgrade = differing(running, version);
  const rolls = [
    upgrade && { ...upgrade, fields: fieldChanges(running, version, ["version"]) },
    templatesRoll(before, after, live, rules),
    domainRoll(before, after, live),
    timedRoll(before, after, live),
  ].filter((roll) => roll !== undefined);
  if (rolls.length === 0) return undefined;
  const fields = rolls.flatMap((roll) => roll.fields ?? []);
  const rendered = rolls.flatMap((roll) => roll.rendered ?? []);
  const certain = rolls.filter(({ unchecked }) => unchecked.length === 0);
  if (certain.length > 0)
    return { unchecked: [], fields, rendered, sameTemplates: certain.every((roll) => roll.sameTemplates) };
  const unchecked = rolls.flatMap((roll) => roll.unchecked);
  return { unchecked, fields, rendered, note: rolls.find(({ note }) => note)?.note };
}
