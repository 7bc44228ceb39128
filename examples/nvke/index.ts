import * as pulumi from "@pulumi/pulumi";
import * as nvke from "pulumi-pcdk/nvke";

const machines = { release: "ubuntu-24.04-amd64", vpcPrefixIDs: ["7c1e52a4-90d3-4b6f-8e27-5a3f0d9c41b8"] };

const cluster = new nvke.Cluster("training", {
  controlPlaneKubernetesVersion: "1.33.4",
  etcdEncrypted: true,
  controlPlaneVIP: "10.0.0.10",
  enableCPNodeRecycling: true,
  nico: {
    orgID: "acme",
    siteID: "e52b7d10-3c8a-4f91-b6d4-08a9c7f3e215",
    vpcID: "19f4a6c3-d7e2-4058-9b3a-c6e81d20f574",
  },
  controlPlaneConfig: {
    desiredCount: 3,
    maxSurge: 1,
    nico: { ...machines, instanceTypePreference: ["a83d0f67-41b5-4c2e-97f0-3e6b5d18ca92"] },
  },
  nodePools: {
    gpu: {
      nodeNamePrefix: "gpu",
      desiredNodeCount: new pulumi.Config().getNumber("nodes") ?? 2,
      nodeTaints: [{ key: "nvidia.com/gpu", effect: "NoSchedule" }],
      nico: { ...machines, instanceTypeID: "5b90c4e8-2f76-4a13-8dc5-71e0b3a9f64d" },
    },
  },
});

export const { uid, endpoint, liveVersion, controlPlaneStatus, poolStatus } = cluster;
