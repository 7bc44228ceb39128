import { sum } from "../../../core/values";
import type { Readiness } from "../../../core/wait";
import type { Cluster, MachineCounts } from "../cluster";
import { describeCounts, hasAtLeast, isComplete } from "./deployments";
import { type Goal, waiting } from "./goal";

// With MachineDeployments hidden, only the totals over all pools are left.

const NO_WORKERS: MachineCounts = { desired: 0, existing: 0, upToDate: 0, available: 0 };

export const rollingSince = ({ status }: Cluster): string | undefined =>
  status.totals?.rollingOut?.lastTransitionTime ?? undefined;

export function totalsReadiness({ topology: { pools }, status }: Cluster, goal: Goal): Readiness | undefined {
  const { workers = NO_WORKERS, rollingOut, machinesTrouble } = status.totals ?? {};
  const least = sum(
    pools.map(
      ({ name, replicas, autoscale }) =>
        replicas ?? (goal.lenient || goal.added?.includes(name) ? (autoscale?.min ?? 0) : 0),
    ),
  );
  const fixed = pools.every(({ replicas }) => replicas !== undefined);
  const size = fixed ? least : Math.max(least, workers.desired);
  const enough = goal.lenient && !fixed && hasAtLeast(workers, Math.min(least, workers.desired));
  if ((enough || isComplete(workers, size)) && rollingOut?.status !== "True") return undefined;
  const trouble = machinesTrouble && !goal.countsOnly ? `; ${machinesTrouble}` : "";
  return waiting("the workers are not ready", `${describeCounts(workers, size)}, over all pools${trouble}`);
}

/** Just after an image change all totals still look done, so a roll must be seen to begin before its end counts. */
export function totalsHaveMoved(cluster: Cluster, goal: Goal): boolean {
  const { workers, rollingOut } = cluster.status.totals ?? {};
  if (goal.roll) return rollingOut?.status === "True" || rollingSince(cluster) !== goal.roll.since;
  const { desired, existing, upToDate } = workers ?? NO_WORKERS;
  return workers?.desired !== goal.movement?.desiredBefore || existing !== desired || upToDate !== existing;
}
