import type { KubeClient } from "../rig/client";
import { CLUSTER_LABEL, ZONE } from "./kubelet";

export const TEAM = "node.cluster.x-k8s.io/team";

/** One workload, with its budgets and volumes. */
export interface App {
  name: string;
  kind: "Deployment" | "StatefulSet" | "Pod" | "Job" | "DaemonSet";
  replicas: number;
  millicores?: number;
  /** Merged into its pods' spec. */
  spec?: object;
  budgets?: object[];
  /** For a StatefulSet: each pod's volume is in the zone of a Node, or on that Node. */
  volume?: "zone" | "local";
  /** The value of Cluster API's drain label. With `byRule`, a MachineDrainRule says the same. */
  drain?: "skip" | "wait-completed";
  byRule?: boolean;
  /** One of its pods is not ready. */
  ailing?: boolean;
}

export const required = (terms: unknown) => ({ requiredDuringSchedulingIgnoredDuringExecution: terms });
export const termsFor = (key: string, value: string, operator = "In") => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key, operator, values: [value] }] }],
});

const STORAGE = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
const CLAIM = { ...STORAGE, resources: { requests: { storage: "1Gi" } } };

/** The cluster's name is also that of its namespace and of its scheduler. Returns each local volume's Node, by claim. */
export async function deploy(client: KubeClient, cluster: string, app: App, nodes: any[]) {
  const { name, kind, replicas, millicores = 100, budgets = [], volume } = app;
  const post = (api: string, plural: string, body: object) =>
    client.call("POST", `/${api}/namespaces/${cluster}/${plural}`, body);
  const selector = { matchLabels: { app: name } };
  const labels = { app: name, ...(!app.byRule && { "cluster.x-k8s.io/drain": app.drain }) };
  const containers = [{ name, image: name, resources: { requests: { cpu: `${millicores}m`, memory: "64Mi" } } }];
  const spec = { schedulerName: cluster, containers, ...app.spec };
  const template = (more = {}) => ({ metadata: { labels }, spec: { ...spec, ...more } });

  const local = new Map<string, string>();
  for (let ordinal = 0; volume && ordinal < replicas; ordinal++) {
    const [claim, node] = [`data-${name}-${ordinal}`, nodes[ordinal % nodes.length].metadata];
    const key = volume === "local" ? "kubernetes.io/hostname" : ZONE;
    await client.call("POST", "/api/v1/persistentvolumes", {
      metadata: { name: `${cluster}-${claim}`, labels: { [CLUSTER_LABEL]: cluster } },
      spec: {
        ...STORAGE,
        capacity: { storage: "1Gi" },
        claimRef: { namespace: cluster, name: claim },
        nodeAffinity: { required: termsFor(key, node.labels[key]) },
        ...(volume === "local" ? { local: { path: "/data" } } : { csi: { driver: "disk", volumeHandle: claim } }),
      },
    });
    const bound = { ...CLAIM, volumeName: `${cluster}-${claim}` };
    await post("api/v1", "persistentvolumeclaims", { metadata: { name: claim }, spec: bound });
    if (volume === "local") local.set(claim, node.name);
  }

  const metadata = { name };
  const claims = volume ? [{ metadata: { name: "data" }, spec: CLAIM }] : undefined;
  if (kind === "Pod") {
    for (let ordinal = 0; ordinal < replicas; ordinal++)
      await post("api/v1", "pods", { metadata: { name: `${name}-${ordinal}`, labels }, spec });
  } else if (kind === "Job") {
    const job = { parallelism: replicas, backoffLimit: 99, template: template({ restartPolicy: "Never" }) };
    await post("apis/batch/v1", "jobs", { metadata, spec: job });
  } else {
    const own = {
      Deployment: { replicas, template: template() },
      StatefulSet: { replicas, template: template(), podManagementPolicy: "Parallel", volumeClaimTemplates: claims },
      DaemonSet: { template: template({ nodeSelector: { [CLUSTER_LABEL]: cluster } }) },
    }[kind];
    await post("apis/apps/v1", `${kind.toLowerCase()}s`, { metadata, spec: { selector, ...own } });
  }
  for (const [index, budget] of budgets.entries()) {
    const named = { name: `keep-${name}${index || ""}`, labels: { app: name } };
    await post("apis/policy/v1", "poddisruptionbudgets", { metadata: named, spec: { selector, ...budget } });
  }
  return local;
}
