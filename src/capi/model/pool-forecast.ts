import { describeOwner } from "../../core/owner";
import { change, fieldChanges, type Outcome } from "../../core/plan/change";
import { isMachinePool } from "../../core/plan/pool-names";
import { hasUnknown, same } from "../../core/values";
import { paceOf } from "../../kube/rollout";
import { pauseOf } from "./annotations";
import { fromEffectiveValue } from "./class-defaults";
import type { LivePool, Strategy } from "./cluster";
import { poolClassOf } from "./cluster-class";
import type { CapiChange, Demand } from "./edits";
import { isRolling, type PlanFacts, type PoolFacts } from "./pool-facts";
import { asNumber } from "./pool-plan";
import { blueprintOf } from "./render";
import { rollCausedBy } from "./rolls";
import { between, type Count, countOf, exactValue, type MachineGroup, type Movements } from "./transition";
import { movementsOf, outcomeOf, replacesAll, resizeOutcomes, upperBound } from "./transition";
import { replacedInRolls, upgradeSteps, WORKER_SKEW } from "./upgrade-chain";
import { effectiveVariables } from "./variables";

/** A pool that exists before and after the edits. */
export type StayingPool = PoolFacts & { after: LivePool };

/** A pool's own strategy stands in for the class's whole. `undefined` if the server hides the one in force. */
function strategyOf({ before, after, deployment }: StayingPool, plan: PlanFacts): Strategy | undefined {
  // Its provider sets the pace.
  if (isMachinePool(after.name)) return undefined;
  const hasOwn = (pool: LivePool): boolean => !!pool.onDelete || plan.after.strategyFields.some((field) => pool[field]);
  if (hasOwn(after))
    return hasUnknown(after.rollingUpdate) ? undefined : { ...after.rollingUpdate, onDelete: after.onDelete };
  const { clusterClass } = blueprintOf(plan.live, plan.after) ?? {};
  const isAsBefore = !hasOwn(before) && before.class === after.class && clusterClass === plan.live.class;
  if (isAsBefore && deployment) return deployment.strategy ?? {};
  return clusterClass && (poolClassOf(clusterClass, after)?.strategy ?? {});
}

function sizeAfter({ before, after: { replicas, autoscale }, given, deployment }: StayingPool): Count | undefined {
  if (replicas !== undefined) return countOf(replicas, "unknownInput");
  if (before.replicas === undefined || !autoscale) return deployment && given;
  // Cluster API clamps a pool once, when it stops being fixed. From then on only the autoscaler moves it.
  const [min, max] = [asNumber(autoscale.min), asNumber(autoscale.max)];
  if (min === undefined || max === undefined) return countOf(undefined, "unknownInput");
  const clamped = (size: number): number => Math.min(max, Math.max(min, size));
  return between(clamped(given.min), clamped(given.max), ...given.doubts);
}

function heldLines({ after, changes, deployment }: StayingPool, plan: PlanFacts): CapiChange[] {
  const [pool, from] = [after.name, plan.live.cluster.topology.version];
  const isBehind = (deployment?.version ?? from) !== from;
  const fields = isBehind ? [] : fieldChanges(from, plan.after.topology.version, ["version"]);
  const warnings = [`pool "${pool}" has a deferred upgrade. Its changes wait for that, and then replace its machines.`];
  return [...changes, ...(fields.length > 0 ? [change({ effect: "in place", pool, fields })] : [])].map((line) => ({
    ...line,
    note: "(waits for the deferred upgrade)",
    warnings,
  }));
}

/** The line that names a roll: the pool's own change if it has one, else what it takes from the cluster. */
function causeOf({ after, changes, otherOwner }: StayingPool, { roll }: MachineGroup, { live }: PlanFacts): CapiChange {
  const { fields = [], rendered, note: why } = roll ?? {};
  const own = changes.find(({ group }) => group === "machine");
  if (own) return { ...own, fields: [...fields, ...own.fields], rendered, note: why ?? own.note };
  // A patch may also read a size, a label or an annotation.
  const unexplained =
    fields.length === 0 && rendered?.[0] && !live.editedClass
      ? `(the class's patches change its ${rendered[0].path[0]})`
      : undefined;
  const inherited = otherOwner && `(inherited; the pool belongs to ${describeOwner(otherOwner.owner)})`;
  return {
    ...change({ effect: "in place", pool: after.name, fields, note: why ?? inherited ?? unexplained }),
    rendered,
  };
}

const resumed = (pool: string, outcomes: Outcome[]): CapiChange[] =>
  outcomes
    .filter(({ effect }) => effect !== "in place")
    .map((outcome) => change({ action: "resume", pool, ...outcome }));

/** A roll that no changed input explains is a resume. */
function rollLines(cause: CapiChange, group: MachineGroup, { staying }: Movements, rolling: Outcome): CapiChange[] {
  const pool = cause.pool!;
  if (!group.roll) return [...(cause.edit ? [cause] : []), ...resumed(pool, [rolling])];
  if (!group.onDelete) return [{ ...cause, ...rolling }];
  const warnings = [
    `pool "${pool}" has the strategy OnDelete: a machine gets this change only when someone deletes it.`,
  ];
  return [{ ...cause, note: "(OnDelete)", warnings, onDelete: staying.max > 0 ? "stays" : undefined }];
}

function sizeLines({ before, after, changes, given, deployment }: StayingPool, outcomes: Outcome[]): CapiChange[] {
  const line = changes.find(({ group }) => group === "size");
  if (!line) return deployment ? resumed(after.name, outcomes) : [];
  const [{ min = 0, max = Infinity } = {}, size] = [
    before.replicas === undefined ? after.autoscale : {},
    exactValue(given),
  ];
  const isOutside = size !== undefined && (size < min || size > max) && outcomes[0]!.effect === "in place";
  const note = isOutside ? `(its count stays at ${size} until pods are pending or nodes are idle)` : undefined;
  return outcomes.map((outcome) => ({ ...line, ...outcome, note }));
}

function remediation({ before, after, deployment }: StayingPool): CapiChange[] {
  const unready = deployment ? deployment.counts.existing - deployment.counts.available : 0;
  if (unready <= 0 || !after.healthCheck || same(before.healthCheck, after.healthCheck)) return [];
  const note = "has machines that its new health check may find unhealthy";
  return [change({ effect: "rolls", pool: after.name, note, machines: { count: unready }, unchecked: ["underWay"] })];
}

function demandOf(pool: StayingPool, group: MachineGroup, { staying }: Movements, plan: PlanFacts): Demand {
  const [{ before, after, deployment, given }, { live }] = [pool, plan];
  const desired = exactValue(group.size ?? given);
  const { surge, unavailable } = paceOf(strategyOf(pool, plan) ?? {}, desired, upperBound(staying)) ?? {};
  return {
    pool: after.name,
    variables: effectiveVariables(live.class, plan.after, after),
    oldVariables: effectiveVariables(live.class, live.cluster, before),
    failureDomain: after.failureDomain,
    oldFailureDomain: before.failureDomain,
    existing: deployment?.counts.existing ?? exactValue(given),
    desired,
    replaced: replacesAll(group) ? (upperBound(staying) ?? 0) : 0,
    surge,
    maxUnavailable: unavailable,
    autoscaleMax: asNumber(after.autoscale?.max),
  };
}

function movingLines(pool: StayingPool, plan: PlanFacts): CapiChange[] {
  const { before, after, changes, deployment, given, doubt } = pool;
  const { cluster } = plan.live;
  // An upgrade that someone else began is ours to announce only if we wait for this pool.
  const concerned = changes.length > 0 || pool.resuming;
  const running = (concerned && deployment?.version) || cluster.topology.version;
  const sides = [
    { cluster, pool: before },
    { cluster: plan.after, pool: after },
  ] as const;
  const roll = rollCausedBy(...sides, running, plan.live, plan.editor.rules);
  if (!roll && !concerned) return [];

  const strategy = strategyOf(pool, plan);
  const group = { counts: deployment?.counts, given, size: sizeAfter(pool), roll, onDelete: strategy?.onDelete, doubt };
  const movements = movementsOf(
    group,
    changes.some((line) => line.group === "size"),
  );
  const rolls = Math.ceil(upgradeSteps(plan, running) / WORKER_SKEW);
  const rolling = outcomeOf("rolls", replacedInRolls(movements.replaces, group.size ?? given, rolls));
  if (rolling.machines && strategy)
    Object.assign(rolling.machines, paceOf(strategy, upperBound(group.size ?? given), rolling.machines.count));
  const cause = causeOf(pool, group, plan);
  if (rolls > 1 && rolling.machines)
    rolling.note = `${cause.note ?? ""} (in ${rolls} rolls, one for every ${WORKER_SKEW} minor versions)`.trim();
  const defaults = poolClassOf(plan.live.class, before)?.defaults;
  const [first, ...others] = [
    ...changes.filter((line) => !line.group).map((line) => fromEffectiveValue(line, before, after, defaults)),
    ...rollLines(cause, group, movements, rolling),
    ...sizeLines(pool, resizeOutcomes(movements)),
    ...remediation(pool),
  ];
  return first ? [{ ...first, demands: [demandOf(pool, group, movements, plan)] }, ...others] : [];
}

/** Another owner's pool is in the middle of a roll, which our unfinished update may have begun. */
function inheritedRoll({ deployment, held, ours }: StayingPool, { after, rerun }: PlanFacts): CapiChange[] {
  if (!rerun || ours || held || !deployment || !isRolling(deployment)) return [];
  const { pool, counts, strategy } = deployment;
  if (strategy?.onDelete || pauseOf(after, pool)) return [];
  const machines = { count: Math.max(counts.existing, counts.desired) };
  return [change({ action: "resume", effect: "rolls", pool, machines, unchecked: ["underWay"] })];
}

/** The pool's changes with their effects, and a line for whatever else moves its machines. */
export function forecastPool(pool: StayingPool, plan: PlanFacts): CapiChange[] {
  const { released, given, after } = pool;
  const lines = pool.held ? heldLines(pool, plan) : movingLines(pool, plan);
  if (!released) return lines.length > 0 ? lines : inheritedRoll(pool, plan);
  // Only the server knows whether a roll has been waiting for this.
  const mayResume = plan.offline && !pauseOf(plan.after, after.name) && !lines.some(({ effect }) => effect === "rolls");
  return [
    ...lines.map((line) => (line.action === "resume" ? { ...line, released } : line)),
    ...(mayResume ? resumed(after.name, [{ ...outcomeOf("rolls", given), unchecked: [] }]) : []),
  ];
}
