import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { type ApiServer, startApiServer } from "./apiserver";
import type { KubeClient } from "./client";
import { labels, pathOf } from "./names";

/** In the words of the kubelet and of containerd. */
const NO_NETWORK = {
  status: "False",
  reason: "KubeletNotReady",
  message:
    "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady " +
    "message:Network plugin returns error: cni plugin not initialized",
};

// Ready alone is not enough for a machine to count as available in the v1beta2 status.
export const conditionsOf = (hasNetwork: boolean) =>
  [
    { type: "Ready", ...(hasNetwork ? { status: "True" } : NO_NETWORK) },
    ...["MemoryPressure", "DiskPressure", "PIDPressure"].map((type) => ({ type, status: "False" })),
    // Up to 1.10, `minReadySeconds` counts from this time.
  ].map((each) => ({ ...each, lastTransitionTime: new Date().toISOString() }));

/** What runs inside one cluster, as Cluster API's controllers see it through the cluster's kubeconfig. */
export interface WorkloadCluster {
  /** The data of the Secrets that the controllers expect, by what follows the cluster's name. */
  secrets: Record<string, { type: string; data: Record<string, string> }>;
  join(node: string, providerID: string, machine: any, hasNetwork?: boolean, flavor?: string): Promise<void>;
  /** For a Node that joined without a network. */
  connect(node: string): Promise<void>;
  leave(node: string): Promise<void>;
  stop(): Promise<void>;
}

const base64 = (file: string) => readFileSync(file, "base64");

function registerNode(
  client: KubeClient,
  name: string,
  spec: object,
  { labels = {}, kubeletVersion = "", hasNetwork = true } = {},
) {
  const conditions = conditionsOf(hasNetwork);
  const node = { metadata: { name, labels }, spec, status: { conditions, nodeInfo: { kubeletVersion } } };
  return client.call("POST", pathOf("nodes"), node, [409]);
}

const connectNode = (client: KubeClient, name: string) =>
  client.call("PATCH", `${pathOf("nodes", { name })}/status`, { status: { conditions: conditionsOf(true) } }, [404]);

/** A cluster with a hosted control plane needs only Nodes, so the management cluster's API server holds them. */
export const onManagementCluster = ({ kubeconfig }: ApiServer, client: KubeClient): WorkloadCluster => ({
  secrets: { kubeconfig: { type: "cluster.x-k8s.io/secret", data: { value: base64(kubeconfig) } } },
  join: (node, providerID, machine, hasNetwork) =>
    registerNode(client, node, { providerID }, { kubeletVersion: machine?.spec.version, hasNetwork }),
  connect: (node) => connectNode(client, node),
  leave: (node) => client.call("DELETE", pathOf("nodes", { name: node }), undefined, [404]),
  stop: async () => {},
});

const CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane";
const STATIC_PODS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
const SYSTEM = "/api/v1/namespaces/kube-system";

/** What `kubeadm init` and `kubeadm join` leave, as far as KubeadmControlPlane reads it. */
async function runKubeadm(client: KubeClient, node: string, kubernetesVersion: string): Promise<void> {
  const configuration = { apiVersion: "kubeadm.k8s.io/v1beta4", kind: "ClusterConfiguration", kubernetesVersion };
  const data = { ClusterConfiguration: stringify(configuration) };
  await client.call("POST", `${SYSTEM}/configmaps`, { metadata: { name: "kubeadm-config" }, data }, [409]);
  await client.call("POST", `${SYSTEM}/serviceaccounts`, { metadata: { name: "default" } }, [409]);
  for (const component of STATIC_PODS) {
    const metadata = {
      name: `${component}-${node}`,
      labels: { component, tier: "control-plane" },
      annotations: { "kubernetes.io/config.mirror": node },
    };
    const spec = { nodeName: node, containers: [{ name: component, image: component }] };
    await client.call("POST", `${SYSTEM}/pods`, { metadata, spec }, [409]);
    const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
    await client.call("PATCH", `${SYSTEM}/pods/${metadata.name}/status`, { status });
  }
}

/** KubeadmControlPlane takes every control plane Node that it sees for its own, so its cluster gets an API server. */
export async function startKubeadmCluster(): Promise<WorkloadCluster> {
  const { client, kubeconfig, caFile, clientCertificate, stop } = await startApiServer();
  // The controller would take over a Secret of Cluster API's own type, and point it at the cluster's endpoint.
  const opaque = (data: Record<string, string>) => ({ type: "Opaque", data });
  return {
    secrets: {
      kubeconfig: opaque({ value: base64(kubeconfig) }),
      // For the external etcd that the class declares. The controller would dial the members of a stacked one.
      etcd: opaque({ "tls.crt": base64(caFile) }),
      "apiserver-etcd-client": opaque({
        "tls.crt": base64(clientCertificate.certFile),
        "tls.key": base64(clientCertificate.keyFile),
      }),
    },
    async join(node, providerID, { metadata, spec: { version: kubeletVersion } }, hasNetwork) {
      if (!(labels.controlPlane in metadata.labels))
        return registerNode(client, node, { providerID }, { kubeletVersion, hasNetwork });
      // The pods come first, since the controller would look for them again only after 20 seconds.
      await runKubeadm(client, node, kubeletVersion);
      const spec = { providerID, taints: [{ key: CONTROL_PLANE_ROLE, effect: "NoSchedule" }] };
      await registerNode(client, node, spec, { labels: { [CONTROL_PLANE_ROLE]: "" }, kubeletVersion, hasNetwork });
    },
    connect: (node) => connectNode(client, node),
    // Cluster API deletes the Node, unless the whole cluster goes.
    leave: async () => {},
    stop,
  };
}
