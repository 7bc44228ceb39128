import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ApiServer, startApiServer } from "../rig/apiserver";
import { startDaemon } from "../rig/processes";
import { startRig } from "../rig/start";
import { toolFolder } from "../support/tools";
import { CLUSTER_LABEL, startKubelets } from "./kubelet";

export const MOST_CLUSTERS = 130;
export const clusterName = (index: number) => `c${index}`;

const CONTROLLERS = [
  ...["deployment", "replicaset", "statefulset", "daemonset", "job", "disruption", "garbage-collector", "namespace"],
  ...["serviceaccount", "node-lifecycle", "taint-eviction", "persistentvolume-binder"],
  ...["persistentvolumeclaim-protection", "persistentvolume-protection"],
];

function profileOf(cluster: string) {
  const nodeSelectorTerms = [{ matchExpressions: [{ key: CLUSTER_LABEL, operator: "In", values: [cluster] }] }];
  const addedAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  return { schedulerName: cluster, pluginConfig: [{ name: "NodeAffinity", args: { addedAffinity } }] };
}

function startControlPlane({ kubeconfig, folder }: ApiServer) {
  const config = join(folder, "scheduler.json");
  writeFileSync(
    config,
    JSON.stringify({
      apiVersion: "kubescheduler.config.k8s.io/v1",
      kind: "KubeSchedulerConfiguration",
      clientConnection: { kubeconfig, qps: 1000, burst: 2000 },
      leaderElection: { leaderElect: false },
      podMaxBackoffSeconds: 2,
      profiles: Array.from({ length: MOST_CLUSTERS }, (_, index) => profileOf(clusterName(index))),
    }),
  );
  const manager = {
    kubeconfig,
    controllers: CONTROLLERS.map((name) => `${name}-controller`).join(),
    "leader-elect": false,
    "secure-port": 0,
    "kube-api-qps": 1000,
    "kube-api-burst": 2000,
    // No kubelet renews a lease.
    "node-monitor-grace-period": "24h",
  };
  return [
    startDaemon(join(toolFolder("kube"), "kube-controller-manager"), manager, folder),
    startDaemon(join(toolFolder("kube"), "kube-scheduler"), { config, "secure-port": 0 }, folder),
  ];
}

/**
 * Cluster API 1.14, whose clusters' Nodes join a second API server that has a controller manager and a scheduler. One
 * such control plane serves all the clusters, since each would take half a gigabyte.
 */
export async function startWorkloadRig() {
  // This API is deprecated, and 1.37 removes it.
  const api = await startApiServer({ "runtime-config": "networking.k8s.io/v1beta1=true" });
  const [daemons, kubelets] = [startControlPlane(api), startKubelets(api)];
  async function stopWorkloads() {
    kubelets.close();
    for (const part of [...daemons, api]) await part.stop();
  }
  const rig = await startRig("1.14", kubelets).catch(async (error) => {
    await stopWorkloads();
    throw error;
  });
  const { url, caFile, token } = api;
  return { address: { ...rig.address, workloads: { url, caFile, token } }, stop: () => rig.stop().then(stopWorkloads) };
}
