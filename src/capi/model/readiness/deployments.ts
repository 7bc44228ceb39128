import { isMachinePool } from "../../../core/plan/pool-names";
import { counted } from "../../../core/plan/render";
import type { Readiness } from "../../../core/wait";
import type { Deployment, Live, LivePool, MachineCounts } from "../cluster";
import { deploymentsOf, heldPools } from "../counts";
import { type Goal, waiting } from "./goal";

const POOLS_NAMED = 10;

export const isComplete = (counts: MachineCounts, size: number): boolean =>
  Object.values(counts).every((count) => count === size);

export const hasAtLeast = ({ existing, upToDate, available }: MachineCounts, least: number): boolean =>
  upToDate === existing && available >= least;

/** What is left to do. A count of ready machines would mix old and new ones, so it is given only without old ones. */
export function describeCounts({ existing, upToDate, available }: MachineCounts, size: number): string {
  const old = Math.max(0, existing - upToDate);
  if (old === 0 && existing <= size && available < size) return `${available} of ${size} machines ready`;
  // A surplus machine stops being ready as it drains, and is not counted twice.
  const unready = (old > 0 ? existing : Math.min(existing, size)) - available;
  const parts = [
    upToDate < size && `${counted(size - upToDate, "new machine")} to create`,
    unready > 0 && `${counted(unready, "machine")} not ready`,
    old > 0 && `${counted(old, "old machine")} to drain`,
    upToDate > size && `${counted(upToDate - size, "machine")} to drain`,
  ];
  return parts.filter(Boolean).join(", ") || "the change has not reached its machines yet";
}

function poolTrouble(
  { name, replicas, autoscale }: LivePool,
  version: string,
  deployment: Deployment | undefined,
  { lenient, countsOnly, endsPause }: Goal,
): string | undefined {
  if (!deployment || deployment.metadata.deletionTimestamp)
    return `its ${isMachinePool(name) ? "MachinePool" : "MachineDeployment"} is not created yet`;
  if ((deployment.version ?? version) !== version) return `it waits for its turn to upgrade to ${version}`;
  // Its counts are still those from before the pause.
  if (endsPause && deployment.pause === "cluster") return "its controller has yet to see the end of the pause";
  const { counts, strategy, observed, trouble } = deployment;
  // Under OnDelete an old machine stays until someone deletes it.
  const due = strategy?.onDelete ? { ...counts, upToDate: counts.existing } : counts;
  const size = replicas ?? counts.desired;
  if (lenient && autoscale && hasAtLeast(due, Math.min(size, autoscale.min))) return undefined;
  if (observed && isComplete(due, size)) return undefined;
  return [describeCounts(due, size), !countsOnly && trouble].filter(Boolean).join("; ");
}

/** What the pools' MachineDeployments have against the goal, if anything. It names every pool that is behind. */
export function deploymentsReadiness(live: Live, goal: Goal): Readiness | undefined {
  const { pools, version } = live.cluster.topology;
  const deployments = deploymentsOf(live);
  const held = heldPools(live.cluster, (pool) => deployments.get(pool)?.version);
  const unready = pools
    .filter(({ name }) => goal.pools.includes(name) && !held.has(name))
    .map((pool) => [`pool "${pool.name}" is not ready`, poolTrouble(pool, version, deployments.get(pool.name), goal)]);
  const lingering = (goal.removed ?? []).map((name) => {
    const { counts, trouble } = deployments.get(name) ?? {};
    const left =
      counts && (counts.existing > 0 ? `${counted(counts.existing, "machine")} to drain` : "it has no machine left");
    return [`pool "${name}" is not gone`, left && [left, !goal.countsOnly && trouble].filter(Boolean).join("; ")];
  });
  const [first, ...others] = [...unready, ...lingering].filter(([, detail]) => detail !== undefined);
  if (!first) return undefined;
  const rest = others.length > POOLS_NAMED ? [`And ${others.length - POOLS_NAMED} more pools`] : [];
  const named = others.slice(0, POOLS_NAMED).map((parts) => `Also, ${parts.join(": ")}`);
  return waiting(first[0]!, [first[1], ...named, ...rest].join(". "));
}
