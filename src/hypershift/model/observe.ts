import type { Identity, Observation } from "../../core/backend";
import { copy, type Fields } from "../../core/values";
import { ownerOf } from "../../kube/owner";
import type { ClusterSpec } from "../cluster-spec";
import { formatId, namespaceOf } from "../id";
import type { PoolSpec } from "../pool-spec";
import { observedSpec } from "./manifest";
import { judgeCluster, judgePool, rollOf } from "./readiness";
import { type Live, sizeOf, type WireCluster, type WireObject, type WirePool } from "./wire";

export function identify({ object }: Live<WireObject>): Identity {
  const { name, uid, deletionTimestamp } = object.metadata;
  const id = formatId({ namespace: namespaceOf(object.metadata), name, uid });
  return { id, uid, owner: ownerOf(object), deleting: deletionTimestamp !== undefined };
}

const commonOutputs = ({ metadata, status }: WireObject): Fields & { name: string } => ({
  name: metadata.name,
  namespace: metadata.namespace,
  uid: metadata.uid,
  conditions: (status?.conditions ?? []).map(({ type, status, reason }) => ({ type, status, reason })),
});

function endpointOf({ status }: WireCluster): string {
  const { host, port } = status?.controlPlaneEndpoint ?? {};
  return host ? `https://${host.includes(":") ? `[${host}]` : host}:${port}` : "";
}

export function observeCluster(live: Live<WireCluster>, declared: ClusterSpec): Observation<ClusterSpec> {
  const { object } = live;
  const outputs = {
    ...commonOutputs(object),
    endpoint: endpointOf(object),
    infraID: object.spec.infraID ?? "",
    liveVersion: object.status?.version?.history?.find(({ state }) => state === "Completed")?.version ?? "",
    // Each NodePool reports its own.
    poolStatus: {},
  };
  const rolling = live.pools?.some(rollOf);
  return {
    spec: observedSpec(object, declared),
    outputs,
    settled: judgeCluster(live, declared).state === "ready" && !rolling,
  };
}

export function observePool({ object }: Live<WirePool>, declared: PoolSpec): Observation<PoolSpec> {
  const { spec, status, metadata } = object;
  const ready = status?.replicas ?? 0;
  // During a roll the API does not say how many machines are new.
  const counts = { desired: sizeOf(object), ready, upToDate: rollOf(object) ? undefined : ready };
  const { autoScaling: bounds, replicas = 0 } = spec;
  const size = { replicas: bounds ? undefined : replicas, autoScaling: bounds && { min: bounds.min, max: bounds.max } };
  return {
    spec: copy({ ...observedSpec(object, declared), ...size, cluster: spec.clusterName }),
    outputs: { ...commonOutputs(object), liveVersion: status?.version ?? "", poolStatus: { [metadata.name]: counts } },
    settled: judgePool(object, declared).state === "ready",
  };
}
