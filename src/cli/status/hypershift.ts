import { DEFAULT_NAMESPACE } from "../../hypershift/id";
import { endpointOf } from "../../hypershift/model/observe";
import { clusterReadiness, isRolling, poolReadiness } from "../../hypershift/model/readiness";
import { rollable, rollsSilently } from "../../hypershift/model/rolls";
import {
  isStopped,
  type Live,
  sizeOf,
  versionIn,
  type WireCluster,
  type WireObject,
  type WirePool,
} from "../../hypershift/model/wire";
import { listHostedClusters } from "../../hypershift/server/lookups";
import type { Readiness } from "../../core/wait";
import { connectToManagementCluster } from "../../kube/connect";
import { ownerOf } from "../../kube/owner";
import { type ClusterReport, type OpenReader, type PoolReport, stackName, type Health, healthFrom } from "./report";

/** The operator leaves the conditions of a paused object as they were. */
const healthOf = (object: WireObject, readiness: Readiness): Health =>
  isStopped(object) && !object.metadata.deletionTimestamp
    ? { state: "unchecked", paused: true }
    : healthFrom(readiness, object.metadata.deletionTimestamp !== undefined);

function poolReport(cluster: WireCluster, pool: WirePool): PoolReport {
  const { metadata, spec, status } = pool;
  const ready = status?.replicas ?? 0;
  const health = healthOf(pool, poolReadiness(pool, {}));
  const silent = rollable([pool]).length > 0 && rollsSilently(cluster, pool);
  return {
    name: metadata.name,
    desired: sizeOf(pool),
    ready,
    // During a roll the API does not say how many machines are new.
    upToDate: silent || isRolling(pool) ? undefined : ready,
    autoscale: spec.autoScaling && { min: spec.autoScaling.min, max: spec.autoScaling.max },
    version: versionIn(spec.release.image) ?? status?.version,
    image: spec.release.image,
    ...(silent && health.state === "ready"
      ? { state: "waiting", reason: "its machines are not all up to date" }
      : health),
  };
}

function reportOf(live: Live<WireCluster>): ClusterReport {
  const { object } = live;
  const pools = (live.pools ?? []).map((pool) => poolReport(object, pool));
  const [latest] = object.status?.version?.history ?? [];
  const own = healthOf(object, clusterReadiness(live, {}));
  const behind = pools.find(({ state }) => state === "failed") ?? pools.find(({ state }) => state === "waiting");
  const ofPools: Health | undefined = live.pools
    ? behind && { state: behind.state, reason: `pool "${behind.name}": ${behind.reason}` }
    : { state: "unchecked", reason: "the server does not show the NodePools" };
  return {
    name: object.metadata.name,
    uid: object.metadata.uid,
    phase: latest?.state ?? "",
    version: latest?.version ?? versionIn(object.spec.release.image) ?? "",
    endpoint: endpointOf(object) || undefined,
    stack: stackName(ownerOf(object)),
    ...(own.state === "ready" ? (ofPools ?? own) : own),
    pools,
  };
}

export const open: OpenReader = async (session, { connection, namespace = DEFAULT_NAMESPACE }) => {
  const http = await connectToManagementCluster("hypershift", session, connection);
  return {
    place: `${http.endpoint.baseUrl} (namespace ${namespace})`,
    async read({ name, machines }) {
      if (machines) session.warn("HyperShift's API does not list a NodePool's machines.");
      const all = await listHostedClusters(session, connection, namespace);
      return all.filter(({ object }) => object.metadata.name === (name ?? object.metadata.name)).map(reportOf);
    },
  };
};
