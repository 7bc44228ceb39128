import { type Change, NOT_KNOWN, resizing, showDifferences, showValue } from "../../core/plan/worded";
import { threeWayMerge, differences, hasUnknown, isUnknown, same } from "../../core/values";
import { atATime } from "../../kube/rollout";
import type { Pool, RollingUpdate } from "../spec";
import type { PcdChange } from "./edits";

const ROLLING_FIELDS = ["workerNode", "rootVolume", "network", "failureDomain"] as const;
const QUIET_FIELDS = ["rollingUpdate", "annotations"] as const;

const asNumber = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);

const pick = (pool: Pool, fields: readonly (keyof Pool)[]): Pool =>
  Object.fromEntries(fields.map((field) => [field, pool[field]]));

function showSize({ replicas, autoscale }: Pool): string {
  if (autoscale === undefined) return `replicas ${showValue(replicas)}`;
  return `autoscale ${isUnknown(autoscale) ? NOT_KNOWN : `${showValue(autoscale.min)}..${showValue(autoscale.max)}`}`;
}

export function poolAddition(pool: string, to: Pool): PcdChange {
  const machines = asNumber(to.replicas ?? to.autoscale?.min);
  const what = isUnknown(to) ? `added ${NOT_KNOWN}` : `added with ${showSize(to)}`;
  return {
    effect: "scales",
    pool,
    what,
    machines,
    uncertain: machines === undefined,
    edit: { op: "add pool", pool, to },
  };
}

export const rolling = (machines: number | undefined, strategy?: RollingUpdate): Omit<Change, "what"> =>
  machines === 0 ? { effect: "in place" } : { effect: "rolls", machines, atATime: atATime(strategy, machines) };

function sizeEffect(from: Pool, to: Pool, size: number | undefined): Omit<Change, "what"> {
  if (hasUnknown([to.replicas, to.autoscale]))
    return { effect: size === 0 ? "scales" : "deletes", machines: size || undefined, uncertain: true };
  if (!to.autoscale) return resizing(size, to.replicas);
  const { min, max } = to.autoscale;
  if (size === undefined)
    return from.autoscale && from.autoscale.max <= max ? { effect: "in place" } : resizing(size, max);
  const effect = resizing(size, Math.min(max, Math.max(min, size)));
  // Cluster API clamps a pool that stops being fixed. One that is autoscaled already is the autoscaler's to move.
  return { ...effect, uncertain: from.autoscale !== undefined && effect.effect !== "in place" };
}

/**
 * From one effective pool to another. `size` is its machines now. `live` only tells us when the server has the
 * new value already, so that nothing will roll.
 */
export function poolChanges(pool: string, from: Pool, to: Pool, size: number | undefined, live?: Pool): PcdChange[] {
  const changes: PcdChange[] = [];
  const add = (fields: readonly (keyof Pool)[], what: string, effect: Omit<Change, "what">): void => {
    changes.push({
      ...effect,
      pool,
      what,
      edit: { op: "set pool", pool, from: pick(from, fields), to: pick(to, fields) },
    });
  };
  let survivors = size;
  if (!same([from.replicas, from.autoscale], [to.replicas, to.autoscale])) {
    const [before, after] = [showSize(from), showSize(to)];
    const effect = sizeEffect(from, to, size);
    const sameKind = (from.autoscale === undefined) === (to.autoscale === undefined);
    add(["replicas", "autoscale"], `${before} -> ${sameKind ? after.replace(/^\w+ /, "") : after}`, effect);
    if (size !== undefined && effect.effect === "deletes" && !effect.uncertain) survivors = size - effect.machines!;
  }

  const rolls = ROLLING_FIELDS.filter((field) => !same(from[field], to[field]));
  if (rolls.length > 0) {
    const describe = (field: (typeof rolls)[number]): string =>
      showDifferences(from[field], to[field], ...(field === "workerNode" && !isUnknown(to[field]) ? [] : [field])) ||
      `${field} changed`;
    const moves = rolls.filter(
      (field) => !live || !same(threeWayMerge(live[field], from[field], to[field]), live[field]),
    );
    const strategy = threeWayMerge((live ?? from).rollingUpdate, from.rollingUpdate, to.rollingUpdate) as RollingUpdate;
    const effect = rolling(moves.length > 0 ? survivors : 0, strategy);
    const certain = moves.some(
      (field) => !hasUnknown(to[field]) || differences(from[field], to[field]).some(({ to }) => !hasUnknown(to)),
    );
    add(rolls, rolls.map(describe).join(", "), { ...effect, uncertain: effect.effect === "rolls" && !certain });
  }

  for (const field of QUIET_FIELDS) {
    const what = showDifferences(from[field], to[field], field);
    if (what) add([field], what, { effect: "in place" });
  }
  return changes;
}
