import * as pulumi from "@pulumi/pulumi";
import * as magnum from "pulumi-pcdk/magnum";

const config = new pulumi.Config();

const cluster = new magnum.Cluster("dev", {
  // `openstack coe cluster template list` shows what your cloud offers. Another template upgrades the cluster.
  clusterTemplate: config.get("template") ?? "k8s-1.33",
  nodeCount: config.getNumber("nodeCount") ?? 2,
  nodeGroups: { large: { flavorId: "m1.large", nodeCount: 1 } },
});

export const { endpoint, status, liveVersion, poolStatus } = cluster;
export const kubeconfig = magnum.getKubeconfig(cluster);
