import type { Kind } from "../backends";
import type { Importer } from "../core/import/importer";
import type { Path } from "../core/values";
import type { Examine } from "./doctor/report";
import type { Inspector } from "./drift/finding";
import type { OpenMachines } from "./machine/open";
import type { ClusterApiServer } from "./review/cluster-api";
import type { OpenReader } from "./status/report";

// All that the commands need to know of each backend. No column is optional, so a new kind does not compile until each
// command has its answer. A command loads only the modules that it uses.

/** The types of the kinds that are neither a cluster nor a pool. Nothing on a server goes with them. */
export const AUXILIARY_TYPES = {
  "magnum:Kubeconfig": "magnum/access:Kubeconfig",
  "pcdk:Wait": "pcdk:Wait",
} satisfies Partial<Record<Kind, string>>;

/** The kinds of clusters and pools. */
export type ManagedKind = Exclude<Kind, keyof typeof AUXILIARY_TYPES>;

type BackendOf<K> = K extends `${infer Name}:${string}` ? Name : never;
export type BackendName = BackendOf<ManagedKind>;

type Lazy<T> = () => Promise<T>;

interface ClusterKind {
  noun: "cluster";
  drift: Lazy<Inspector>;
  /** The input that holds its labels. `null` if it can have none. */
  labelsAt: Path | null;
  /** What a roll without a `pool` replaces. */
  rollCovers: "control plane" | "all pools";
}

interface PoolKind {
  noun: "pool";
  drift: Lazy<Inspector>;
  /** What its input `cluster` holds. A pool that is given an id is part of the cluster's object, and has no uid. */
  clusterBy: "id" | "name";
}

interface BackendRow<Name extends BackendName> {
  hasNamespaces: boolean;
  status: Lazy<{ open: OpenReader }>;
  import: Lazy<{ importer: Importer }>;
  doctor: Lazy<{ examine: Examine }> | null;
  /** For the review to ask what a delete does to workloads. */
  workloads: Lazy<{ server: ClusterApiServer }> | null;
  machine: Lazy<{ open: OpenMachines }> | null;
  kinds: Record<Extract<ManagedKind, `${Name}:${string}`>, ClusterKind | PoolKind>;
}

const inspectors = (): Promise<typeof import("./drift/inspectors.js")> => import("./drift/inspectors.js");

/** The first is the default of `--backend`. */
export const BACKENDS: { [Name in BackendName]: BackendRow<Name> } = {
  pcd: {
    hasNamespaces: true,
    status: () => import("./status/pcd.js"),
    import: () => import("../pcd/import.js"),
    doctor: () => import("./doctor/pcd.js"),
    workloads: () => import("./review/pcd.js"),
    machine: () => import("./machine/pcd.js"),
    kinds: {
      "pcd:Cluster": {
        noun: "cluster",
        drift: async () => (await inspectors()).pcd.cluster,
        labelsAt: ["labels"],
        rollCovers: "all pools",
      },
      "pcd:NodePool": { noun: "pool", drift: async () => (await inspectors()).pcd.nodePool, clusterBy: "id" },
    },
  },
  capi: {
    hasNamespaces: true,
    status: () => import("./status/capi.js"),
    import: () => import("../capi/plain/import.js"),
    doctor: () => import("./doctor/capi.js"),
    workloads: () => import("./review/capi.js"),
    machine: () => import("./machine/capi.js"),
    kinds: {
      "capi:Cluster": {
        noun: "cluster",
        drift: async () => (await inspectors()).capi.cluster,
        labelsAt: ["labels"],
        rollCovers: "control plane",
      },
      "capi:NodePool": { noun: "pool", drift: async () => (await inspectors()).capi.nodePool, clusterBy: "id" },
    },
  },
  magnum: {
    hasNamespaces: false,
    status: () => import("./status/magnum.js"),
    import: () => import("../magnum/import.js"),
    doctor: () => import("./doctor/magnum.js"),
    workloads: null,
    machine: null,
    kinds: {
      "magnum:Cluster": {
        noun: "cluster",
        drift: async () => (await inspectors()).magnumCluster,
        labelsAt: ["labels"],
        rollCovers: "all pools",
      },
    },
  },
  hypershift: {
    hasNamespaces: true,
    status: () => import("./status/hypershift.js"),
    import: () => import("../hypershift/import.js"),
    doctor: () => import("./doctor/hypershift.js"),
    workloads: null,
    machine: null,
    kinds: {
      "hypershift:HostedCluster": {
        noun: "cluster",
        drift: async () => (await inspectors()).hyperShift("cluster"),
        labelsAt: ["metadata", "labels"],
        rollCovers: "all pools",
      },
      "hypershift:NodePool": {
        noun: "pool",
        drift: async () => (await inspectors()).hyperShift("pool"),
        clusterBy: "name",
      },
    },
  },
  nvke: {
    hasNamespaces: false,
    status: () => import("./status/nvke.js"),
    import: () => import("../nvke/import.js"),
    doctor: null,
    workloads: null,
    machine: null,
    kinds: {
      "nvke:Cluster": {
        noun: "cluster",
        drift: async () => (await inspectors()).nvkeCluster,
        labelsAt: null,
        rollCovers: "control plane",
      },
    },
  },
};

export const BACKEND_NAMES = Object.keys(BACKENDS) as BackendName[];

export const KINDS = Object.fromEntries(
  Object.values(BACKENDS).flatMap(({ kinds }) => Object.entries(kinds)),
) as Record<ManagedKind, ClusterKind | PoolKind>;

export const backendOf = (kind: ManagedKind): BackendName => kind.split(":")[0] as BackendName;
