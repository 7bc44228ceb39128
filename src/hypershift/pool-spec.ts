import type { Named, Refused } from "../core/common";
import type { AwsReference, AwsTag, LocalReference, ObjectSpec, Open, PlatformType } from "./spec";

export interface AwsMachines {
  instanceType: string;
  subnet: AwsReference;
  /** Default: the release's image. */
  ami?: string;
  /** Default: the operator's. */
  instanceProfile?: string;
  /** Default: the cluster's group for workers. */
  securityGroups?: AwsReference[];
  /** `size` is in GiB. Default: the operator's. */
  rootVolume?: Open<{ size: number; type: string; iops?: number; encrypted?: boolean }>;
  /** Default: none. Changes no machine. */
  resourceTags?: AwsTag[];
}

export interface PoolPlatform {
  /** The same as the cluster's. Immutable. */
  type: PlatformType;
  /** Required for AWS. */
  aws?: Open<AwsMachines>;
  /** Default: any free agent. */
  agent?: Open<{ agentLabelSelector?: Open<{ matchLabels?: Record<string, string> }> }>;
  kubevirt?: Open<{
    /** Default: 2 cores and "8Gi". */
    compute?: Open<{ cores?: number; memory?: string }>;
    /** Default: "32Gi" of the default storage class. */
    rootVolume?: Open<{ persistent?: Open<{ size?: string; storageClass?: string }> }>;
  }>;
}

export interface PoolManagement {
  /** Default: "InPlace" on Agent and None, otherwise "Replace". Immutable. */
  upgradeType?: "Replace" | "InPlace";
  /** Default: a rolling update with one machine above the size, and none unavailable. */
  replace?: {
    strategy?: "RollingUpdate" | "OnDelete";
    rollingUpdate?: { maxSurge?: number | string; maxUnavailable?: number | string };
  };
  /** Default: one machine at a time. */
  inPlace?: { maxUnavailable?: number | string };
  /** Whether unhealthy machines are replaced. Default: false. */
  autoRepair?: boolean;
}

export interface Bounds {
  min: number;
  max: number;
}

type SecondSize = Refused<"replicas or autoScaling, not both">;

interface Autoscaled {
  /** A change adds or deletes the machines outside the new bounds. `min` may be 0 only on AWS and Azure. */
  autoScaling: Bounds;
  replicas?: SecondSize;
}

interface Fixed {
  /** A fixed number of machines. A change adds or deletes machines. */
  replicas: number;
  autoScaling?: SecondSize;
}

export type PoolSize = Autoscaled | Fixed;

/** A change to an immutable input is refused, unless the pool gets a new name or sets `deleteBeforeReplace`. */
export interface PoolInputs extends ObjectSpec {
  /** No newer than the cluster's. A change rolls the pool. */
  release: { image: string };
  /** The machines. A change rolls the pool, or with "InPlace" upgrades reaches only new machines. */
  platform: Open<PoolPlatform>;
  /** How a roll goes. Default: see each field. Changes no machine, but leaving "OnDelete" rolls outdated ones. */
  management?: Open<PoolManagement>;
  /** Default: "amd64". Immutable. */
  arch?: "amd64" | "arm64" | "ppc64le" | "s390x";
  /** ConfigMaps with machine configuration. Default: none. A change rolls the pool. */
  config?: LocalReference[];
  /** ConfigMaps with tuning profiles. Default: none. A change may roll the pool. */
  tuningConfig?: LocalReference[];
  /** Default: none. A change reaches only new nodes. */
  nodeLabels?: Record<string, string>;
  /** Default: none. A change reaches only new nodes. */
  taints?: { key: string; value?: string; effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute" }[];
  /** Such as "10m". Default: no limit. Changes no machine. */
  nodeDrainTimeout?: string;
  /** Such as "10m". Default: no limit. Changes no machine. */
  nodeVolumeDetachTimeout?: string;
}

export type PoolSpec = Named<Open<PoolInputs>> & {
  cluster: string;
  /** Set when the program gave the HostedCluster itself, so that a replaced cluster gets its pools again. */
  clusterUid?: string;
  replicas?: number;
  autoScaling?: Bounds;
};
