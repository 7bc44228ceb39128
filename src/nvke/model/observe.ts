import type { PlanContext, Observation, Outputs } from "../../core/backend";
import { isRequester } from "../../core/lifecycle/ownership";
import { copy, type Fields, isUnknown, mapValues, own } from "../../core/values";
import type { ClusterSpec, NodeCounts, Pool } from "../spec";
import { controlPlaneCounts, poolCounts, runningVersion } from "./counts";
import { CLUSTER_FIELDS, observeFields, POOL_FIELDS } from "./fields";
import { isDeclaredPool, ownerIn } from "./marks";
import { judge } from "./readiness";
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

function observePools(live: Live, declared: ClusterSpec["nodePools"]): Record<string, Pool> {
  const entries = live.pools.flatMap((wire): [string, Pool][] => {
    const { name, nodeNamePrefix, desiredNodeCount } = wire;
    const pool = own(declared, name);
    if (isDeleting(wire)) return [];
    if (isUnknown(pool)) return [[name, { nodeNamePrefix, desiredNodeCount }]];
    // An update that was killed may have added a pool that state never heard of.
    if (!pool) return isRequester(ownerIn(wire), live.requester) ? [[name, { nodeNamePrefix, desiredNodeCount }]] : [];
    if (!isDeclaredPool(live.cluster, wire, pool)) return [];
    return [[name, { ...observeFields(POOL_FIELDS, poolFields(pool), wire), adopt: pool.adopt }]];
  });
  return Object.fromEntries(entries);
}

export function observeCluster(live: Live, declared: ClusterSpec): Observation<ClusterSpec> {
  const pools = observePools(live, declared.nodePools);
  const names = Object.keys(pools);
  const outputs: ClusterOutputs = {
    name: live.cluster.name,
    liveVersion: runningVersion(live),
    controlPlaneStatus: controlPlaneCounts(live),
    poolStatus: mapValues(pools, (_pool, name) => poolCounts(live, poolNamed(live, name)!)),
  };
  return {
    spec: copy({
      ...declared,
      ...observeFields(CLUSTER_FIELDS, clusterFields(declared), live.cluster),
      nodePools: declared.nodePools || names.length > 0 ? pools : undefined,
    }),
    outputs,
    settled: judge(live, { waitFor: "workers", pools: names }).state === "ready",
  };
}
