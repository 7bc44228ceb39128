import { type Cluster, type Live, poolOf } from "../cluster";
import { poolClassOf } from "../cluster-class";
import { deploymentsOf } from "../counts";
import type { Machine } from "../machine";
import type { Goal } from "./goal";
import { reportedControlPlane } from "./phase";

// What holds a wait up, and whether more waiting can help.

/** In the newer and the older style of conditions. */
const TOPOLOGY_FAILED = ["ReconcileFailed", "TopologyReconcileFailed"];

/** Differs whenever something has moved. The server's messages do not count, since some of them tell the time. */
export function progressKey({ cluster: { status }, deployments }: Live): string {
  const { phase, controlPlaneUp, topologyReconciled, totals } = status;
  const pools = deployments.map(({ pool, counts }) => `${pool} ${Object.values(counts).join()}`).sort();
  return JSON.stringify([
    phase,
    controlPlaneUp,
    topologyReconciled?.reason,
    totals?.workers,
    totals?.controlPlane,
    pools,
  ]);
}

const hasSeen = ({ status }: Cluster, { generation = 0 }: Goal): boolean =>
  (status.topologyReconciled?.observedGeneration ?? status.observedGeneration ?? Infinity) >= generation;

/** Why Cluster API cannot apply the spec that was written, if it has tried and failed. */
export function topologyError(cluster: Cluster, goal: Goal): string | undefined {
  const { reason = "", message } = cluster.status.topologyReconciled ?? {};
  return TOPOLOGY_FAILED.includes(reason) && hasSeen(cluster, goal) ? message || reason : undefined;
}

/** The machines that the goal depends on. Totals, and an upgrade, depend on those of other writers' pools too. */
export function awaitedMachines(live: Live, goal: Goal, machines: Machine[]): Machine[] {
  if (goal.waitFor === "provisioned") return [];
  if (goal.waitFor === "api") return machines.filter(({ controlPlane }) => controlPlane);
  const everyPool = deploymentsOf(live).size === 0 || live.cluster.status.topologyReconciled?.status === "False";
  const pools = new Set([...goal.pools, ...(goal.removed ?? [])]);
  return machines.filter(({ pool, controlPlane }) =>
    controlPlane ? goal.waitFor === "workers" : everyPool || pools.has(pool),
  );
}

/** Whether the cluster or its class gives the machine a health check, which may replace it. */
function hasHealthCheck({ cluster, class: known }: Live, machine: Machine): boolean {
  if (machine.controlPlane)
    return !!(cluster.topology.controlPlane?.healthCheck ?? known?.controlPlane.defaults.healthCheck);
  const pool = poolOf(cluster, machine.pool);
  return !!pool && !!(pool.healthCheck ?? poolClassOf(known, pool)?.defaults.healthCheck);
}

/** The failed machines that the goal needs, and that nothing known is going to replace. */
export function deadEnds(live: Live, goal: Goal, machines: Machine[]): Machine[] {
  const { cluster } = live;
  if (goal.waitFor !== "workers" || !hasSeen(cluster, goal) || topologyError(cluster, goal)) return [];
  const deployments = deploymentsOf(live);
  return machines.filter((machine) => {
    if (machine.stage !== "failed" || machine.upToDate === false || hasHealthCheck(live, machine)) return false;
    if (machine.controlPlane) return reportedControlPlane(cluster) !== undefined;
    const [pool, deployment] = [poolOf(cluster, machine.pool), deployments.get(machine.pool)];
    if (!pool || !goal.pools.includes(pool.name) || deployment?.observed === false) return false;
    if ((machine.version ?? cluster.topology.version) !== cluster.topology.version) return false;
    const counts = deployment?.counts ?? cluster.status.totals?.workers;
    const rolling = !counts || counts.upToDate < counts.existing;
    // Before 1.9 a Machine does not say whether it is one of those that the roll replaces.
    if (rolling) return machine.upToDate === true;
    // The autoscaler takes back a machine that never joins, down to the pool's minimum.
    return !pool.autoscale || counts.desired <= pool.autoscale.min;
  });
}

/** No Node of the cluster is ready, and some say why. Once one is, the plugin is there and the others are only new. */
export const lacksNetworkPlugin = (all: Machine[]): boolean =>
  all.some(({ awaitsNetworkPlugin }) => awaitsNetworkPlugin) && all.every(({ stage }) => stage !== "running");

export const NO_NETWORK_PLUGIN = "its Nodes wait for a network plugin (CNI)";

export const installNetworkPlugin = (hasAddons: boolean): string =>
  hasAddons
    ? "Check that the cluster's `addons` include one, and that its pods start."
    : "Install one with the cluster's `addons`, or with a ClusterResourceSet. A resource that only depends on the cluster comes too late.";

export const REVERT = "Reverting the program and running `pulumi up` rolls back.";

/** What a person can do about these machines. `options` lead `pcdk` to their server. `revertible`: it is an update. */
export function wayOut(machines: Machine[], options: string, revertible: boolean): string | undefined {
  const failed = machines.filter(({ stage }) => stage === "failed").map(({ metadata }) => metadata.name);
  const command = `pcdk machine replace ${failed[0]} ${options}`;
  const booting = machines.some(({ node, metadata }) => !node && !metadata.deletionTimestamp);
  // Cluster API refuses to go back to an earlier version.
  const upgrading = new Set(machines.map(({ version }) => version)).size > 1;
  const ways = [
    failed.length > 0 && `Fix the cause, then replace each failed machine: \`${command}\`.`,
    machines.some(({ stage }) => stage === "draining") &&
      "A drain goes on once its pods may be evicted: scale their workload up, or relax its disruption budget.",
    revertible && booting && !upgrading && REVERT,
  ];
  return ways.filter(Boolean).join(" ") || undefined;
}
