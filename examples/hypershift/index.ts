import * as pulumi from "@pulumi/pulumi";
import * as hypershift from "pulumi-pcdk/hypershift";

const config = new pulumi.Config();
const release = { image: `quay.io/openshift-release-dev/ocp-release:${config.get("version") ?? "4.19.3"}-multi` };

// KUBECONFIG leads to the management cluster, where the namespace holds the Secret "pull-secret".
const cluster = new hypershift.HostedCluster("dev", {
  namespace: config.get("namespace") ?? "clusters",
  release,
  pullSecret: { name: "pull-secret" },
  platform: { type: "KubeVirt", kubevirt: { baseDomainPassthrough: true } },
});

// The pool depends on the cluster, so a new release reaches the control plane first.
const workers = new hypershift.NodePool("workers", {
  cluster,
  release,
  replicas: config.getNumber("replicas") ?? 2,
  platform: { type: "KubeVirt", kubevirt: { compute: { cores: 4, memory: "16Gi" } } },
});

export const { endpoint } = cluster;
export const { poolStatus } = workers;
export const kubeconfig = hypershift.getKubeconfig(cluster);
export const consolePassword = hypershift.getKubeadminPassword(cluster);
