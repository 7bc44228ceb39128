import * as pulumi from "@pulumi/pulumi";
import * as capi from "pulumi-pcdk/capi";

// KUBECONFIG, or the setting capi:kubeconfig, leads to the management cluster.
const config = new pulumi.Config();

const fleet = new capi.Fleet("prod", {
  defaults: {
    namespace: config.get("namespace") ?? "default",
    class: "quick-start",
    classNamespace: config.get("classNamespace"),
    // `pulumi config set version 1.34.1` upgrades edge, lets it soak, and then upgrades the others in turn.
    version: config.get("version") ?? "1.33.2",
    controlPlane: { replicas: 1 },
    pools: { general: { class: "default-worker", replicas: 1, nodeDrainTimeout: "10m" } },
  },
  waves: [
    { name: "canary", soak: config.get("soak") ?? "15m" },
    { name: "rest", maxParallel: 1 },
  ],
  clusters: {
    edge: { wave: "canary" },
    search: { wave: "rest" },
    shop: { wave: "rest", pools: { general: { replicas: 2 } } },
  },
});

export const versions = Object.fromEntries(
  Object.entries(fleet.clusters).map(([name, { liveVersion }]) => [name, liveVersion]),
);
export const edgeKubeconfig = capi.getKubeconfig(fleet.clusters.edge);
