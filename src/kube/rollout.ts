import type { Machines } from "../core/plan/change";
import { hasUnknown } from "../core/values";

type Strategy = { maxSurge?: number | string; maxUnavailable?: number | string };

/** The pace of a roll of `count` machines in a pool of `size`. Kubernetes rounds a surge up and unavailability down. */
export function paceOf(strategy: Strategy | undefined, size: number | undefined, count = size): Machines | undefined {
  if (size === undefined || count === undefined || hasUnknown(strategy)) return undefined;
  const scaled = (value: number | string, round: (exact: number) => number): number =>
    typeof value === "number" ? value : round((parseInt(value, 10) * size) / 100);
  const surge = scaled(strategy?.maxSurge ?? 1, Math.ceil);
  // If both come to 0, one machine may be missing.
  const unavailable = scaled(strategy?.maxUnavailable ?? 0, Math.floor) || Number(surge === 0);
  return {
    atATime: Math.min(count, surge + unavailable),
    surge: Math.min(size, surge),
    unavailable: Math.min(size, unavailable),
  };
}

export const atATime = (strategy: Strategy | undefined, size: number | undefined): number | undefined =>
  paceOf(strategy, size)?.atATime;
