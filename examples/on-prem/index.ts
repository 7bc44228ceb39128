import * as pcd from "pulumi-pcdk";

// If a private CA signed the installation's certificate, set PCD_CA_FILE.
const cluster = new pcd.Cluster("lab", {
  version: "1.33.2",
  deploymentUnit: { name: "pcd", domain: "example.com", region: "r1", type: "onprem", vip: "192.0.2.10" },
  network: { networkID: "3f0c8e0a-6f0b-4c59-9d53-0a6f3c1b7e21", subnetID: "b1d7a4c2-58e3-4f6a-8c1d-92e5f7a03b64" },
  workerNode: { flavor: "m1.medium", imageName: "ub22-k8s-133" },
  enableSSH: true,
  allowedAddressPairs: ["192.0.2.0/24"],
  pools: { general: { replicas: 2, failureDomain: "host-cluster1" } },
  timeouts: { create: "90m" },
});

export const { endpoint, poolStatus } = cluster;
