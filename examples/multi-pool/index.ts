import * as pcd from "pulumi-pcdk";

const shop = new pcd.OpenStackCluster("shop", {
  version: "1.33.2",
  deploymentUnit: { name: "pcd", domain: "example.com", region: "r1" },
  network: { networkID: "3f0c8e0a-6f0b-4c59-9d53-0a6f3c1b7e21", subnetID: "b1d7a4c2-58e3-4f6a-8c1d-92e5f7a03b64" },
  workerNode: { flavor: "m1.medium", imageName: "ub22-k8s-133" },
  poolDefaults: { rollingUpdate: { maxSurge: 2 } },
  pools: {
    // Makes the pools web-az1 and web-az2, of two machines each.
    web: { replicas: 2, spread: ["az1", "az2"] },
    burst: { autoscale: { min: 1, max: 10 }, workerNode: { flavor: "m1.large" }, rollingUpdate: { maxSurge: "25%" } },
  },
  apiServerFlags: ["--audit-log-maxage=7"],
});

// A pool that is a resource of its own. In another stack, pass the cluster's id instead.
const gpu = new pcd.NodePool("gpu", {
  cluster: shop,
  // The autoscaler grows a pool from 0 only if it knows the size of a machine.
  autoscale: { min: 0, max: 4, capacity: { cpu: 8, memory: "32Gi", gpu: { count: 1 } } },
  workerNode: { flavor: "g1.large" },
});

export const clusterId = shop.id;
export const { endpoint, poolStatus } = shop.cluster;
export const gpuStatus = gpu.poolStatus;
