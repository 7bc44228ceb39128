import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { ApiServer } from "../rig/apiserver";
import { KubeClient } from "../rig/client";
import { labels, pathOf } from "../rig/names";
import { conditionsOf, type WorkloadCluster } from "../rig/workload-cluster";

export const CORES = { small: 2, medium: 4, large: 16 };
export const ZONE = "topology.kubernetes.io/zone";
/** The scheduler has a profile for each cluster, which keeps its pods on the Nodes that have this label. */
export const CLUSTER_LABEL = "example.com/cluster";
/** A pod that started at once would hide the moment at which none of its workload is ready. */
const START_UP_MS = 3000;

export const podPath = ({ metadata }: any) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;

/** Plays every Node's kubelet: it registers Nodes, starts the pods that they are given, and confirms their end. */
export function startKubelets(api: ApiServer): WorkloadCluster & { close(): void } {
  const client = new KubeClient(api);
  const [started, stopped] = [new Set<string>(), new Set<string>()];
  const remove = (pod: any) =>
    client.call(
      "DELETE",
      podPath(pod),
      { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } },
      [404, 409],
    );
  async function start(pod: any) {
    await sleep(START_UP_MS);
    const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
    if (pods.get(pod.metadata.uid) && !stopped.has(pod.metadata.uid))
      await client.request("PATCH", `${podPath(pod)}/status`, { status }, "application/strategic-merge-patch+json");
  }
  const pods = client.mirror("/api/v1/pods", () => {
    for (const [uid, pod] of pods) {
      const [done, work] = pod.metadata.deletionTimestamp ? [stopped, remove] : [started, start];
      if (!pod.spec.nodeName || done.has(uid)) continue;
      done.add(uid);
      work(pod).catch(() => done.delete(uid));
    }
  });

  return {
    secrets: {
      kubeconfig: { type: "cluster.x-k8s.io/secret", data: { value: readFileSync(api.kubeconfig, "base64") } },
    },
    join(name, providerID, { metadata, spec }, _hasNetwork, flavor) {
      const cluster = metadata.labels[labels.cluster];
      const cores = CORES[flavor as keyof typeof CORES];
      const capacity = { cpu: `${cores}`, memory: `${cores * 2}Gi`, pods: "110" };
      const node = {
        metadata: {
          name,
          labels: { "kubernetes.io/hostname": name, [ZONE]: spec.failureDomain, [CLUSTER_LABEL]: cluster },
          // Cluster API writes these a moment later.
          annotations: { [labels.cluster]: cluster, "cluster.x-k8s.io/cluster-namespace": metadata.namespace },
        },
        // As kubeadm's bootstrap provider has it, so that no pod comes before the pool's labels and taints.
        spec: { providerID, taints: [{ key: "node.cluster.x-k8s.io/uninitialized", effect: "NoSchedule" }] },
        status: { conditions: conditionsOf(true), capacity, allocatable: capacity },
      };
      return client.call("POST", pathOf("nodes"), node, [409]);
    },
    connect: async () => {},
    // The controller manager would collect these pods after a minute.
    async leave(name) {
      await client.call("DELETE", pathOf("nodes", { name }), undefined, [404]);
      for (const pod of [...pods.values()]) if (pod.spec.nodeName === name) await remove(pod);
    },
    stop: async () => {},
    close: () => client.close(),
  };
}
