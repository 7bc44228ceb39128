import type { PoolStatus, Refused } from "../core/common";

// The types that users see. They stay apart from the schemas, so that a program's compiler never has to load zod's.

export interface Autoscale {
  /** The fewest machines, and the size of a new pool. */
  min: number;
  /** The most machines. */
  max: number;
  /** One machine's size, which the autoscaler needs to grow a pool from 0. Default: none. Changes no machine. */
  capacity?: {
    cpu?: number;
    /** Such as `"32Gi"`. */
    memory?: string;
    /** `type` is the resource's name. Default: `"nvidia.com/gpu"`. */
    gpu?: { count: number; type?: string };
  };
}

type SecondSize = Refused<"replicas or autoscale, not both">;

interface NoReplicas {
  replicas?: SecondSize;
}

interface NoAutoscale {
  autoscale?: SecondSize;
}

interface Autoscaled extends NoReplicas {
  /**
   * Leaves the size to the autoscaler, whose count is never drift. A pool that had `replicas` is brought inside
   * the bounds once. Later bounds move nothing until pods are pending or nodes are idle.
   */
  autoscale: Autoscale;
}

interface Fixed extends NoAutoscale {
  /** A fixed number of machines; 0 is allowed. A change adds or deletes machines, and replaces none. */
  replicas: number;
}

export type PoolSize = Autoscaled | Fixed;

/** For a pool that may take its size from defaults. */
export type OptionalSize = NoReplicas | NoAutoscale;

export interface RollingUpdate {
  /** Extra machines during a roll: a number, or a percentage such as `"25%"`. Default: 1. */
  maxSurge?: number | string;
  /** Machines that may be missing during a roll. Default: 0. It and `maxSurge` cannot both be 0. */
  maxUnavailable?: number | string;
}

export interface Taint {
  key: string;
  value?: string;
  effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

export interface HealthCheck {
  /** How long a new machine's Node may take to appear, such as `"15m"`. */
  nodeStartupTimeout?: string;
  /** Nothing is replaced while more machines than this are unhealthy: a number, or a percentage such as `"40%"`. */
  maxUnhealthy?: number | string;
  /** A Node that has one of these conditions for that long is unhealthy. */
  unhealthyConditions?: { type: string; status: "True" | "False" | "Unknown"; timeout: string }[];
}

export interface PoolOptions {
  /** The availability zone. Default: the platform's choice. A change replaces the machines. */
  failureDomain?: string;
  /** How fast machines are replaced. Default: as the class says, else one at a time. Changes no machine. */
  rollingUpdate?: RollingUpdate;
  /** Annotations of the pool and its Machines. Default: none. Changes no machine. */
  annotations?: Record<string, string>;
  /** Labels of the pool and its Machines. Default: none. Changes no machine. */
  labels?: Record<string, string>;
  /** Labels of the Nodes, such as `"node.cluster.x-k8s.io/team"`. Default: none. Changes no machine. */
  nodeLabels?: Record<string, string>;
  /** Taints of the Nodes, running ones too. Needs Cluster API 1.13. Default: none. Changes no machine. */
  taints?: Taint[];
  /** How long a drain may take before the machine goes anyway, such as `"10m"`. Default: for ever. Changes no machine. */
  nodeDrainTimeout?: string;
  /** The same for detaching volumes. Default: for ever. Changes no machine. */
  nodeVolumeDetachTimeout?: string;
  /** The same for deleting the Node object. Default: 10s. Changes no machine. */
  nodeDeletionTimeout?: string;
  /** How long a new machine must be ready before a roll goes on. Default: 0. Changes no machine. */
  minReadySeconds?: number;
  /** Which machines go first when the pool shrinks. Default: `"Random"`. Changes no machine. */
  deletePolicy?: "Random" | "Newest" | "Oldest";
  /** Replaces unhealthy machines, and stands in for the class's whole check. Default: the class's. */
  healthCheck?: HealthCheck;
  /**
   * Replaces the machines once, when this time has passed, unless they are from a later rollout. Such as
   * `"2027-01-10T02:00:00Z"`. Needs Cluster API 1.13. Default: none.
   */
  rolloutAfter?: string;
  /**
   * Takes over an existing pool of this name, which must match: `true`, or the cluster's uid if another stack has the
   * pool. Default: one is refused. Changes no machine.
   */
  adopt?: boolean | string;
}

export interface Pause {
  /**
   * `true` stops Cluster API's controllers for the cluster. A change of its machines is then refused, and so is its
   * delete. `false` ends any pause, also another writer's. Default: neither; removing `true` ends only the pause that
   * it made. The end of a pause may set off what was changed meanwhile.
   */
  paused?: boolean;
}

export interface ClusterCondition {
  type: string;
  status: string;
  reason?: string;
}

export interface ClusterInfo {
  /** What a `NodePool` and `getKubeconfig` take as their cluster. */
  id: string;
  name: string;
  namespace: string;
  uid: string;
  endpoint?: string;
  phase: string;
  liveVersion: string;
  failureDomains: string[];
  conditions: ClusterCondition[];
  labels: Record<string, string>;
  /** Every pool, whoever owns it. */
  poolStatus: Record<string, PoolStatus>;
}
