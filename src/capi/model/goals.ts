import { isUncertain } from "../../core/plan/change";
import { isPaused } from "./annotations";
import { type Cluster, type Live, poolOf } from "./cluster";
import { deploymentsOf } from "./counts";
import type { CapiChange, Edit } from "./edits";
import { type PendingRoll, rollOf } from "./ownership";
import type { Goal } from "./readiness/goal";
import { rollingSince } from "./readiness/totals";

// What to wait for after a write.

const poolsIn = (changes: CapiChange[], op: Edit["op"]): string[] =>
  changes.flatMap(({ edit, pool }) => (edit?.op === op ? [pool!] : []));

const movesMachines = (change: CapiChange): boolean =>
  (change.effect === "scales" || change.effect === "deletes") &&
  change.action !== "resume" &&
  change.machines?.count !== 0 &&
  !(isUncertain(change) && change.machines?.count !== undefined);

/** The roll that these changes start, if any. */
export function newRoll(changes: CapiChange[], before: Cluster): PendingRoll | undefined {
  // One that is due later is not waited for.
  const rolls = changes.filter(
    ({ effect, action, unchecked }) => effect === "rolls" && action !== "resume" && !unchecked.includes("scheduled"),
  );
  const certain = rolls.some(({ unchecked }) => unchecked.every((reason) => reason === "hidden"));
  return rolls.length > 0 ? { since: rollingSince(before), certain } : undefined;
}

export function revisionsBefore(changes: CapiChange[], before: Live): Map<string, string> {
  const deployments = deploymentsOf(before);
  return new Map(
    changes.flatMap(({ pool = "", action, effect, unchecked }) => {
      const revision = deployments.get(pool)?.revision;
      const certain = effect === "rolls" && action !== "resume" && unchecked.length === 0;
      return certain && revision !== undefined ? [[pool, revision] as const] : [];
    }),
  );
}

export interface Write {
  changes: CapiChange[];
  before: Cluster;
  after: Cluster;
  /** The pools that the program declares, and that are ours. */
  ours: string[];
}

/** The pools that a write bears on. A change that may move any machine of the cluster bears on all of ours. */
export function touchedPools({ changes, ours }: Write): string[] {
  const all = changes.some(({ pool, effect }) => pool === undefined && effect === "rolls");
  // Another owner's roll that may not be our doing must not hold us up: its fix may be waiting for us.
  const causesRoll = (change: CapiChange): boolean =>
    change.effect === "rolls" && !(change.action === "resume" && isUncertain(change));
  const touched = changes.filter(
    (change) =>
      change.pool !== undefined && !change.ofMachinePool && (ours.includes(change.pool) || causesRoll(change)),
  );
  // A pool may roll with the cluster while it waits to be removed.
  const removed = poolsIn(changes, "remove pool");
  const pools = new Set([...(all ? ours : []), ...touched.map(({ pool }) => pool!)]);
  return [...pools].filter((pool) => !removed.includes(pool));
}

export function goalOf(write: Write, pools: string[]): Goal {
  const { changes, before, after } = write;
  const removed = [
    ...poolsIn(changes, "remove pool"),
    ...changes.flatMap(({ action, effect, pool }) => (action === "resume" && effect === "deletes" ? (pool ?? []) : [])),
  ];
  return {
    waitFor: "workers",
    // A paused pool gets only changes that move nothing, and would never report them as seen.
    pools: pools.filter((pool) => !isPaused(poolOf(after, pool))),
    added: poolsIn(changes, "add pool"),
    removed: removed.filter((pool) => !poolOf(after, pool)),
    generation: after.metadata.generation,
    movement: changes.some(movesMachines) ? { desiredBefore: before.status.totals?.workers?.desired } : undefined,
    roll: newRoll(changes, before) ?? rollOf(before),
  };
}
