import { type FieldChange, fieldChanges, type Unchecked } from "../../core/plan/change";
import { isMachinePool } from "../../core/plan/pool-names";
import { differences, type Fields, hasUnknown, isUnknown, keysOf, own, same } from "../../core/values";
import type { Cluster, Live, LivePool } from "./cluster";
import { poolClassOf } from "./cluster-class";
import { type Blueprint, blueprintOf, isRebase, renderPool } from "./render";
import type { Rendered } from "./render/patches";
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
  mayRestore?: boolean;
  /** How many machines it is certain to leave alone. Default: none. */
  spares?: number;
  /** No extension can carry it out in place. */
  isForced?: boolean;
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
  const inherited = changed.filter((name) => !overridden.includes(name) && !isObsolete(name));
  const machine = (variables: Fields): Fields =>
    Object.fromEntries(rules.machineVariables.map((name) => [name, own(variables, name)]));
  const known = differing(machine(olds), machine(news));
  if (!was || !now) {
    // The cluster's other variables, and its class, have lines of their own, which cover every pool.
    const mayDiffer = overridden.length > 0 || before.pool.class !== after.pool.class;
    const fields = inheritedChanges(
      before,
      after,
      inherited.filter((name) => rules.machineVariables.includes(name)),
      rules,
    );
    if (known) return { ...known, fields };
    return mayDiffer ? { unchecked: ["unpublished"] } : undefined;
  }
  const objectName = live.deployments.find(({ pool }) => pool === after.pool.name)?.metadata.name;
  const [from, to] = [renderPool(was, before.pool, objectName), renderPool(now, after.pool, objectName)];
  const difference = compareParts(from, to);
  if (!difference) return undefined;
  const renderedWith = (
    { cluster, clusterClass }: Blueprint,
    pool: LivePool,
    name: string,
    value: unknown,
  ): Rendered[] | undefined => {
    const topology = { ...cluster.topology, variables: { ...cluster.topology.variables, [name]: value } };
    return renderPool({ clusterClass, cluster: { ...cluster, topology } }, pool, objectName);
  };
  // Each by itself, or along with the others.
  const hasPart = (name: string): boolean =>
    rules.machineVariables.includes(name) ||
    !!compareParts(from, renderedWith(was, before.pool, name, own(news, name))) ||
    !!compareParts(renderedWith(now, after.pool, name, own(olds, name)), to);
  const fields = inheritedChanges(before, after, inherited.filter(hasPart), rules);
  if (known?.unchecked.length === 0) return { unchecked: [], fields, rendered: difference.fields };
  const { unchecked, cause } = difference;
  return { unchecked, note: cause && `(${cause})`, fields, rendered: difference.fields };
}

function domainRoll(before: Side, after: Side, live: Live): Roll | undefined {
  const field = isMachinePool(after.pool.name) ? "failureDomains" : "failureDomain";
  const [was, now] = [before, after].map(({ cluster, pool }) => {
    const clusterClass = blueprintOf(live, cluster)?.clusterClass ?? live.class;
    return pool[field] ?? poolClassOf(clusterClass, pool)?.defaults[field];
  });
  const roll = differing(was, now);
  return roll && { ...roll, mayRestore: true, rendered: fieldChanges(was, now, [field]) };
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
  return Math.max(...made) < due ? { unchecked: [], isForced: true } : undefined;
}

const ROLLS_NOW = "(it rolls now, since rolloutAfter delays no other change; for that, use a Fleet's `window`)";

/** Several causes as one roll. */
export function strongestRoll(causes: (Roll | undefined)[], live: Live): Roll | undefined {
  const rolls = causes.filter((roll) => roll !== undefined);
  const sooner = rolls.filter(({ unchecked }) => !unchecked.includes("scheduled"));
  if (sooner.length === 0 || sooner.length === rolls.length) return mergedRoll(rolls, live);
  const roll = mergedRoll(sooner, live)!;
  return { ...roll, note: [roll.note, ROLLS_NOW].filter(Boolean).join(" ") };
}

function mergedRoll(rolls: Roll[], { updatesInPlace }: Live): Roll | undefined {
  if (rolls.length === 0) return undefined;
  const fields = rolls.flatMap((roll) => roll.fields ?? []);
  const rendered = rolls.flatMap((roll) => roll.rendered ?? []);
  const spares = Math.min(...rolls.map((roll) => roll.spares ?? 0));
  const isCertain = (roll: Roll): boolean =>
    roll.unchecked.length === 0 && (roll.spares ?? 0) === spares && (!updatesInPlace || !!roll.isForced);
  const certain = rolls.filter(isCertain);
  if (certain.length > 0) {
    const [mayRestore, isForced] = [certain.every((roll) => roll.mayRestore), certain.some((roll) => roll.isForced)];
    return { unchecked: [], fields, rendered, spares, mayRestore, isForced };
  }
  const unchecked = rolls.flatMap((roll) => roll.unchecked);
  const note = rolls.find((roll) => roll.note && (roll.spares ?? 0) === spares)?.note;
  return { unchecked: unchecked.length > 0 ? unchecked : ["extension"], fields, rendered, spares, note };
}

/** Whether the edits start a roll of this pool. `running` is the version that its machines have. */
export function rollCausedBy(
  before: Side,
  after: Side,
  running: string,
  live: Live,
  rules: FlavorRules,
): Roll | undefined {
  const { version } = after.cluster.topology;
  const upgrade = differing(running, version);
  const causes = [
    upgrade && { ...upgrade, fields: fieldChanges(running, version, ["version"]) },
    templatesRoll(before, after, live, rules),
    domainRoll(before, after, live),
    timedRoll(before, after, live),
  ];
  // Its provider decides whether a changed MachinePool gets new machines.
  const byProvider = (roll: Roll | undefined): Roll | undefined =>
    roll && { ...roll, unchecked: ["unpublished", ...roll.unchecked] };
  return strongestRoll(isMachinePool(after.pool.name) ? causes.map(byProvider) : causes, live);
}
