import * as pulumi from "@pulumi/pulumi";
import * as pcd from "pulumi-pcdk";

const config = new pulumi.Config();
const image = config.get("image") ?? "ub22-k8s-133";

const fleet = new pcd.Fleet("prod", {
  defaults: {
    version: "1.33.2",
    deploymentUnit: { name: "pcd", domain: "example.com", region: "r1" },
    network: { networkID: "3f0c8e0a-6f0b-4c59-9d53-0a6f3c1b7e21", subnetID: "b1d7a4c2-58e3-4f6a-8c1d-92e5f7a03b64" },
    workerNode: { flavor: "m1.medium", imageName: image },
    pools: { general: { replicas: 2 } },
  },
  waves: [
    // `pulumi config set canaryImage …` tries an image on this wave alone.
    { name: "canary", defaults: { workerNode: { imageName: config.get("canaryImage") ?? image } } },
    { name: "rest", maxParallel: 5 },
  ],
  clusters: {
    edge: { wave: "canary" },
    shop: { wave: "rest", pools: { general: { replicas: 3 } } },
    // Logs in with PCD_EU_USERNAME, PCD_EU_PASSWORD and so on.
    "shop-eu": {
      wave: "rest",
      connection: "eu",
      deploymentUnit: { region: "eu1" },
      network: { networkID: "7a1e55c4-0d2b-4f7e-b3a9-5c8d6e2f1a90", subnetID: "c94b2f60-13ad-4e85-9f72-8b0e4d6a3c17" },
    },
  },
});

export const endpoints = Object.fromEntries(
  Object.entries(fleet.clusters).map(([name, { endpoint }]) => [name, endpoint]),
);
