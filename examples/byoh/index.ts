import * as pcd from "pulumi-pcdk";

// Each machine takes one host that is registered with the tenant. The preview warns if too few are free.
const metal = new pcd.ByohCluster("metal", {
  version: "1.33.2",
  deploymentUnit: { name: "pcd", domain: "example.com", region: "r1" },
  pools: { hosts: { replicas: 3 } },
});

export const { endpoint, poolStatus } = metal.cluster;
