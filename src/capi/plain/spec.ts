import type { CommonSpec, ForceDestroy, Named } from "../../core/common";
import type { Autoscale, Pause, PoolOptions } from "../spec";

// The types that users see. They stay apart from the schemas, so that a program's compiler never has to load zod's.

/** What `pcdk class types` prints for a ClusterClass. */
export interface ClassTypes {
  class: string;
  poolClass: string;
  machinePoolClass: string;
  variables: object;
}

export interface AnyClass extends ClassTypes {
  variables: Record<string, unknown>;
}

export interface PoolTemplate<C extends ClassTypes = AnyClass> {
  /** One of the ClusterClass's pool classes. A change replaces the machines if the two classes' templates differ. */
  class: C["poolClass"];
  /**
   * Each stands in for the cluster's variable of that name, whole. Default: none. A change replaces the machines if
   * the class's patches carry it into this pool's templates.
   */
  variables?: Partial<C["variables"]>;
}

type NodeTimeout = "nodeDrainTimeout" | "nodeVolumeDetachTimeout" | "nodeDeletionTimeout";

/** Its inputs mean what a pool's do. Only `replicas`, `variables` and `rolloutAfter` can move its machines. */
export interface ControlPlane<C extends ClassTypes = AnyClass> extends Pick<
  PoolOptions,
  "labels" | "annotations" | "taints" | NodeTimeout | "healthCheck" | "rolloutAfter"
> {
  /** Default: the size that its provider chooses. A change adds or deletes its machines. */
  replicas?: number;
  /**
   * Each stands in for the cluster's variable of that name, whole. Default: none. A change replaces the machines if
   * the class's patches carry it into the control plane's templates.
   */
  variables?: Partial<C["variables"]>;
}

export interface MachinePoolOptions<C extends ClassTypes = AnyClass>
  extends Pick<PoolOptions, "labels" | "annotations" | "adopt">, Pick<PoolTemplate<C>, "variables"> {
  /** One of the ClusterClass's MachinePool classes. Its provider decides whether a change replaces the machines. */
  class: C["machinePoolClass"];
}

export interface ClusterNetwork {
  pods?: { cidrBlocks: string[] };
  services?: { cidrBlocks: string[] };
  serviceDomain?: string;
  apiServerPort?: number;
}

export interface ClusterOf<P, M, C extends ClassTypes = AnyClass> extends CommonSpec, ForceDestroy, Pause {
  /** On the management cluster. For another namespace the cluster is created there, then deleted here. */
  namespace: string;
  /** The ClusterClass. A change replaces the machines whose templates the new class renders differently. */
  class: C["class"];
  /** Default: the cluster's namespace. Needs Cluster API 1.10. A change is one of `class`. */
  classNamespace?: string;
  /** The Kubernetes version, such as `"1.34.1"`. Raising it upgrades the control plane, and then each pool. */
  version: string;
  /** Default: as the class and its provider have it. */
  controlPlane?: ControlPlane<C>;
  /** Default: the provider's. A change needs a new name or `deleteBeforeReplace`, and replaces the cluster. */
  clusterNetwork?: ClusterNetwork;
  /** The class's variables, by name. Default: the class's. A change replaces the machines whose templates it reaches. */
  variables?: C["variables"];
  /** Labels of the cluster object. Default: none. Changes no machine, unless a patch of the class reads them. */
  labels?: Record<string, string>;
  /** Annotations of the cluster object. Default: none. Changes no machine, unless a patch of the class reads them. */
  annotations?: Record<string, string>;
  /** The worker pools, by name. Default: none. Removing one deletes its machines. */
  pools?: Record<string, P>;
  /** The pools that a cloud's scaling group runs, by name. Default: none. Removing one deletes its machines. */
  machinePools?: Record<string, M>;
}

export type Pool<C extends ClassTypes = AnyClass> = PoolOptions &
  PoolTemplate<C> & { replicas?: number; autoscale?: Autoscale };

export type MachinePool<C extends ClassTypes = AnyClass> = MachinePoolOptions<C> & Pick<Pool, "replicas" | "autoscale">;

export type ClusterSpec = Named<ClusterOf<Pool, MachinePool>>;

export type NodePoolSpec = Named<Pool & Omit<CommonSpec, "adopt"> & { cluster: string }>;
