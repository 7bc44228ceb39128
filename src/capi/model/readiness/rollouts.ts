import type { Live } from "../cluster";
import { deploymentsOf } from "../counts";

// A controller can report the new generation as observed before it has acted on it. The counts then look finished, so
// a roll that is certain must also be seen to begin.

/** Those of these pools, with their old revisions, whose counts do not show a rollout now. */
export function withoutRolling(revisions: Map<string, string>, live: Live): Map<string, string> {
  const deployments = deploymentsOf(live);
  return new Map(
    [...revisions].filter(([pool]) => {
      const counts = deployments.get(pool)?.counts;
      return !counts || counts.upToDate >= counts.existing;
    }),
  );
}

/** Whether each of these pools has left its old revision. That shows a rollout which began and ended between two reads. */
export function haveNewRevisions(revisions: Map<string, string>, live: Live): boolean {
  const deployments = deploymentsOf(live);
  return [...revisions].every(([pool, revision]) => deployments.get(pool)?.revision !== revision);
}
