import { isUncertain } from "../../core/plan/change";
import { isMachinePool } from "../../core/plan/pool-names";
import { isPaused } from "./annotations";
import { type Cluster, type Live, poolOf } from "./cluster";
import { deploymentsOf } from "./counts";
import type { CapiChange, Edit } from "./edits";
import { type PendingRoll, recordedRoll } from "./ownership";
import type { Goal } from "./readiness/goal";
import { rollingSince } from "./readiness/totals";
import type { Stage } from "./stages";

// What to wait for after a write.

const poolsIn = (changes: CapiChange[], op: Edit["op"]): string[] =>
  changes.flatMap(({ edit, pool }) => (edit?.op === op ? [pool!] : []));

const movesMachines = (change: CapiChange): boolean =>
  (change.effect === "scales" || change.effect === "deletes") &&
  change.action !== "resume" &&
  change.machines?.count !== 0 &&
  !(isUncertain(change) && change.machines?.count !== undefined);

/** Machines that the server hides roll all the same. Only their number is in doubt. */
const mustBegin = ({ unchecked }: CapiChange): boolean => unchecked.every((reason) => reason === "hidden");

/** The roll that these changes start, if any. */
export function newRoll(changes: CapiChange[], before: Cluster): PendingRoll | undefined {
  // One that is due later is not waited for.
  const rolls = changes.filter(
    ({ effect, action, unchecked }) => effect === "rolls" && action !== "resume" && !unchecked.includes("scheduled"),
  );
  return rolls.length > 0 ? { since: rollingSince(before), certain: rolls.some(mustBegin) } : undefined;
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
    (change) => change.pool !== undefined && (ours.includes(change.pool) || causesRoll(change)),
  );
  // A pool may roll with the cluster while it waits to be removed.
  const removed = poolsIn(changes, "remove pool");
  const pools = new Set([...(all ? ours : []), ...touched.map(({ pool }) => pool!)]);
  return [...pools].filter((pool) => !removed.includes(pool));
}

/** Of a MachinePool's rolls only an upgrade shows, and only on recent releases. */
const rollsUnseen = ({ pool = "", effect, fields }: CapiChange, { status }: Cluster): boolean =>
  isMachinePool(pool) &&
  effect === "rolls" &&
  !(status.totals?.hasVersions && fields.some(({ path }) => path[0] === "version"));

function goalOf(write: Write, pools: string[]): Goal {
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
    endsPause: (!!before.pausedBy && !after.pausedBy) || undefined,
    movement: changes.some(movesMachines) ? { desiredBefore: before.status.totals?.workers?.desired } : undefined,
    unseenRolls: changes.filter((line) => rollsUnseen(line, before)).map(({ pool }) => pool!),
    roll: newRoll(changes, before) ?? recordedRoll(before),
  };
}

/** One create, update or delete, from its first write to its last. */
export interface Update {
  action: "create" | "update" | "delete";
  changes: CapiChange[];
  before: Cluster;
  ours: string[];
  waitFor: "none" | "provisioned" | "api" | "workers";
  resuming: boolean;
  /** It waits for the pools that it does not change, too. */
  everyPool: boolean;
  revisions: Map<string, string>;
}

/** A goal, and those of its pools that existed before and whose spec the write may have changed. */
export interface Wait {
  goal: Goal;
  changed: string[];
}

/** Labels and annotations of the cluster reach no controller, so there is nothing to wait for. */
export const isQuiet = (changes: CapiChange[]): boolean =>
  changes.every(({ edit, effect }) => effect === "in place" && (edit?.op ?? "set metadata") === "set metadata");

/** What to wait for after a stage was written. Whatever `waitFor` says, workloads get somewhere to go before their machines do. */
export function waitAfter({ growing }: Stage, written: Write, update: Update): Wait | undefined {
  const { action, changes, ours, waitFor, resuming, revisions } = update;
  const existing = (pools: string[]): string[] =>
    pools.filter((pool) => !changes.some((line) => line.pool === pool && line.action === "create"));
  if (growing) {
    const goal = {
      ...goalOf(written, growing),
      added: growing,
      removed: [],
      roll: undefined,
      unseenRolls: [],
      revisions,
      resuming,
    };
    return { goal, changed: existing(goal.pools) };
  }
  if (waitFor === "none") return undefined;
  const whole = { ...written, changes, before: update.before };
  const touched = touchedPools(whole);
  const goal: Goal = {
    ...goalOf(whole, update.everyPool ? [...new Set([...ours, ...touched])] : touched),
    ...(action === "create" && { added: ours }),
    waitFor: action === "delete" ? "pools" : waitFor,
    movement: goalOf(written, []).movement,
    resuming,
    revisions,
  };
  return { goal, changed: existing(resuming ? goal.pools : touched) };
}
