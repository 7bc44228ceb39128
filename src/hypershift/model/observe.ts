import type { Identity, Observation, ObserveOptions, PoolState } from "../../core/backend";
import { copy, type Fields } from "../../core/values";
import { describeWait, type Readiness } from "../../core/wait";
import { formatId } from "../../kube/id";
import { identityOf, ownerOf, refOf } from "../../kube/owner";
import type { ClusterSpec } from "../cluster-spec";
import { namespaceOf } from "../id";
import type { PoolSpec } from "../pool-spec";
import { leftInCloud } from "./cluster-plan";
import { liveFields, observedSpec } from "./manifest";
import { withRecorded } from "./ownership";
import { clusterReadiness, isRolling, poolReadiness } from "./readiness";
import { rollable, rollsSilently } from "./rolls";
import { type Live, sizeOf, type WireCluster, type WireObject, type WirePool } from "./wire";

export function identify({ object }: Live<WireObject>): Identity {
  return { id: formatId(refOf(object, namespaceOf(object.metadata))), ...identityOf(object) };
}

export const poolState = (pool: WirePool): PoolState => ({
  pool: pool.metadata.name,
  desired: sizeOf(pool),
  ready: pool.metadata.deletionTimestamp ? 0 : Math.min(sizeOf(pool), pool.status?.replicas ?? 0),
  // One that is being deleted is nobody's to lose.
  owner: pool.metadata.deletionTimestamp ? undefined : ownerOf(pool),
  autoscale: pool.spec.autoScaling,
});

const commonOutputs = ({ metadata, status }: WireObject): Fields & { name: string } => ({
  name: metadata.name,
  namespace: metadata.namespace,
  uid: metadata.uid,
  conditions: (status?.conditions ?? []).map(({ type, status, reason }) => ({ type, status, reason })),
});

function statusFrom(readiness: Readiness): { settled: boolean; notReady?: string } {
  if (readiness.state === "ready") return { settled: true };
  return { settled: false, notReady: readiness.state === "failed" ? readiness.reason : describeWait(readiness) };
}

export function endpointOf({ status }: WireCluster): string {
  const { host, port } = status?.controlPlaneEndpoint ?? {};
  return host ? `https://${host.includes(":") ? `[${host}]` : host}:${port}` : "";
}

export function observeCluster(
  live: Live<WireCluster>,
  declared: ClusterSpec,
  { adopting }: ObserveOptions<ClusterSpec> = {},
): Observation<ClusterSpec> {
  const { object, pools = [], poolsError } = live;
  const { spec, status } = object;
  const outputs = {
    ...commonOutputs(object),
    endpoint: endpointOf(object),
    infraID: spec.infraID ?? "",
    clusterID: spec.clusterID ?? "",
    oauthCallbackURLTemplate: status?.oauthCallbackURLTemplate ?? "",
    ignitionEndpoint: status?.ignitionEndpoint ?? "",
    defaultWorkerSecurityGroupID: status?.platform?.aws?.defaultWorkerSecurityGroupID ?? "",
    availableUpdates: status?.version?.availableUpdates ?? [],
    afterDeletion: leftInCloud(liveFields(object)) ?? "",
    liveVersion: status?.version?.history?.find(({ state }) => state === "Completed")?.version ?? "",
    // Each NodePool reports its own.
    poolStatus: {},
  };
  const rolling = rollable(pools).some((pool) => isRolling(pool) || rollsSilently(object, pool));
  const { settled, notReady } = statusFrom(clusterReadiness(live, declared));
  return {
    spec: observedSpec(object, adopting ? declared : withRecorded(declared, object)),
    outputs,
    settled: settled && !rolling,
    notReady,
    warnings: poolsError ? [`its NodePools cannot be listed, so their rolls were not checked: ${poolsError}`] : [],
  };
}

export function observePool(
  { object }: Live<WirePool>,
  declared: PoolSpec,
  { adopting }: ObserveOptions<PoolSpec> = {},
): Observation<PoolSpec> {
  const { spec, status, metadata } = object;
  const ready = status?.replicas ?? 0;
  // During a roll the API does not say how many machines are new.
  const counts = { desired: sizeOf(object), ready, upToDate: isRolling(object) ? undefined : ready };
  const { autoScaling: bounds, replicas = 0 } = spec;
  const size = { replicas: bounds ? undefined : replicas, autoScaling: bounds && { min: bounds.min, max: bounds.max } };
  return {
    spec: copy({
      ...observedSpec(object, adopting ? declared : withRecorded(declared, object)),
      ...size,
      cluster: spec.clusterName,
    }),
    outputs: { ...commonOutputs(object), liveVersion: status?.version ?? "", poolStatus: { [metadata.name]: counts } },
    ...statusFrom(poolReadiness(object, declared)),
  };
}
