import * as pulumi from "@pulumi/pulumi";
import * as pcd from "pulumi-pcdk";

const cluster = new pcd.Cluster("dev", {
  version: "1.33.2",
  // The installation at https://pcd-r1.example.com
  deploymentUnit: { name: "pcd", domain: "example.com", region: "r1" },
  network: { networkID: "3f0c8e0a-6f0b-4c59-9d53-0a6f3c1b7e21", subnetID: "b1d7a4c2-58e3-4f6a-8c1d-92e5f7a03b64" },
  workerNode: { flavor: "m1.medium", imageName: "ub22-k8s-133" },
  pools: { general: { replicas: new pulumi.Config().getNumber("replicas") ?? 2 } },
});

export const { endpoint, phase, poolStatus } = cluster;
