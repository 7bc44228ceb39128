import { messageOf } from "../../core/errors";
import type { PoolStatus } from "../../core/common";
import { valueAt } from "../../core/values";
import { controlPlaneCounts, isReady, poolCounts, runningVersion } from "../../nvke/model/counts";
import { ownerIn } from "../../nvke/model/ownership";
import { endpointOf } from "../../nvke/model/observe";
import { clusterReadiness } from "../../nvke/model/readiness";
import { isDeleting, isTrue, type Live, type WireCluster, type WireNode } from "../../nvke/model/wire";
import { Api } from "../../nvke/server/api";
import {
  type ClusterReport,
  type MachineReport,
  type OpenReader,
  type PoolReport,
  stackName,
  type Health,
  healthFrom,
} from "./report";

const countsOf = ({ desired, ready, upToDate }: PoolStatus): PoolStatus => ({ desired, ready, upToDate });

/** `updateFailed` stays set after a failure, so it counts only while something is missing. */
const healthOf = (live: Live, pools: string[]): Health =>
  healthFrom(
    clusterReadiness(live, { waitFor: "workers", pools, earlierFailure: live.cluster.conditions.updateFailed }),
    isDeleting(live.cluster),
  );

function machineReport(node: WireNode, { pools }: Live): MachineReport {
  const { deleting, pending, provisioning, kubernetesReady } = node.conditions;
  const pool = node.controlPlane ? undefined : pools.find(({ id }) => id === node.nodePoolID);
  const stages = { deleting, pending, provisioning };
  const [stage, condition] = Object.entries(stages).find(([, each]) => isTrue(each)) ?? [
    isReady(node) ? "running" : "not ready",
    kubernetesReady,
  ];
  return {
    name: node.name,
    pool: pool?.name,
    controlPlane: node.controlPlane || undefined,
    state: pool && (node.nodeSetID === pool.currentNodeSetID ? "new" : "old"),
    stage,
    cause: stage === "running" ? undefined : condition?.message || undefined,
  };
}

function reportOf(live: Live): ClusterReport {
  const { cluster, unread } = live;
  const { provisioned, provisioning } = cluster.conditions;
  const names = live.pools.filter((pool) => !isDeleting(pool)).map(({ name }) => name);
  const pools = live.pools.map((pool): PoolReport => {
    const release = valueAt(pool, ["nico", "release"]);
    return {
      name: pool.name,
      ...countsOf(poolCounts(live, pool)),
      version: pool.kubernetesVersion,
      image: typeof release === "string" ? release : undefined,
      ...(isDeleting(pool) ? { state: "deleting" } : healthOf(live, [pool.name])),
    };
  });
  const phases = {
    Deleting: isDeleting(cluster),
    Provisioned: isTrue(provisioned),
    Provisioning: isTrue(provisioning),
  };
  return {
    name: cluster.name,
    uid: cluster.id,
    phase: Object.entries(phases).find(([, holds]) => holds)?.[0] ?? "Failed",
    version: runningVersion(live),
    endpoint: endpointOf(live) || undefined,
    stack: stackName(ownerIn(cluster.controlPlaneConfig)),
    ...(unread ? { state: "unchecked", reason: unread } : healthOf(live, names)),
    controlPlane: unread ? undefined : countsOf(controlPlaneCounts(live)),
    pools,
    machines: unread ? undefined : live.nodes.map((node) => machineReport(node, live)),
  };
}

export const open: OpenReader = (session, { connection }) => {
  const api = new Api(session, connection);
  const liveOf = (cluster: WireCluster): Promise<Live> =>
    api.withNodes(cluster).catch((error: unknown) => {
      return { cluster, pools: [], nodes: [], unread: `its pools and nodes cannot be read: ${messageOf(error)}` };
    });
  return Promise.resolve({
    place: api.place,
    async read({ name }) {
      const named = (await api.clusters()).filter((cluster) => cluster.name === (name ?? cluster.name));
      return (await Promise.all(named.map(liveOf))).map(reportOf);
    },
  });
};
