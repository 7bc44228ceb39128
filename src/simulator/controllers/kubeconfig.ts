import { stringify } from "yaml";
import { clusterLabel, type Cluster, type KubeObject } from "../objects";

export function kubeconfigSecret(cluster: Cluster): KubeObject {
  const { name } = cluster.metadata;
  const user = `${name}-admin`;
  const context = `${user}@${name}`;
  const kubeconfig = stringify({
    apiVersion: "v1",
    kind: "Config",
    // The cluster's own endpoint may be a real host. A name under .invalid never resolves.
    clusters: [{ name, cluster: { server: `https://${name}.simulated.invalid:443` } }],
    users: [{ name: user, user: { token: "simulated" } }],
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
