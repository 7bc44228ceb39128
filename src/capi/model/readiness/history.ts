import type { Timing } from "../../../core/time";
import { describeWait, type Readiness } from "../../../core/wait";
import { pauseOf } from "../annotations";
import type { Cluster, Live } from "../cluster";
import { deploymentsOf } from "../counts";
import { type Goal, type Unconfirmed, unconfirmed } from "./goal";
import { showsProgress, uncheckedMachinePools } from "./index";
import { haveNewRevisions, withoutRolling } from "./rollouts";

// One look at a cluster cannot tell a change that has ended from one that has not begun. The earlier looks can.

/** What a wait has seen so far. */
export interface History {
  /** Some look showed the change under way. */
  readonly progressed: boolean;
  /** The pools whose roll has not shown in the counts, each with its revision before the write. */
  readonly notBegun: NonNullable<Goal["revisions"]>;
  /** When all of those first had a new revision. */
  readonly revisedAt?: number;
  /** Since when the cluster's totals have looked done without a break. */
  readonly doneSince?: number;
  /** When a look first found neither anything to wait for nor a sign of the change. */
  readonly quietSince?: number;
  /** The last look had proof that the write took hold, or needed none. */
  readonly confirmed: boolean;
}

export interface Look {
  live: Live;
  goal: Goal;
  now: number;
  timing: Timing;
  /** A roll that the server cannot confirm is a failure. */
  verifyRolls?: boolean;
}

export const emptyHistory = ({ revisions = new Map(), pools }: Goal): History => ({
  progressed: false,
  notBegun: new Map([...revisions].filter(([pool]) => pools.includes(pool))),
  confirmed: true,
});

export const withProgress = (history: History, live: Live, goal: Goal): History =>
  history.progressed ? history : { ...history, progressed: showsProgress(live, goal) };

/** Keeps the wait going until a roll has had time to show in the counts, from `since` on. */
function confirming({ now, timing }: Look, since: number): Readiness | undefined {
  const recheckIn = since + timing.changeToShow - now;
  return recheckIn > 0 ? { state: "waiting", awaited: "the roll is not confirmed", recheckIn } : undefined;
}

/** A pause stops the controllers, so a wait that it holds up would never end. */
function stoppedByPause(cluster: Cluster, goal: Goal, status: Readiness | Unconfirmed): Readiness | undefined {
  const pause = [undefined, ...goal.pools].map((pool) => pauseOf(cluster, pool)).find(Boolean);
  const pending = status.state === "waiting" || (status.state !== "failed" && !!(goal.roll ?? goal.movement));
  if (!pause || !pending) return undefined;
  return {
    state: "failed",
    reason: `${pause}, so nothing moves${status.state === "waiting" ? `: ${describeWait(status)}` : ""}`,
  };
}

/**
 * Totals do not say whose roll has ended, and an upgrade reaches the control plane and the pools one after another.
 * Between two of them all looks done, so it must stay that way for long enough to show the next roll.
 */
const rollsInTotals = ({ live, goal }: Look): boolean =>
  goal.pools.length > 0 && !!goal.roll && goal.waitFor === "workers" && deploymentsOf(live).size === 0;

/** Gives the server time to show that the change began, then gives up on a proof. */
function withPatience(look: Look, since: number, { unchecked, expecting, blind }: Unconfirmed): Readiness {
  const { goal, now, timing, verifyRolls } = look;
  const patience = expecting === "roll" ? timing.rollToShow : expecting ? timing.changeToShow : 0;
  const recheckIn = since + patience - now;
  if (recheckIn > 0) return { state: "waiting", awaited: `the ${expecting} has not begun`, recheckIn };
  if (!verifyRolls || !goal.roll || !(goal.roll.certain || blind)) return { state: "ready", unchecked };
  const advice = "No later wave starts. Check the cluster yourself, then set `allowUnverified` on its wave.";
  return { state: "failed", reason: `its roll could not be verified: ${unchecked} ${advice}` };
}

/** What the readiness of one look means after the earlier ones, and the history with this look in it. */
export function judge(
  before: History,
  look: Look,
  seen: Readiness | Unconfirmed,
): { status: Readiness; history: History } {
  const { live, goal, now } = look;
  const history = { ...before, notBegun: withoutRolling(before.notBegun, live) };
  let status = seen;
  if (status.state === "ready" && goal.waitFor === "workers" && history.notBegun.size > 0) {
    // The revision is written just before the counts.
    status = haveNewRevisions(history.notBegun, live)
      ? (confirming(look, (history.revisedAt ??= now)) ?? { state: "ready" })
      : unconfirmed("roll");
  }
  status = stoppedByPause(live.cluster, goal, status) ?? status;
  if (status.state !== "ready") history.doneSince = undefined;
  else if (rollsInTotals(look)) status = confirming(look, (history.doneSince ??= now)) ?? status;
  history.confirmed = status.state !== "unconfirmed";
  if (status.state === "ready") status = uncheckedMachinePools(live, goal) ?? status;
  if (status.state === "unconfirmed") status = withPatience(look, (history.quietSince ??= now), status);
  return { status, history };
}
