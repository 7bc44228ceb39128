import { isMachinePool } from "../../core/plan/pool-names";
import { keysOf, own } from "../../core/values";
import { type Cluster, type LivePool, poolOf } from "./cluster";
import { ownsPause } from "./ownership";

// The annotations and labels that Cluster API and its autoscaler act on.

const GROUP_SIZE = "cluster.x-k8s.io/cluster-api-autoscaler-node-group";
export const AUTOSCALER_BOUNDS = {
  min: `${GROUP_SIZE}-min-size`,
  max: `${GROUP_SIZE}-max-size`,
  pattern: /^cluster\.x-k8s\.io\/cluster-api-autoscaler-node-group-(min|max)-size$/,
};

const HINTS = "capacity.cluster-autoscaler.kubernetes.io";
export const CAPACITY = {
  cpu: `${HINTS}/cpu`,
  memory: `${HINTS}/memory`,
  gpuCount: `${HINTS}/gpu-count`,
  gpuType: `${HINTS}/gpu-type`,
};

/** From 1.11 an object read as v1beta1 has its whole spec again in this annotation, secret variables too. */
export const CONVERSION_DATA = "cluster.x-k8s.io/conversion-data";
export const PAUSED = "cluster.x-k8s.io/paused";
export const REMEDIATE = "cluster.x-k8s.io/remediate-machine";
export const SKIPS_DRAIN = "machine.cluster.x-k8s.io/exclude-node-draining";
export const DELETION_HOOK = /^pre-(drain|terminate)\.delete\.hook\.machine\.cluster\.x-k8s\.io\//;
export const DEFER_UPGRADE = "topology.cluster.x-k8s.io/defer-upgrade";
export const SKIPS_VERSION_CHECK = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";
export const HOLD_UPGRADES = "topology.cluster.x-k8s.io/hold-upgrade-sequence";

export const reachesNodes = (label: string): boolean =>
  /^(node-role\.kubernetes\.io|([^/]+\.)?(node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io))\//.test(label);

type Annotated = { annotations?: Record<string, string> } | undefined;

/** Each of these switches acts with any value, even "false". */
const has = (holder: Annotated, key: string): boolean => own(holder?.annotations, key) !== undefined;

export const isPaused = (holder: Annotated): boolean => has(holder, PAUSED);

/** What pauses the cluster, or else that pool of it, as a clause for a message. */
export function pauseOf(cluster: Cluster, pool?: string): string | undefined {
  if (cluster.pausedBy)
    return `the cluster is paused by ${ownsPause(cluster) ? "its input `paused`" : cluster.pausedBy}`;
  if (isPaused(cluster.metadata)) return `the cluster is paused by the annotation ${PAUSED}`;
  if (pool === undefined || !isPaused(poolOf(cluster, pool))) return undefined;
  return `pool "${pool}" is paused by the annotation ${PAUSED}`;
}

export const controlPlanePause = ({ topology }: Cluster): string | undefined =>
  isPaused(topology.controlPlane) ? `the control plane is paused by the annotation ${PAUSED}` : undefined;

const UPGRADE_HOOK = "before-upgrade.hook.cluster.cluster.x-k8s.io/";

/** With the gate `RuntimeSDK`, such an annotation keeps an upgrade from starting. */
const hasUpgradeHook = ({ metadata }: Cluster): boolean =>
  keysOf(metadata.annotations).some((key) => key.startsWith(UPGRADE_HOOK));

/** Whether the edits take away the last thing that held back the whole cluster. */
export const endsHold = (before: Cluster, after: Cluster): boolean =>
  !pauseOf(after) && (!!pauseOf(before) || (hasUpgradeHook(before) && !hasUpgradeHook(after)));

/** The pools that keep their version when the cluster's is raised. */
export function deferredPools(pools: LivePool[]): Set<string> {
  // MachineDeployments and MachinePools are two sequences.
  const held = new Set<boolean>();
  const deferred = pools.filter((pool) => {
    if (has(pool, HOLD_UPGRADES)) held.add(isMachinePool(pool.name));
    return has(pool, DEFER_UPGRADE) || held.has(isMachinePool(pool.name));
  });
  return new Set(deferred.map(({ name }) => name));
}
