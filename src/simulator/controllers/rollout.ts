import { maxSizeAnnotation, minSizeAnnotation, type Pool } from "../objects";

export interface Machine {
  name: string;
  /** Stands for all that the machine was built from. */
  template: string;
  ready: boolean;
  imageName?: string;
  host?: string;
}

/**
 * The size of a pool, given what it last declared and how large it was. Bounds count only when a pool is new or has
 * just lost its `replicas`. After that, only the autoscaler resizes it, even if it lies outside new bounds.
 */
export function sizeOf(pool: Pool, before?: { pool: Pool; size: number }): number {
  if (pool.replicas !== undefined) return pool.replicas;
  if (before && before.pool.replicas === undefined) return before.size;
  const min = Number(pool.metadata?.annotations?.[minSizeAnnotation]);
  const max = Number(pool.metadata?.annotations?.[maxSizeAnnotation]);
  if (!Number.isInteger(min) || !Number.isInteger(max)) return 1;
  return !before || before.size < min ? min : Math.min(before.size, max);
}

/** The next move of a rolling update: which machines stay, and how many are added. */
export function planRollout(
  machines: Machine[],
  wanted: { template: string; replicas: number; strategy: Pool["strategy"] },
): { keep: Machine[]; add: number } {
  const { template, replicas, strategy } = wanted;
  const surge = Math.ceil(amount(strategy?.rollingUpdate?.maxSurge ?? 1, replicas));
  // Percentages can both round to 0, which would stall the roll.
  const unavailable = Math.floor(amount(strategy?.rollingUpdate?.maxUnavailable ?? 0, replicas)) || (surge ? 0 : 1);

  const current = machines.filter((machine) => machine.template === template).slice(0, replicas);
  const oldNeeded = Math.max(0, replicas - unavailable - current.filter((machine) => machine.ready).length);
  const old = machines.filter((machine) => machine.template !== template && machine.ready).slice(0, oldNeeded);
  const keep = [...old, ...current];
  return { keep, add: Math.max(0, Math.min(replicas - current.length, replicas + surge - keep.length)) };
}

function amount(value: number | string, replicas: number): number {
  return typeof value === "number" ? value : (parseInt(value) * replicas) / 100 || 0;
}
