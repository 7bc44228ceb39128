import { sum } from "../../core/values";
import type { PoolChange } from "./demand";

/** A pool's change, with how much of one resource a new machine and an old one hold. */
export interface Sized extends Pick<PoolChange, "existing" | "desired" | "replaced" | "surge" | "maxUnavailable"> {
  size: number;
  oldSize: number;
}

/** The use of one resource beyond today's. A peak is `-Infinity` if nothing that takes the resource is created. */
export interface Need {
  /** When the machines that need not wait for a deletion have been created; 0 if those could wait too. */
  start: number;
  /** The peak that is reached however the pools' rolls interleave. */
  least: number;
  /** The peak if every pool has its own at the same moment. */
  most: number;
  /** When the change has finished. */
  end: number;
}

type PoolNeed = Omit<Need, "least"> & { lowest: number };

/**
 * A rolling pool holds at most `desired + surge` machines, and creates one as soon as there is room. So its use is
 * highest either when that limit is first reached, or when the last machine is created.
 */
function poolNeed({ existing, desired, replaced, surge, size, oldSize }: Sized): PoolNeed {
  const kept = Math.max(0, Math.min(existing, desired) - replaced);
  const [created, deleted] = [desired - kept, existing - kept];
  const end = created * size - deleted * oldSize;
  // A pool that also shrinks does that first.
  const lowest = Math.min(0, end, (created - deleted) * oldSize);
  if (created === 0 || size === 0) return { start: 0, most: -Infinity, end, lowest };
  const useAfter = (count: number): number => count * size - Math.max(0, deleted - (created + surge - count)) * oldSize;
  const atOnce = Math.min(created, Math.max(0, created + surge - deleted));
  return { start: atOnce * size, most: Math.max(useAfter(Math.max(1, atOnce)), useAfter(created)), end, lowest };
}

function stageNeed(pools: Sized[], retried: boolean): Need {
  const needs = pools.map(poolNeed);
  const [start, end] = [sum(needs.map((need) => need.start)), sum(needs.map((need) => need.end))];
  const creating = needs.filter(({ most }) => most > -Infinity);
  if (creating.length === 0) return { start, least: -Infinity, most: -Infinity, end };
  // One pool may free its share before another needs it.
  const freed = sum(needs.map(({ lowest }) => lowest));
  const alone = ({ most, lowest }: PoolNeed): number => most + freed - lowest;
  const oneAtATime = (pool: Sized): Sized => ({ ...pool, surge: pool.maxUnavailable > 0 ? 0 : 1 });
  const least = retried
    ? Math.max(end, ...pools.map(oneAtATime).map(poolNeed).map(alone))
    : Math.max(start || -Infinity, end, ...needs.map(alone));
  const most = sum(creating.map((need) => (creating.length > 1 ? Math.max(0, need.most) : need.most)));
  return { start: retried ? 0 : start, least, most, end };
}

/** With `retried`, a machine that finds none of the resource waits for it, so that a roll only slows down. */
export function needOf(stages: Sized[][], retried = false): Need {
  const needs = stages.map((pools) => stageNeed(pools, retried));
  const total: Need = { start: needs[0]?.start ?? 0, least: -Infinity, most: -Infinity, end: 0 };
  for (const { least, most, end } of needs) {
    total.least = Math.max(total.least, total.end + least);
    total.most = Math.max(total.most, total.end + most);
    total.end += end;
  }
  return total;
}
