import type { CommonSpec, Named, NotBoth, PoolStatus } from "../core/common";

interface Metadata {
  /** Default: none. Fixed. */
  nodeLabels?: Record<string, string>;
  /** For the Cluster API Machines. Default: none. Fixed. */
  machineLabels?: Record<string, string>;
  /** Likewise. */
  machineAnnotations?: Record<string, string>;
}

interface NicoMachines {
  /** The OS release, by name. NVKE does not check it until a machine boots. */
  release: string;
  /** Give this or `vpcPrefixIDs`. A change reaches only new nodes. */
  subnetIDs?: string[];
  vpcPrefixIDs?: string[];
  /** Default: none. Fixed in a pool; in the control plane a change reaches only new nodes. */
  sshKeyGroupIDs?: string[];
}

interface NicoWorkers extends NicoMachines {
  instanceTypeID: string;
  infinibandPartitionID?: string;
  nvLinkLogicalPartitionID?: string;
  diskSelectionStrategy?: "smallest" | "largest";
}

interface ByInterface {
  primaryNetworkInterface?: string[];
  gpuNetworkInterface?: string[];
}

/** All of it is fixed. */
interface LaunchLayerMachines {
  instanceType: string;
  /** At most one of this and `vmProfile`. */
  hostOSProfile?: string;
  vmProfile?: string;
  fulfillmentStrategy?: "BEST_EFFORT" | "ALL_OR_NOTHING" | "WAIT_FOR_RESOURCE";
  /** Names from the cluster's `launchLayer.securityGroups`. */
  securityGroupRefs?: ByInterface;
  /** IDs of existing groups. */
  securityGroups?: ByInterface;
}

export interface ControlPlaneConfig extends Metadata {
  /** More than 1 needs `controlPlaneVIP`. Lowering it deletes machines, and stops at 3. */
  desiredCount: number;
  /** 0 or 1 extra machine while machines are replaced. A control plane of one needs 1 for that. */
  maxSurge?: number;
  /** Keeps the running nodes when `desiredCount` is lowered. Default: false. */
  autoScaleDownDisabled?: boolean;
  /**
   * Keeps nodes that are not on the first of `instanceTypePreference`. Default: false, but true on clusters that are
   * older than this field. Setting it to false may replace machines.
   */
  nodeRebalanceDisabled?: boolean;
  /** Keeps nodes that are stuck in provisioning. Default: false. */
  provisioningMonitorDisabled?: boolean;
  /** Default: "16Gi". A change reaches only new nodes. */
  systemReservedMemory?: string;
  /** Default: the server's. A change upgrades the agent on the running nodes. */
  nodeAgentConfig?: { version?: string };
  /**
   * A new `release` replaces the machines if `enableCPNodeRecycling` is on. Another first instance type may replace
   * them even if it is off.
   */
  nico?: NicoMachines & { instanceTypePreference: string[] };
  launchLayer?: LaunchLayerMachines;
}

export interface Pool extends Metadata {
  /** Takes over a matching pool that someone else added. Keep it: NVKE cannot change a pool's annotations. Default: false. */
  adopt?: boolean;
  /** Nodes are named `<cluster>-<nodeNamePrefix>-NNNN`. Fixed. */
  nodeNamePrefix: string;
  /** Raising it adds machines. Lowering it removes no running node. */
  desiredNodeCount: number;
  /** Default: the control plane's when the pool is added, and never raised. A change reaches only new nodes. */
  kubernetesVersion?: string;
  /** Fixed. */
  nodeTaints?: { key: string; value?: string; effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute" }[];
  /** Default: none. Changes no machine. */
  description?: string;
  /** Default: "16Gi". A change reaches only new nodes. */
  systemReservedMemory?: string;
  /** Default: "2Gi". A change reaches only new nodes. */
  kubeReservedMemory?: string;
  /** How many nodes NVKE recycles at once. Default: 0. Above 0, a change for new nodes may replace the running ones. */
  recycleBudget?: number;
  /** How many extra nodes it may add meanwhile. Default: 0. */
  maxSurge?: number;
  /** NVKE adds no nodes to the pool, so `up` waits for none. Default: false. */
  autoProvisionDisabled?: boolean;
  /** NVKE recycles no nodes. Default: false. */
  autoModeDisabled?: boolean;
  /** Keeps nodes that are stuck in provisioning. Default: false. */
  provisioningMonitorDisabled?: boolean;
  /** The instance type, partitions and SSH keys are fixed. The rest reaches only new nodes. */
  nico?: NicoWorkers;
  launchLayer?: LaunchLayerMachines;
}

export interface ClusterInputs extends CommonSpec {
  /** Such as "1.33.4". It goes up by at most one minor version at a time, and needs `controlPlaneVIP` to. */
  controlPlaneKubernetesVersion: string;
  /** It can be turned on later, but never off. */
  etcdEncrypted: boolean;
  /** The API server's virtual IPv4 address. Without one, the control plane stays one node at one version. Fixed. */
  controlPlaneVIP?: string;
  /** Lets NVKE replace control-plane machines for a new version or release. Default: false, and they stay as they are. */
  enableCPNodeRecycling?: boolean;
  /** Default: pods in 192.168.0.0/16, services in 10.96.0.0/12. `podCIDR` may list several, with commas. Fixed. */
  network?: { podCIDR?: string; serviceCIDR?: string };
  /** Give this or `launchLayer`, and the same one in the control plane and in each pool. Fixed. */
  nico?: { orgID: string; siteID: string; vpcID: string };
  launchLayer?: {
    siteID: string;
    /** An existing VPC. Or give `orgID`, in which one is created. */
    vpcID?: string;
    orgID?: string;
    vpcType?: "BARE_METAL" | "VIRTUALIZED";
    owner?: { userID?: string; username?: string };
    securityGroups?: { name: string; type: "BARE_METAL" | "VIRTUALIZED"; networkType?: "primary" | "secondary" }[];
  };
  controlPlaneConfig: ControlPlaneConfig;
  /** Worker pools by name. Removing one deletes its machines, once those that are added or grow are ready. Default: none. */
  nodePools?: Record<string, Pool>;
}

type OneNetwork = NotBoth<"subnetIDs", "vpcPrefixIDs", "subnetIDs or vpcPrefixIDs, not both">;
type OneProfile = NotBoth<"hostOSProfile", "vmProfile", "hostOSProfile or vmProfile, not both">;
interface ExclusiveInside {
  nico?: OneNetwork;
  launchLayer?: OneProfile;
}
type OneProvider = NotBoth<"nico", "launchLayer", "nico or launchLayer, not both"> & ExclusiveInside;
type DeclaredControlPlane = ControlPlaneConfig & OneProvider;
type DeclaredPool = Pool & OneProvider;

/** The inputs with their exclusive fields. It is no union itself, so that a program's own type can extend it. */
export interface DeclaredCluster extends ClusterInputs {
  launchLayer?: ClusterInputs["launchLayer"] & NotBoth<"vpcID", "orgID", "vpcID or orgID, not both">;
  controlPlaneConfig: DeclaredControlPlane;
  nodePools?: Record<string, DeclaredPool>;
}

export type ClusterSpec = Named<ClusterInputs>;

export interface NodeCounts extends Required<PoolStatus> {
  /** The nodes that exist, ready or not. It stays above `desired` after the count is lowered. */
  running: number;
}

export const DEFAULT_NETWORK = { podCIDR: "192.168.0.0/16", serviceCIDR: "10.96.0.0/12" };
