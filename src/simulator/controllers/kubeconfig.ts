import { stringify } from "yaml";
import { clusterLabel, type Cluster, type KubeObject } from "../objects";

export const workloadToken = ({ metadata }: Cluster): string => `simulated-${metadata.uid}`;

/** `origin` is the simulator's. The cluster's own endpoint may be a real host. */
export function kubeconfigSecret(cluster: Cluster, origin: string): KubeObject {
  const { name, namespace } = cluster.metadata;
  const user = `${name}-admin`;
  const context = `${user}@${name}`;
  const kubeconfig = stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server: `${origin}/workloads/${namespace}/${name}` } }],
    users: [{ name: user, user: { token: workloadToken(cluster) } }],
    contexts: [{ name: context, context: { cluster: name, user } }],
    "current-context": context,
  });
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: `${name}-kubeconfig`, labels: { [clusterLabel]: name } },
    type: "cluster.x-k8s.io/secret",
    data: { value: Buffer.from(kubeconfig).toString("base64") },
  };
}
