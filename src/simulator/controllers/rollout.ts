import type { Strategy } from "../objects";

interface Member {
  upToDate: boolean;
  available: boolean;
  healthy: boolean;
  deleting: boolean;
}

/** How many machines a pool may have beyond its size, and how many it may lack. */
export function limitsOf({ type, rollingUpdate }: Strategy, replicas: number): { surge: number; unavailable: number } {
  if (type === "OnDelete") return { surge: 0, unavailable: 0 };
  const surge = Math.ceil(amount(rollingUpdate?.maxSurge ?? 1, replicas));
  // Percentages can both round to 0, which would stall the roll.
  const unavailable = Math.floor(amount(rollingUpdate?.maxUnavailable ?? 0, replicas)) || (surge ? 0 : 1);
  return { surge, unavailable: Math.min(unavailable, replicas) };
}

export function amount(value: number | string, total: number): number {
  return typeof value === "number" ? value : (parseInt(value) * total) / 100 || 0;
}

/** A pool's next move: which machines to delete, and how many to add. `machines` has the oldest first. */
export function planRollout<T extends Member>(
  machines: T[],
  replicas: number,
  strategy: Strategy,
): { remove: T[]; add: number } {
  const { surge, unavailable } = limitsOf(strategy, replicas);
  const count = (members: T[], property: keyof Member): number => members.filter((each) => each[property]).length;
  const first = (members: T[], howMany: number): T[] => members.slice(0, Math.max(0, howMany));
  // A machine that is being deleted holds its place until it is gone.
  const add = Math.max(0, Math.min(replicas - count(machines, "upToDate"), replicas + surge - machines.length));

  // `Random` may pick any order, so it shares the one of `Newest`.
  const byAge = strategy.rollingUpdate?.deletePolicy === "Oldest" ? machines : machines.toReversed();
  const live = byAge.filter((each) => !each.deleting).sort((a, b) => Number(a.healthy) - Number(b.healthy));
  const [current, old] = [live.filter((each) => each.upToDate), live.filter((each) => !each.upToDate)];
  const surplus = first(current, current.length - replicas);
  const kept = current.slice(surplus.length);
  if (strategy.type === "OnDelete")
    return { add, remove: [...surplus, ...first(old, old.length + kept.length - replicas)] };

  // Old machines go as new ones become available, and those that are not available themselves go first.
  const spare = old.length + count(kept, "available") - (replicas - unavailable);
  old.sort((a, b) => Number(a.available) - Number(b.available));
  return { add, remove: [...surplus, ...first(old, spare)] };
}
