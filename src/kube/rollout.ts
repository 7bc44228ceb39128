import type { Machines } from "../core/plan/change";
import { hasUnknown, isUnknown } from "../core/values";

export type Strategy = { maxSurge?: number | string; maxUnavailable?: number | string };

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

/** The warning, if any, for a change of `maxUnavailable`. A count and a percentage cannot be compared. */
export function losesCapacity(was: number | string = 0, now: number | string = 0): string[] {
  const lower = typeof was === typeof now && parseInt(String(now)) <= parseInt(String(was));
  return lower || !parseInt(String(now)) || isUnknown(now)
    ? []
    : ["may now lose more of its machines at once during a roll."];
}
