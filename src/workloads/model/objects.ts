// What the preflight keeps of a workload cluster's objects: no environment, command, annotation or image.

export type Labels = Record<string, string>;

/** By the resource's name, in cores, bytes or pieces. A pod also takes one of `pods`. */
export type Resources = Record<string, number>;

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

/** All of these must hold. */
export type Selector = Requirement[];

/** In a Node's selector, the key that stands for its name. No label can have it. */
export const NODE_NAME = ".name";
export const HOSTNAME = "kubernetes.io/hostname";

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Toleration extends Partial<Taint> {
  operator?: string;
  tolerationSeconds?: number;
}

export interface Node {
  name: string;
  labels: Labels;
  taints: Taint[];
  /** Absent until its kubelet has reported. */
  allocatable?: Resources;
  /** It runs on a host from an inventory, which may come back under the same name and with the same disks. */
  reusable: boolean;
  /** What Cluster API has written on it. */
  cluster?: string;
  clusterNamespace?: string;
  owner?: string;
}

export interface Pod {
  namespace: string;
  name: string;
  labels: Labels;
  /** Absent until it is scheduled. */
  node?: string;
  /** Its controller, or the Deployment behind that. "Node" for a static pod, and "Pod" if it has none. */
  kind: string;
  /** Such as "Deployment shop/web". */
  workload: string;
  ready: boolean;
  /** It is still `Pending` or already terminating, so no budget protects it. */
  ignoresBudgets: boolean;
  terminating: boolean;
  /** When it should have been gone, if finalizers hold it. */
  overdueSince?: number;
  /** Its containers are not restarted after they succeed. */
  completes: boolean;
  priority: number;
  requests: Resources;
  nodeSelector: Selector;
  /** One of these must hold. */
  nodeAffinity?: Selector[];
  tolerations: Toleration[];
  /** Its anti-affinity allows one pod of its kind on a Node. */
  onePerNode: boolean;
  /** Where it fits also depends on other pods in a way that only a scheduler works out. */
  dependsOnPods: boolean;
  /** As "namespace/name". */
  claims: string[];
  /** Those of its ephemeral volumes, which are meant to go with it. */
  scratchClaims: string[];
  /** It can write to a `hostPath` of its own that is not the system's. */
  writesToNode: boolean;
}

export interface Budget {
  namespace: string;
  name: string;
  /** Without one it covers no pod. */
  selector?: Selector;
  minAvailable?: number | string;
  maxUnavailable?: number | string;
  evictsUnhealthy: boolean;
  /** An operator owns it, and may lift it for a drain. */
  managed: boolean;
  /** Absent if its controller has not seen its spec. */
  counts?: BudgetCounts;
}

export interface BudgetCounts {
  expected: number;
  desired: number;
  healthy: number;
}

/** A PersistentVolume that is bound. */
export interface Volume {
  claim: string;
  /** One of these must hold for a Node that mounts it. */
  nodeAffinity?: Selector[];
  hostPath: boolean;
}

export interface Workloads {
  nodes: Node[];
  /** Those that have not ended. */
  pods: Pod[];
  budgets: Budget[];
  volumes: Volume[];
  /** By the cluster's clock. */
  readAt: number;
}

/** Each Node has its own, which neither move nor count as lost. */
export const isPerNode = ({ kind }: Pod): boolean => kind === "DaemonSet" || kind === "Node";
