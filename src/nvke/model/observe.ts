import type { Observation, ObserveOptions, Outputs, PlanContext } from "../../core/backend";
import { copy, type Fields, isUnknown, mapValues, own } from "../../core/values";
import { describeWait } from "../../core/wait";
import type { ClusterSpec, NodeCounts, Pool } from "../spec";
import { controlPlaneCounts, nodesOf, poolCounts, runningVersion } from "./counts";
import { CLUSTER_DEFAULTS, observeFields, POOL_DEFAULTS } from "./fields";
import { isDeclaredPool, wasAddedBy } from "./ownership";
import { clusterReadiness } from "./readiness";
import { isDeleting, type Live, poolNamed } from "./wire";

interface ClusterOutputs extends Outputs {
  liveVersion: string;
  controlPlaneStatus: NodeCounts;
  poolStatus: Record<string, NodeCounts>;
}

export const outputsIn = ({ outputs }: PlanContext<Live>): ClusterOutputs => outputs as ClusterOutputs;

/** The inputs that are fields of NVKE's cluster. */
export function clusterFields(spec: ClusterSpec): Fields {
  const { adopt, connection, waitFor, timeouts, nodePools, ...fields } = spec;
  return fields;
}

/** The inputs that are fields of NVKE's pool. */
export const poolFields = ({ adopt: _adopt, ...fields }: Pool): Pool => fields;

function observePools(
  live: Live,
  declared: ClusterSpec["nodePools"],
  recorded: ClusterSpec["nodePools"],
): Record<string, Pool> {
  const entries = live.pools.flatMap((wire): [string, Pool][] => {
    const { name, nodeNamePrefix, desiredNodeCount } = wire;
    const pool = own(declared, name);
    if (isDeleting(wire)) return [];
    if (isUnknown(pool)) return [[name, { nodeNamePrefix, desiredNodeCount }]];
    // An update that failed or was killed may have added a pool that state lacks. Only its owner proves that.
    if (!own(recorded, name) && !wasAddedBy(wire, live.requester)) return [];
    if (!pool) return [[name, { nodeNamePrefix, desiredNodeCount }]];
    if (!isDeclaredPool(live.cluster, wire, pool)) return [];
    return [[name, { ...observeFields(POOL_DEFAULTS, poolFields(pool), wire), adopt: pool.adopt }]];
  });
  return Object.fromEntries(entries);
}

/** NVKE's access guide gives this address, for which its API has no field. */
export function endpointOf(live: Live): string {
  const host = live.cluster.controlPlaneVIP ?? nodesOf(live).find(({ ip }) => ip)?.ip;
  return host ? `https://${host}:6443` : "";
}

export function observeCluster(
  live: Live,
  declared: ClusterSpec,
  { beforeFailure: recorded = declared }: ObserveOptions<ClusterSpec> = {},
): Observation<ClusterSpec> {
  const pools = observePools(live, declared.nodePools, recorded.nodePools);
  const names = Object.keys(pools);
  const outputs: ClusterOutputs = {
    name: live.cluster.name,
    liveVersion: runningVersion(live),
    endpoint: endpointOf(live),
    conditions: Object.entries(live.cluster.conditions).flatMap(([type, condition]) =>
      condition && "status" in condition ? [{ type, status: condition.status }] : [],
    ),
    controlPlaneStatus: controlPlaneCounts(live),
    poolStatus: mapValues(pools, (_pool, name) => poolCounts(live, poolNamed(live, name)!)),
  };
  const readiness = clusterReadiness(live, {
    waitFor: "workers",
    pools: names,
    earlierFailure: live.cluster.conditions.updateFailed,
  });
  return {
    spec: copy({
      ...declared,
      ...observeFields(CLUSTER_DEFAULTS, clusterFields(declared), live.cluster),
      nodePools: declared.nodePools || names.length > 0 ? pools : undefined,
    }),
    outputs,
    settled: readiness.state === "ready",
    notReady:
      readiness.state === "ready"
        ? undefined
        : readiness.state === "failed"
          ? readiness.reason
          : describeWait(readiness),
  };
}
