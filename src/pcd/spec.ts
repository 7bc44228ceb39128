import type { Autoscale, Pause, PoolOptions } from "../capi/spec";
import type { CommonSpec, ForceDestroy, Named } from "../core/common";

export interface DeploymentUnit {
  /** The `pcd` of `pcd-r1.example.com`. */
  name: string;
  /** The `example.com` of `pcd-r1.example.com`. */
  domain: string;
  /** The `r1` of `pcd-r1.example.com`. */
  region: string;
  /** Default: the server's. It also selects the namespace, which otherwise follows the login's domain. */
  keystoneDomain?: string;
  /** Default: the server's. It also selects the namespace, which otherwise follows the login's project. */
  keystoneTenant?: string;
  /** Default: `"saas"`. */
  type?: "saas" | "onprem";
  /** An on-prem installation's virtual IP. Default: none. */
  vip?: string;
}

export interface Network {
  /** The OpenStack network's UUID. */
  networkID: string;
  /** The subnet's UUID. */
  subnetID: string;
}

export interface WorkerNode {
  /** An OpenStack flavor. Every pool needs one, its own or the cluster's. A change replaces the machines. */
  flavor?: string;
  /** An image for the cluster's version. Every pool needs one, its own or the cluster's. A change replaces the machines. */
  imageName?: string;
  /** Other fields are unpublished, and pass through. A change replaces the machines. */
  [field: string]: unknown;
}

/** OpenStack only. */
export interface PoolMachines {
  /** Overrides the cluster's `workerNode`, field by field. A change replaces the pool's machines. */
  workerNode?: WorkerNode;
  /** Stands in for the cluster's `rootVolume`, whole. A change replaces the pool's machines. */
  rootVolume?: Record<string, unknown>;
  /** Default: the cluster's. A change replaces the pool's machines. */
  network?: Network;
}

export interface ClusterOptions extends CommonSpec, ForceDestroy, Pause {
  /**
   * The Kubernetes version, such as `"1.33.2"`. It is never patched: upgrade in the PCD UI, then raise it to
   * match, which changes no machine.
   */
  version: string;
  /** Which PCD installation and region. A change needs a new name or `deleteBeforeReplace`, and replaces the cluster. */
  deploymentUnit: DeploymentUnit;
  /** Labels of the cluster object, beside the platform's. Default: none. Changes no machine. */
  labels?: Record<string, string>;
  /** Annotations of the cluster object. Default: none. Changes no machine. */
  annotations?: Record<string, string>;
  /** Such as `"--audit-log-maxage=7"`, beside the system's. Default: none. A change reconfigures the control plane. */
  apiServerFlags?: string[];
  /** Default: none. A change reconfigures the control plane. */
  controllerManagerFlags?: string[];
  /** Default: none. A change reconfigures the control plane. */
  schedulerFlags?: string[];
  /** Any other variable of the cluster's class, by name. Default: none. A change may replace every machine. */
  variables?: Record<string, unknown>;
}

/** OpenStack only. */
export interface ClusterMachines {
  /** Required. A change needs a new name or `deleteBeforeReplace`, and replaces the cluster. */
  network?: Network;
  /** The default for every pool. A change replaces the machines of each pool that does not override that field. */
  workerNode?: WorkerNode;
  /**
   * Boots from a Cinder volume; its fields are unpublished and pass through. Default: the flavor's disk. A change
   * replaces the machines of each pool without its own.
   */
  rootVolume?: Record<string, unknown>;
  /** Adds a security group rule for SSH. Default: off. A change may replace every machine. */
  enableSSH?: boolean;
  /** CIDRs for allowed address pairs. Default: none. A change may replace every machine. */
  allowedAddressPairs?: string[];
}

export interface ClusterOf<PoolType> extends ClusterOptions, ClusterMachines {
  /** Default: `{ type: "openstack" }`. A change needs a new name or `deleteBeforeReplace`, and replaces the cluster. */
  infrastructure?: { type: "openstack" | "byoh" };
  /**
   * Worker pools by name. Default: none. Adding one adds machines, and removing one deletes its machines; when one
   * `up` does both, the new pools are ready before the old ones go.
   */
  pools?: Record<string, PoolType>;
}

export type Pool = PoolOptions & PoolMachines & { replicas?: number; autoscale?: Autoscale };
export type ClusterSpec = Named<ClusterOf<Pool>>;
export type NodePoolSpec = Named<Pool & Omit<CommonSpec, "adopt"> & { cluster: string }>;

export const FLAG_LISTS = ["apiServerFlags", "controllerManagerFlags", "schedulerFlags"] as const;
/** The variables that make up a machine, which a pool may override. */
export const MACHINE_VARIABLES = ["workerNode", "rootVolume", "network"] as const;
/** The variables that have an input of their own and can change. */
export const TYPED_VARIABLES = ["workerNode", "rootVolume", "enableSSH", "allowedAddressPairs"] as const;
export const FIXED_VARIABLES = ["deploymentUnit", "infrastructure", "network"] as const;
export const PLATFORM_VARIABLES = ["kubeadmConfigFiles", "customSecurityGroupRules"];
export const SYSTEM_FLAG = /^--(advertise-address|authentication-config)(=|$)/;
export const PLATFORM_LABEL = /^(([\w.-]+\.)?(pf9\.io|cluster\.x-k8s\.io))\//;
/** The proxy turns this name into the whole collection, for DELETE too. */
export const COLLECTION_NAME = "all-clusters-in-pf9-tenant-namespace";

/** The platform labels every cluster with these too. */
export const ADDON_LABELS = ["cas-capi-version", "core-addons", "proxy-addons"];

export const isByoh = (spec: Pick<ClusterSpec, "infrastructure">): boolean => spec.infrastructure?.type === "byoh";

export const isMachineVariable = (name: string): boolean => MACHINE_VARIABLES.some((known) => known === name);

export const isTypedVariable = (name: string): boolean => TYPED_VARIABLES.some((known) => known === name);
