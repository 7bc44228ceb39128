import type { CommonSpec, ForceDestroy, Named } from "../../core/common";
import type { Autoscale, PoolOptions } from "../spec";

// The types that users see. They stay apart from the schemas, so that a program's compiler never has to load zod's.

/** What `pcdk class types` prints for a ClusterClass. */
export interface ClassTypes {
  class: string;
  poolClass: string;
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

export interface ClusterNetwork {
  pods?: { cidrBlocks: string[] };
  services?: { cidrBlocks: string[] };
  serviceDomain?: string;
  apiServerPort?: number;
}

export interface ClusterOf<P, C extends ClassTypes = AnyClass> extends CommonSpec, ForceDestroy {
  /** On the management cluster. For another namespace the cluster is created there, then deleted here. */
  namespace: string;
  /** The ClusterClass. A change replaces the machines whose templates the new class renders differently. */
  class: C["class"];
  /** Default: the cluster's namespace. Needs Cluster API 1.10. A change is one of `class`. */
  classNamespace?: string;
  /** The Kubernetes version, such as `"1.34.1"`. Raising it upgrades the control plane, and then each pool. */
  version: string;
  /** Default: the size that the control plane's provider chooses. A change adds or deletes its machines. */
  controlPlane?: { replicas?: number };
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
}

export type Pool<C extends ClassTypes = AnyClass> = PoolOptions &
  PoolTemplate<C> & { replicas?: number; autoscale?: Autoscale };

export type ClusterSpec = Named<ClusterOf<Pool>>;

export type NodePoolSpec = Named<Pool & Omit<CommonSpec, "adopt"> & { cluster: string }>;
