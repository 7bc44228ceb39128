import type { Readiness } from "../../../core/wait";
import type { PendingRoll } from "../ownership";

export interface Goal {
  /** "api" needs no Node to be ready. "pools" does not need the control plane, and is for removing a pool. */
  waitFor: "provisioned" | "api" | "workers" | "pools";
  /** These must exist, be at their size and be up to date. */
  pools: string[];
  /** Those of `pools` that are new. */
  added?: string[];
  removed?: string[];
  /** What our write returned. A status of an earlier generation describes the old spec. */
  generation?: number;
  /** Set when the write must move machines: the cluster's total of desired workers before it. */
  movement?: { desiredBefore?: number };
  roll?: PendingRoll;
  /** The pools that are certain to roll, each with its revision before the write. */
  revisions?: Map<string, string>;
  /** The MachinePools that may roll without a sign of it. */
  unseenRolls?: string[];
  endsPause?: boolean;
  /** An earlier operation may have left machines on their way. */
  resuming?: boolean;
  /** An autoscaled pool will do once it has its minimum, though the autoscaler is moving it. */
  lenient?: boolean;
  /** The caller names the machines itself, so the server's summary of them is left out. */
  countsOnly?: boolean;
}

/** All looks done, but the server has not shown that it is about the new spec. */
export interface Unconfirmed {
  state: "unconfirmed";
  unchecked: string;
  /** What to wait for a sign of before giving up on one. */
  expecting?: "roll" | "change";
  /** Nothing that the server shows could ever confirm a roll. */
  blind?: boolean;
}

export const waiting = (awaited: string, detail?: string): Readiness => ({
  state: "waiting",
  awaited,
  detail: detail || undefined,
});

export const unconfirmed = (expecting: "roll" | "change"): Unconfirmed => ({
  state: "unconfirmed",
  unchecked: `could not confirm that the ${expecting === "roll" ? "rollout" : "change"} started. Check it with \`pcdk status\`.`,
  expecting,
});
