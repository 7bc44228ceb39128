import type { CommonSpec, Named } from "../core/common";

export type Labels = Record<string, string | number | boolean>;

export interface Size {
  /**
   * Default: it starts at 1 (or `minNodeCount`), and is then left to the autoscaler. A change adds or deletes
   * machines.
   */
  nodeCount?: number;
  /**
   * The servers, by UUID, to delete when `nodeCount` is lowered. Default: Magnum chooses. By itself it changes no
   * machine.
   */
  nodesToRemove?: string[];
}

/** Magnum can change only a node group's size and bounds. For the rest, give the group a new name. */
export interface NodeGroup extends Size {
  /** Default: 0. Raising it above the group's size adds machines. */
  minNodeCount?: number;
  /** Default: none. Lowering it below the group's size deletes machines. */
  maxNodeCount?: number;
  /** A flavor's name or id. Default: the cluster's. Cannot change. */
  flavorId?: string;
  /** An image's name or id. Default: the template's. Cannot change. */
  imageId?: string;
  /** In GB. Default: the driver's. Cannot change. */
  dockerVolumeSize?: number;
  /** Default: "worker". Cannot change. */
  role?: string;
  /**
   * Default: the cluster's. Cannot change, except `kube_tag`, which holds the group back from upgrades until it is
   * removed or set to the template's. That replaces the group's machines.
   */
  labels?: Labels;
  /** Adds `labels` to the cluster's. Default: they replace them. Cannot change. */
  mergeLabels?: boolean;
}

/** `nodeCount` and `nodesToRemove` are those of the group "default-worker". */
export interface Cluster extends CommonSpec, Size {
  /** A template's name or UUID. It decides the Kubernetes version. A change upgrades, which replaces every machine. */
  clusterTemplate: string;
  /** How many machines of a group an upgrade takes at a time. Default: 1. By itself it changes no machine. */
  maxBatchSize?: number;
  /** Further groups of workers, by name. Default: none. Adding one adds machines, and removing one deletes them. */
  nodeGroups?: Record<string, NodeGroup>;
  /** Default: 1. More need `masterLbEnabled`. A change replaces the cluster. */
  masterCount?: number;
  /** The workers' flavor, by name or id. Default: the template's. A change replaces the cluster. */
  flavorId?: string;
  /** Default: the template's. A change replaces the cluster. */
  masterFlavorId?: string;
  /** The name of an SSH key pair. Default: the template's. A change replaces the cluster. */
  keypair?: string;
  /** In GB. Default: the template's. A change replaces the cluster. */
  dockerVolumeSize?: number;
  /** A network's name or id. Default: the template's, or a new one. A change replaces the cluster. */
  fixedNetwork?: string;
  /** A subnet's name or id. Default: the template's, or a new one. A change replaces the cluster. */
  fixedSubnet?: string;
  /** Default: the template's. A change replaces the cluster. */
  floatingIpEnabled?: boolean;
  /** Default: the template's. A change replaces the cluster. */
  masterLbEnabled?: boolean;
  /** An etcd discovery service. Default: Magnum's. A change replaces the cluster. */
  discoveryUrl?: string;
  /** Magnum's own limit for the creation, in minutes. Default: 60. A later change does nothing. */
  createTimeout?: number;
  /**
   * Magnum's options, not Kubernetes labels. Default: the template's. A change replaces the cluster, except that
   * `kube_tag` may follow an upgrade.
   */
  labels?: Labels;
  /** Adds `labels` to the template's. Default: they replace them. A change replaces the cluster. */
  mergeLabels?: boolean;
}

export interface GroupSpec extends NodeGroup {
  /** Never an input: the `kube_tag` of a group that an upgrade of its cluster left behind. */
  laggingAt?: string;
}

export type ClusterSpec = Named<Cluster> & { nodeGroups?: Record<string, GroupSpec> };

export const MASTERS = "default-master";
export const WORKERS = "default-worker";

export const CLUSTER_FIXED = [
  "masterCount",
  "flavorId",
  "masterFlavorId",
  "keypair",
  "dockerVolumeSize",
  "fixedNetwork",
  "fixedSubnet",
  "floatingIpEnabled",
  "masterLbEnabled",
  "discoveryUrl",
] as const;
export const GROUP_FIXED = ["flavorId", "imageId", "dockerVolumeSize", "role"] as const;
export const BOUNDS = ["minNodeCount", "maxNodeCount"] as const;
