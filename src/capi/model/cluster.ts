import { machinePoolName } from "../../core/plan/pool-names";
import { entriesOf, type Fields } from "../../core/values";
import type { Condition, KubeObject } from "../../kube/object";
import type { Autoscale, PoolOptions, RollingUpdate } from "../spec";
import type { ClusterClass } from "./cluster-class";
import type { Machine } from "./machine";

// A cluster in no API version: `Topology` is what a program declares, and `Cluster` is what the server has.

export interface Pool extends PoolOptions {
  class?: string;
  replicas?: number;
  autoscale?: Autoscale;
  /** Each stands in for the cluster's variable of that name, whole. */
  variables?: Fields;
}

/** A pool as the server keeps it: node labels are among its labels, and capacity among its annotations. */
export interface StoredPool extends Omit<Pool, "nodeLabels" | "adopt"> {
  /** Its strategy replaces a machine only when someone deletes it. No input sets this. */
  onDelete?: boolean;
}

export interface LivePool extends StoredPool {
  /** A MachinePool's is "machinePools/NAME". */
  name: string;
  /** Only a MachinePool has several. */
  failureDomains?: string[];
}

export interface TopologySettings {
  /** Without a "v". Empty for a cluster that was made without a class. */
  version: string;
  class?: string;
  classNamespace?: string;
  clusterNetwork?: Fields;
}

/** During a preview any value in it may be unknown. */
export interface Topology extends TopologySettings {
  name: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  paused?: boolean;
  variables: Fields;
  /** There may be further variables, whose names are not known yet. */
  variablesUnknown?: boolean;
  /** Variables that only a create sends. */
  fixedVariables?: Fields;
  /** Variables that are lists of flags, which we share with the platform. */
  flags?: Record<string, string[] | undefined>;
  controlPlane?: Pool;
  pools?: Record<string, Pool>;
  machinePools?: Record<string, Pool>;
}

/** A count that the server leaves out is 0. */
export interface MachineCounts {
  desired: number;
  /** Those that are being deleted count too. */
  existing: number;
  upToDate: number;
  available: number;
}

export interface ClusterStatus {
  phase: string;
  observedGeneration?: number;
  /** Its API has taken requests. That needs no ready Node, as `controlPlaneUp` may. */
  apiAnswers?: boolean;
  controlPlaneUp: boolean;
  failure?: string;
  failureDomains: string[];
  /** The ones that say whether the cluster works: each should be true. */
  conditions: Condition[];
  topologyReconciled?: Condition;
  /** What Cluster API adds from 1.9 on. A platform may hide it. */
  totals?: {
    /** Over all pools, other writers' too. */
    workers?: MachineCounts;
    controlPlane?: MachineCounts;
    /** It lists the control plane's versions. That is the one sign of Cluster API 1.14 or later. */
    hasVersions?: boolean;
    /** A hosted control plane has replicas too. */
    hasControlPlaneMachines?: boolean;
    /** The server's words on a lifecycle hook that holds up the cluster's deletion. */
    deletionHook?: string;
    rollingOut?: Condition;
    /** The server's words on why workers are not ready. */
    machinesTrouble?: string;
  };
}

export interface Cluster extends KubeObject {
  apiVersion: string;
  topology: TopologySettings & { variables: Fields; controlPlane?: StoredPool; pools: LivePool[] };
  /** The path of the field that pauses it and its pools, if that is set. An annotation can also pause it. */
  pausedBy?: string;
  /** The host and port of its Kubernetes API. */
  server?: string;
  /** The object that runs its control plane. */
  controlPlaneObject?: { group: string; version?: string; kind: string; name: string };
  /** The name of the object that stands for its infrastructure. */
  infrastructureName?: string;
  status: ClusterStatus;
  /** The pool fields that, once set, stand in for the class's whole strategy. */
  strategyFields: (keyof StoredPool)[];
  /** What a patch is made against. Only `api` looks inside. */
  wire?: Fields;
}

export interface Strategy extends RollingUpdate {
  onDelete?: boolean;
}

/** A pool's MachineDeployment or MachinePool. */
export interface Deployment extends KubeObject {
  pool: string;
  counts: MachineCounts;
  /** Its counts describe its present spec. */
  observed: boolean;
  version?: string;
  /** It changes when a rollout starts. */
  revision?: string;
  strategy?: Strategy;
  /** "own" is by its annotation. "cluster" is by its status, which says so until its controller has seen the pause end. */
  pause?: "own" | "cluster";
  /** The server's words on why machines are not ready, or do not go. */
  trouble?: string;
}

/** The provider's object that runs a cluster's control plane. */
export interface ControlPlane {
  /** Its status describes its present spec. */
  observed: boolean;
  /** The lowest that any of its instances runs. */
  version?: string;
  /** The one in its spec, which lags behind the cluster's while an upgrade is held. */
  targetVersion?: string;
  /** A hosted control plane has none. */
  counts?: MachineCounts;
  /** Only KubeadmControlPlane says so. */
  externalEtcd?: boolean;
  paused?: boolean;
}

/** One generation of a pool's machines. */
export interface MachineSet extends KubeObject {
  pool: string;
}

/** A cluster, with the MachineDeployments and MachinePools of that name that we can see: perhaps none. */
export interface Live {
  cluster: Cluster;
  deployments: Deployment[];
  /** The login may not list MachinePools. */
  hidesMachinePools?: boolean;
  /** The cluster's id, which depends on how it was reached. */
  id?: string;
  /** Why the MachineDeployments could not be read, if that is a fault and not a lack of rights. */
  fault?: string;
  /** The rest is read only for a plan that needs it. */
  class?: ClusterClass;
  /** The class that the plan moves the cluster to. */
  nextClass?: ClusterClass;
  /** What an edit of the class itself makes of `class`. */
  editedClass?: ClusterClass;
  controlPlane?: ControlPlane;
  machineSets?: MachineSet[];
  machines?: Machine[];
  /** A runtime extension offers to update machines in place. */
  updatesInPlace?: boolean;
  readAt?: number;
}

export const CLUSTER_NAME_LABEL = "cluster.x-k8s.io/cluster-name";
export const POOL_NAME_LABEL = "topology.cluster.x-k8s.io/deployment-name";
export const MACHINE_POOL_LABEL = "topology.cluster.x-k8s.io/pool-name";

export const poolOf = (cluster: Cluster, name: string): LivePool | undefined =>
  cluster.topology.pools.find((pool) => pool.name === name);

export const poolNames = (cluster: Cluster): string[] => cluster.topology.pools.map(({ name }) => name);

/** The declared pools of both kinds, by the names that lines give them. A map that is not known yet has none. */
export const declaredPools = ({
  pools,
  machinePools,
}: Pick<Topology, "pools" | "machinePools">): Record<string, Pool> =>
  Object.fromEntries([
    ...entriesOf(pools),
    ...entriesOf(machinePools).map(([name, pool]) => [machinePoolName(name), pool] as const),
  ]);
