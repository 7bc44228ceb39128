import { describeWait, type Readiness } from "../../../core/wait";
import { type Live, poolOf } from "../cluster";
import { deploymentsOf, isHiddenPool, leavingDeployments, poolCounts } from "../counts";
import { recordedRoll } from "../ownership";
import { deploymentsReadiness } from "./deployments";
import { type Goal, type Unconfirmed, unconfirmed } from "./goal";
import { clusterReadiness, reportedControlPlane } from "./phase";
import { totalsHaveMoved, totalsReadiness } from "./totals";

/** Whether this state of the cluster proves that the write has taken hold. */
export function showsProgress(live: Live, goal: Goal): boolean {
  const { cluster } = live;
  if (!cluster.status.totals) return clusterReadiness(cluster, goal)?.state === "waiting";
  // A pool that we saw go needs no other sign, even if it was the last one.
  return totalsHaveMoved(cluster, goal) || (!goal.roll && deploymentsOf(live).size > 0);
}

/** From 1.12 the topology counts as not reconciled for the whole of an upgrade, which says nothing of what is rolling. */
function upgradeProgress(live: Live, goal: Goal, early: Readiness): Readiness | undefined {
  const { cluster } = live;
  if (early.state !== "waiting" || cluster.status.topologyReconciled?.reason !== "ClusterUpgrading") return undefined;
  const rolling = [...deploymentsOf(live).values()]
    .filter(({ counts }) => counts.upToDate < counts.existing)
    .map(({ pool }) => pool);
  return reportedControlPlane(cluster) ?? deploymentsReadiness(live, { ...goal, pools: rolling, removed: [] });
}

/** The same for the goal's pools, once the cluster itself has nothing against it. */
function workersReadiness(live: Live, goal: Goal, progressed: boolean): Readiness | Unconfirmed {
  const { cluster } = live;
  const sign = goal.roll?.certain ? "roll" : goal.roll || goal.movement ? "change" : undefined;
  const expecting = progressed ? undefined : sign;
  const done = expecting ? unconfirmed(expecting) : ({ state: "ready" } as const);
  if (deploymentsOf(live).size > 0) {
    const isCurrent = cluster.status.topologyReconciled?.observedGeneration !== undefined;
    return deploymentsReadiness(live, goal) ?? (isCurrent ? { state: "ready" } : done);
  }
  if (cluster.status.totals) return totalsReadiness(cluster, goal) ?? done;
  if (!sign && !goal.added?.length && !goal.resuming) return { state: "ready" };
  const unchecked = "the workers were not checked: the server shows neither MachineDeployments nor worker counts.";
  return { state: "unconfirmed", unchecked, expecting: expecting && "change", blind: true };
}

/** From what the server shows to whether the goal is met. `progressed`: any state so far has shown progress. */
export function readiness(live: Live, goal: Goal, progressed: boolean): Readiness | Unconfirmed {
  const { cluster } = live;
  const missing = goal.pools.find((pool) => !poolOf(cluster, pool));
  if (missing && !cluster.metadata.deletionTimestamp) {
    return {
      state: "failed",
      reason: `pool "${missing}" was deleted outside Pulumi. Run \`pulumi refresh\` when it is gone`,
    };
  }
  const early = clusterReadiness(cluster, goal);
  if (early) return upgradeProgress(live, goal, early) ?? early;
  const isShown = (pool: string): boolean => !isHiddenPool(live, pool);
  const [pools, removed = []] = [goal.pools.filter(isShown), goal.removed?.filter(isShown)];
  return pools.length + removed.length > 0
    ? workersReadiness(live, { ...goal, pools, removed }, progressed)
    : { state: "ready" };
}

/** What a wait that has ended could not show of the goal's MachinePools. */
export function uncheckedMachinePools(
  live: Live,
  { waitFor, pools, removed = [], unseenRolls = [] }: Goal,
): Unconfirmed | undefined {
  const isHidden = [...pools, ...removed].some((pool) => isHiddenPool(live, pool));
  if (waitFor === "provisioned" || waitFor === "api" || (!isHidden && unseenRolls.length === 0)) return undefined;
  const unchecked = isHidden
    ? "its MachinePools were not checked: the server does not show them to this login."
    : `the provider may still be replacing the machines of ${unseenRolls.map((pool) => `"${pool}"`).join(", ")}. Cluster API does not show that.`;
  return { state: "unconfirmed", unchecked, blind: true };
}

/** How things stand for a reader that wrote nothing. */
export function statusOf(live: Live, pools: string[], { lenient = false } = {}): Readiness {
  const goal: Goal = { waitFor: "workers", pools, lenient, generation: live.cluster.metadata.generation };
  const found = readiness(live, goal, true);
  const status = (found.state === "ready" && uncheckedMachinePools(live, goal)) || found;
  return status.state === "unconfirmed" ? { state: "ready", unchecked: status.unchecked } : status;
}

/** Why the cluster or one of these pools is not usable now, if so. */
export function troubleOf(live: Live, pools: string[]): string | undefined {
  const status = statusOf(live, pools, { lenient: true });
  if (status.state === "ready") return undefined;
  return status.state === "failed" ? status.reason : describeWait(status);
}

export const isSettled = (live: Live, pools: string[]): boolean =>
  statusOf(live, pools).state === "ready" && !recordedRoll(live.cluster) && leavingDeployments(live).length === 0;

const POOLS_SHOWN = 6;

export function progressOf(live: Live, pools: string[]): string {
  const [counts, deployments] = [poolCounts(live), deploymentsOf(live)];
  const shown = pools.slice(0, POOLS_SHOWN).flatMap((name) => {
    const { ready, desired, upToDate } = counts.get(name) ?? {};
    const deployment = deployments.get(name);
    if (deployment && !deployment.observed) return [];
    const existing = deployment?.counts.existing;
    // During a roll the ready machines include old ones, so their count says nothing of progress.
    const steady =
      ready !== undefined && desired !== undefined && ready <= desired && (existing ?? desired) <= (upToDate ?? 0);
    return steady ? [`${name} ${ready}/${desired}`] : [];
  });
  return [live.cluster.status.phase, ...shown].join(", ");
}
