import { sum } from "../../core/values";
import type { Readiness } from "../../core/wait";
import { type Condition, conditionOf } from "../../kube/object";
import { type RollMark, rollOf } from "./marks";
import { poolCounts, readPool } from "./pool";
import { type Deployment, deploymentsOf, type Live, poolsOf, type WireCluster } from "./wire";

export interface Goal {
  /** "pools" does not need the control plane, and is for removing a pool. */
  waitFor: "provisioned" | "workers" | "pools";
  /** These must be at their size and up to date. */
  pools: string[];
  /** Those of `pools` that are new. */
  added?: string[];
  removed?: string[];
  /** What our write returned. A status of an earlier generation describes the old spec. */
  generation?: number;
  /** Set when the write must move machines: what the cluster's sum of desired workers was before it. */
  movement?: { desiredBefore?: number };
  roll?: RollMark;
  /** An earlier operation may have left machines on their way. */
  resuming?: boolean;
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

const waiting = (awaited: string, detail?: string): Readiness => ({
  state: "waiting",
  awaited,
  detail: detail || undefined,
});

const untrue = (conditions: Condition[] | undefined): string =>
  (conditions ?? [])
    .filter(({ status }) => status !== "True")
    .map(({ type, reason, message }) => `${type} (${message || reason || "no reason given"})`)
    .join(", ");

const modern = (cluster: WireCluster, type: string): Condition | undefined =>
  conditionOf(cluster.status?.v1beta2?.conditions, type);

export const rollingSince = (cluster: WireCluster): string | undefined =>
  modern(cluster, "RollingOut")?.lastTransitionTime ?? undefined;

function clusterVerdict(cluster: WireCluster, { waitFor, generation = 0 }: Goal): Readiness | undefined {
  const {
    phase = "Pending",
    observedGeneration = Infinity,
    controlPlaneReady,
    conditions,
    failureMessage,
  } = cluster.status ?? {};
  if (waitFor !== "pools") {
    if (cluster.metadata.deletionTimestamp) return { state: "failed", reason: "it is being deleted" };
    if (phase === "Failed" && observedGeneration >= generation) {
      return {
        state: "failed",
        reason: `it is Failed: ${failureMessage || untrue(conditions) || "the server gives no reason"}`,
      };
    }
    if (phase !== "Provisioned") return waiting("it is not Provisioned", untrue(conditions));
    if (waitFor === "provisioned") return { state: "ready" };
    if (!controlPlaneReady || conditionOf(conditions, "ControlPlaneReady")?.status === "False") {
      return waiting("the control plane is not ready", untrue(conditions));
    }
  }
  const topology = modern(cluster, "TopologyReconciled") ?? conditionOf(conditions, "TopologyReconciled");
  const current = (topology?.observedGeneration ?? observedGeneration) >= generation;
  if (current && (topology?.status ?? "True") === "True") return undefined;
  return waiting("the spec has not reached the pools", topology?.status === "True" ? undefined : topology?.message);
}

function deploymentVerdict(
  name: string,
  replicas: number | undefined,
  deployment: Deployment | undefined,
): Readiness | undefined {
  if (!deployment || deployment.metadata.deletionTimestamp) return waiting(`pool "${name}" is not created yet`);
  const { metadata, spec, status = {} } = deployment;
  const size = replicas ?? spec.replicas ?? 0;
  const counts = [spec.replicas, status.replicas, status.updatedReplicas, status.availableReplicas];
  if ((status.observedGeneration ?? 0) >= (metadata.generation ?? 0) && counts.every((count = 0) => count === size))
    return undefined;
  const trouble = [conditionOf(status.v1beta2?.conditions, "MachinesReady"), ...(status.conditions ?? [])].find(
    (condition) => condition?.status !== "True" && condition?.message,
  );
  const tally = `${status.availableReplicas ?? 0} of ${size} machines ready, ${status.updatedReplicas ?? 0} up to date`;
  return waiting(
    `pool "${name}" is not ready`,
    [tally, trouble?.message?.replace(/\s+/g, " ")].filter(Boolean).join("; "),
  );
}

/** With MachineDeployments hidden, only the sums over all pools are left. */
function sumsVerdict(cluster: WireCluster, goal: Goal): Readiness | undefined {
  const {
    desiredReplicas = 0,
    replicas = 0,
    upToDateReplicas = 0,
    availableReplicas = 0,
  } = cluster.status?.v1beta2?.workers ?? {};
  const pools = poolsOf(cluster);
  const least = sum(
    pools.map(
      (pool) => pool.replicas ?? (goal.added?.includes(pool.name) ? (readPool(cluster, pool).autoscale?.min ?? 0) : 0),
    ),
  );
  const sized = pools.every((pool) => pool.replicas !== undefined)
    ? desiredReplicas === least
    : desiredReplicas >= least;
  const complete = [replicas, upToDateReplicas, availableReplicas].every((count) => count === desiredReplicas);
  if (sized && complete && modern(cluster, "RollingOut")?.status !== "True") return undefined;
  const tally = `${availableReplicas} of ${sized ? desiredReplicas : least} machines ready, ${upToDateReplicas} up to date`;
  const trouble = modern(cluster, "WorkerMachinesReady");
  return waiting(
    "the workers are not ready",
    `${tally}, over all pools${trouble?.status === "False" ? `; ${trouble.message}` : ""}`,
  );
}

/**
 * Whether this sight of the cluster proves that the write has taken hold. Just after an image change all counts
 * still look done, so without MachineDeployments a roll must be seen to begin before its end means anything.
 */
export function showsProgress(cluster: WireCluster, goal: Goal): boolean {
  const workers = cluster.status?.v1beta2?.workers;
  if (!cluster.status?.v1beta2) return clusterVerdict(cluster, goal)?.state === "waiting";
  const { desiredReplicas, replicas = 0, upToDateReplicas = 0 } = workers ?? {};
  const rolled = modern(cluster, "RollingOut")?.status === "True" || rollingSince(cluster) !== goal.roll?.since;
  if (goal.roll) return rolled;
  return (
    desiredReplicas !== goal.movement?.desiredBefore ||
    replicas !== (desiredReplicas ?? 0) ||
    upToDateReplicas !== replicas
  );
}

/** From what the server shows to a verdict. `progressed` is whether any sight so far showed progress. */
export function judge(live: Live, goal: Goal, progressed: boolean): Readiness | Unconfirmed {
  const { cluster } = live;
  const early = clusterVerdict(cluster, goal);
  if (early) return early;
  const deployments = deploymentsOf(live);
  const pools = poolsOf(cluster).filter(({ name }) => goal.pools.includes(name));
  const lingering = goal.removed?.find((name) => deployments.has(name));
  const expecting = progressed
    ? undefined
    : goal.roll?.certain
      ? "roll"
      : goal.roll || goal.movement
        ? "change"
        : undefined;
  if (pools.length === 0 && !goal.removed?.length) return { state: "ready" };

  if (deployments.size > 0) {
    const pending = pools
      .map(({ name, replicas }) => deploymentVerdict(name, replicas, deployments.get(name)))
      .find(Boolean);
    if (pending) return pending;
    if (lingering) return waiting(`pool "${lingering}" is not gone`);
    if (modern(cluster, "TopologyReconciled") || !expecting) return { state: "ready" };
  } else if (cluster.status?.v1beta2) {
    const pending = sumsVerdict(cluster, goal);
    if (pending || !expecting) return pending ?? { state: "ready" };
  } else {
    if (!goal.roll && !goal.movement && !goal.added?.length && !goal.resuming) return { state: "ready" };
    const unchecked = "the workers were not checked: the server shows neither MachineDeployments nor worker counts.";
    return { state: "unconfirmed", unchecked, expecting: expecting && "change", blind: true };
  }
  const unchecked = `no ${expecting} was seen to begin, and the server does not show enough to rule one out.`;
  return { state: "unconfirmed", unchecked, expecting };
}

/** How things stand for a reader that wrote nothing. */
export function standing(live: Live, pools: string[]): Readiness {
  const readiness = judge(live, { waitFor: "workers", pools, generation: live.cluster.metadata.generation }, true);
  return readiness.state === "unconfirmed" ? { state: "ready", unchecked: readiness.unchecked } : readiness;
}

export const isSettled = (live: Live, pools: string[]): boolean =>
  standing(live, pools).state === "ready" && !rollOf(live.cluster);

const POOLS_SHOWN = 6;

export function progressOf(live: Live, pools: string[]): string {
  const counts = poolCounts(live);
  const shown = pools.slice(0, POOLS_SHOWN).flatMap((name) => {
    const { ready, desired } = counts.get(name) ?? {};
    return ready === undefined || desired === undefined ? [] : [`${name} ${ready}/${desired}`];
  });
  return [live.cluster.status?.phase ?? "Pending", ...shown].join(", ");
}
