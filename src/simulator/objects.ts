export const clusterGroup = "cluster.x-k8s.io";
/** The version in which objects are stored, whichever is served. */
export const clusterApi = `${clusterGroup}/v1beta1`;
export const infrastructureApi = "infrastructure.cluster.x-k8s.io/v1beta1";
export const openStackServerApi = "infrastructure.cluster.x-k8s.io/v1alpha1";
export const pausedAnnotation = "cluster.x-k8s.io/paused";
export const clusterFinalizer = "cluster.cluster.x-k8s.io";
export const regionLabel = "pcd-kaapi.pf9.io/region";
export const clusterLabel = "cluster.x-k8s.io/cluster-name";
export const minSizeAnnotation = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
export const maxSizeAnnotation = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";

export type Fields = Record<string, unknown>;

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: Fields[];
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

export interface Variable {
  name: string;
  value: unknown;
}

export interface Strategy {
  type?: string;
  rollingUpdate?: { maxSurge?: number | string; maxUnavailable?: number | string; deletePolicy?: string };
  remediation?: Fields;
}

export interface Pool {
  name: string;
  class: string;
  replicas?: number;
  failureDomain?: string;
  metadata?: Pick<Metadata, "labels" | "annotations">;
  strategy?: Strategy;
  rollout?: { after?: string };
  minReadySeconds?: number;
  nodeDrainTimeout?: string;
  nodeVolumeDetachTimeout?: string;
  nodeDeletionTimeout?: string;
  machineHealthCheck?: { enable?: boolean; nodeStartupTimeout?: string; maxUnhealthy?: number | string };
  readinessGates?: Fields[];
  taints?: { key: string }[];
  variables?: { overrides?: Variable[] };
}

export interface Topology {
  version: string;
  class?: string;
  classNamespace?: string;
  variables?: Variable[];
  workers?: { machineDeployments?: Pool[] };
}

export interface Condition {
  type: string;
  status: "True" | "False" | "Unknown";
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export interface ClusterStatus {
  phase?: string;
  observedGeneration?: number;
  infrastructureReady?: boolean;
  controlPlaneReady?: boolean;
  failureMessage?: string;
  failureDomains?: Fields;
  conditions: Condition[];
  v1beta2?: { conditions: Condition[]; controlPlane?: Fields; workers?: Fields };
}

export interface Cluster extends KubeObject {
  spec: { topology: Topology; controlPlaneEndpoint?: { host: string; port: number }; [field: string]: unknown };
  status?: ClusterStatus;
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isEmpty(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}

export function poolsOf(cluster: Cluster): Pool[] {
  return cluster.spec.topology.workers?.machineDeployments ?? [];
}

/** A variable's value for the cluster, or for one pool: an override replaces the whole value. */
export function valueOf(cluster: Cluster, name: string, pool?: Pool): unknown {
  const variables = [...(pool?.variables?.overrides ?? []), ...(cluster.spec.topology.variables ?? [])];
  return variables.find((variable) => variable.name === name)?.value;
}

export function fieldsOf(cluster: Cluster, name: string, pool?: Pool): Fields {
  const value = valueOf(cluster, name, pool);
  return isFields(value) ? value : {};
}

export function isByoh(cluster: Cluster): boolean {
  return fieldsOf(cluster, "infrastructure").type === "byoh";
}

/** Kubernetes keeps whole seconds, so two events can carry the same time. */
export function timestamp(time = Date.now()): string {
  return new Date(time).toISOString().replace(/\.\d+/, "");
}

/** JSON with keys sorted, as the API server writes it. Equal values give equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_, inner: unknown) =>
    isFields(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}

/** Whether two values are the same as JSON, where a key that is undefined is absent. */
export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  return isFields(a) && isFields(b) && Object.keys({ ...a, ...b }).every((key) => isSame(a[key], b[key]));
}
