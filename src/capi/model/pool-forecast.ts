import { describeOwner } from "../../core/owner";
import { change, fieldChanges, type Outcome, type Unchecked, uncheckedIf } from "../../core/plan/change";
import { hasUnknown, same } from "../../core/values";
import { paceOf } from "../../kube/rollout";
import { DEFER_UPGRADE } from "./annotations";
import type { Deployment, Live, LivePool, Strategy } from "./cluster";
import { poolClassOf } from "./cluster-class";
import { fromEffectiveValue } from "./class-defaults";
import type { CapiChange, Demand } from "./edits";
import type { PoolOwner } from "./ownership";
import { asNumber } from "./pool-plan";
import { blueprintOf } from "./render";
import { type Roll, rollOf, type Side } from "./rolls";
import type { FlavorRules } from "./rules";
import { effectiveVariables } from "./variables";

/** One pool that exists before and after the edits. */
export interface PoolView {
  before: Side;
  after: Side;
  live: Live;
  deployment?: Deployment;
  /** The size that it has been given. */
  size?: number;
  /** Set if the pool is another resource's. */
  otherOwner?: PoolOwner;
  /** It waits for a deferred upgrade. */
  held: boolean;
  /** Work that was written earlier is ours to finish, or is set off by the end of a pause. */
  resuming: boolean;
  /** Why the counts that we have may not show all such work. */
  doubt?: Unchecked;
}

/** A pool's own strategy stands in for the class's whole. `undefined` if the server hides the one in force. */
function strategyOf({ before, after, live, deployment }: PoolView): Strategy | undefined {
  const hasOwn = (pool: LivePool): boolean =>
    !!pool.onDelete || after.cluster.strategyFields.some((field) => pool[field]);
  if (hasOwn(after.pool))
    return hasUnknown(after.pool.rollingUpdate)
      ? undefined
      : { ...after.pool.rollingUpdate, onDelete: after.pool.onDelete };
  const { clusterClass } = blueprintOf(live, after.cluster) ?? {};
  const isAsBefore = !hasOwn(before.pool) && before.pool.class === after.pool.class && clusterClass === live.class;
  if (isAsBefore && deployment) return deployment.strategy ?? {};
  return clusterClass && (poolClassOf(clusterClass, after.pool.class)?.strategy ?? {});
}

function targetSize({ before: { pool: was }, after: { pool: now }, size }: PoolView): number | undefined {
  if (!now.autoscale) return asNumber(now.replicas);
  // Cluster API clamps a pool once, when it stops being fixed. From then on only the autoscaler moves it.
  if (was.replicas === undefined) return hasUnknown(now.replicas) ? undefined : size;
  const [min, max] = [asNumber(now.autoscale.min), asNumber(now.autoscale.max)];
  return min === undefined || max === undefined || size === undefined ? undefined : Math.min(max, Math.max(min, size));
}

function resize(view: PoolView, existing: number | undefined, target: number | undefined): Outcome {
  const { before, after, size = 0, doubt } = view;
  if (before.pool.replicas === undefined && after.pool.autoscale && !hasUnknown(after.pool.replicas)) {
    const outside = view.size !== undefined && (size < after.pool.autoscale.min || size > after.pool.autoscale.max);
    const note = outside ? `(its count stays at ${size} until pods are pending or nodes are idle)` : undefined;
    if (existing === target) return { effect: "in place", note };
  }
  if (existing === undefined) return { effect: "deletes", unchecked: ["hidden"] };
  const most = Math.max(existing, size);
  if (target === undefined) {
    return {
      effect: most === 0 ? "scales" : "deletes",
      machines: { count: most || undefined },
      unchecked: ["unknownInput"],
    };
  }
  // Machines that are on their way may still come, only to go again.
  if (target < most) {
    const unchecked = doubt ? [doubt] : uncheckedIf(existing < size, "underWay");
    return { effect: "deletes", machines: { count: most - target }, unchecked };
  }
  // A machine that is on its way out may be gone before the pool grows again.
  const shrinking = view.size !== undefined && existing > size && view.deployment?.counts.upToDate === existing;
  if (shrinking) return { effect: "scales", machines: { count: target - size }, unchecked: ["underWay"] };
  if (target === existing) return { effect: "in place" };
  return { effect: "scales", machines: { count: target - existing }, unchecked: doubt ? [doubt] : [] };
}

/** The line that names a roll: the pool's own change if it has one, else what it takes from the cluster. */
function causeOf(view: PoolView, changes: CapiChange[], roll: Roll | undefined): CapiChange {
  const pool = view.after.pool.name;
  const fields = roll?.fields ?? [];
  const rendered = roll?.rendered;
  const own = changes.find(({ group }) => group === "machine");
  if (own) return { ...own, fields: [...fields, ...own.fields], rendered };
  const { otherOwner } = view;
  // A patch may also read a size, a label or an annotation.
  const unexplained =
    fields.length === 0 && rendered?.[0] && !view.live.editedClass
      ? `(the class's patches change its ${rendered[0].path[0]})`
      : undefined;
  const note = otherOwner ? `(inherited; the pool belongs to ${describeOwner(otherOwner.owner)})` : unexplained;
  return { ...change({ effect: "in place", pool, fields, note }), rendered };
}

/** The pool's changes with their effects, and a line for whatever else moves its machines. */
export function forecastPool(view: PoolView, changes: CapiChange[], rules: FlavorRules): CapiChange[] {
  const { before, after, live, deployment } = view;
  const pool = after.pool.name;
  const running = deployment?.version ?? before.cluster.topology.version;
  const { version } = after.cluster.topology;
  const upgrading = running !== before.cluster.topology.version;
  if (view.held) {
    const deferred = upgrading ? [] : fieldChanges(running, version, ["version"]);
    const lines = [
      ...changes,
      ...(deferred.length > 0 ? [change({ effect: "in place", pool, fields: deferred })] : []),
    ];
    const warnings = [
      `pool "${pool}" has a deferred upgrade. Its changes wait for that, and then replace its machines.`,
    ];
    return lines.map((line) => ({ ...line, note: "(waits for the deferred upgrade)", warnings }));
  }
  // An upgrade that someone else began is ours to announce only if we wait for this pool.
  const concerned = changes.length > 0 || view.resuming;
  const roll = rollOf(before, after, concerned ? running : before.cluster.topology.version, live, rules);
  if (!roll && !concerned) return [];

  const strategy = strategyOf(view);
  const [existing, target] = [deployment?.counts.existing ?? view.size, targetSize(view)];
  const staying = existing === undefined ? undefined : Math.min(existing, target ?? existing);
  const outdated = deployment && !strategy?.onDelete ? Math.max(0, existing! - deployment.counts.upToDate) : 0;
  // Unless every machine is replaced anyway, a change in the middle of a roll may as well undo that roll.
  const mayUndo = outdated > 0 && !!roll && (roll.unchecked.length > 0 || !!roll.sameTemplates);
  const doubt = view.doubt ?? (mayUndo ? "underWay" : undefined);
  const rolling = (count: number | undefined, unchecked: Unchecked[]): Outcome => {
    if (count === 0) return { effect: "in place" };
    return { effect: "rolls", machines: { count, ...(strategy && paceOf(strategy, target, count)) }, unchecked };
  };

  const sizeChange = changes.find(({ group }) => group === "size");
  const resized = resize({ ...view, doubt }, existing, target);
  const resumed = (outcome: Outcome): CapiChange[] =>
    outcome.effect === "in place" ? [] : [change({ action: "resume", pool, ...outcome })];
  const lines = changes.filter(({ group }) => group === undefined).map((line) => fromEffectiveValue(line, view));
  const cause = causeOf(view, changes, roll);
  const surely = roll?.unchecked.length === 0 && !mayUndo && !strategy?.onDelete;
  if (!roll) lines.push(...(cause.edit ? [cause] : []));
  else if (strategy?.onDelete) {
    const warnings = [
      `pool "${pool}" has the strategy OnDelete: a machine gets this change only when someone deletes it.`,
    ];
    // Cluster API upgrades one pool at a time, and counts one as done when its last old machine is gone.
    const stallsUpgrade = staying !== 0 && !hasUnknown(version) && version !== before.cluster.topology.version;
    const note = `would stall the upgrade, as its strategy is OnDelete. Give it a rollingUpdate, or the annotation ${DEFER_UPGRADE}.`;
    lines.push(stallsUpgrade ? { ...cause, effect: "refused", note } : { ...cause, note: "(OnDelete)", warnings });
  } else {
    const unchecked = [
      ...roll.unchecked,
      ...uncheckedIf(target === undefined && existing !== undefined, "unknownInput"),
    ];
    const note = roll.note ?? cause.note;
    lines.push({
      ...cause,
      ...rolling(staying, [
        ...unchecked,
        ...uncheckedIf(existing === undefined, "hidden"),
        ...(doubt === "hidden" || mayUndo ? [doubt!] : []),
      ]),
      note,
    });
  }

  const stillToRoll = surely ? 0 : doubt && !strategy?.onDelete ? staying : outdated;
  if (sizeChange) lines.push({ ...sizeChange, ...resized });
  // The machine that an unfinished roll has in excess is one of its old ones, not a deletion besides.
  else if (deployment && (surely || outdated === 0 || resized.effect !== "deletes")) lines.push(...resumed(resized));
  const upToDate = Math.min((existing ?? 0) - outdated, target ?? 0);
  const remaining = sizeChange && !doubt && !surely && target !== undefined ? (staying ?? 0) - upToDate : stillToRoll;
  lines.push(...resumed(rolling(outdated > 0 || doubt ? remaining : 0, doubt ? [doubt] : [])));

  const unready = deployment ? deployment.counts.existing - deployment.counts.available : 0;
  const checked = after.pool.healthCheck && !same(before.pool.healthCheck, after.pool.healthCheck);
  if (checked && unready > 0) {
    const note = "has machines that its new health check may find unhealthy";
    lines.push(change({ effect: "rolls", pool, note, machines: { count: unready }, unchecked: ["underWay"] }));
  }

  const { surge, unavailable } = paceOf(strategy ?? {}, target, staying) ?? {};
  const demand: Demand = {
    pool,
    variables: effectiveVariables(live.class, after.cluster, after.pool),
    oldVariables: effectiveVariables(live.class, before.cluster, before.pool),
    failureDomain: after.pool.failureDomain,
    existing,
    desired: target,
    replaced: surely ? (staying ?? 0) : 0,
    surge,
    maxUnavailable: unavailable,
    autoscaleMax: asNumber(after.pool.autoscale?.max),
  };
  return lines.map((line, index) => (index === 0 ? { ...line, demands: [demand] } : line));
}
