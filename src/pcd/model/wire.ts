import { z } from "zod";
import type { Kind } from "../../kube/collection";
import { conditionSchema, metadataSchema } from "../../kube/object";
import type { ClusterRef } from "../id";

// Every shape on the wire is here, for the day that v1beta1 is no longer served.

export const API_VERSION = "cluster.x-k8s.io/v1beta1";
export const CLUSTER_NAME_LABEL = "cluster.x-k8s.io/cluster-name";
export const POOL_NAME_LABEL = "topology.cluster.x-k8s.io/deployment-name";
export const AUTOSCALER_ANNOTATIONS = {
  min: "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size",
  max: "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size",
};
export const POOL_CLASSES = { openstack: "ost-md", byoh: "byoh-md" };
export const KEYED_LISTS = ["machineDeployments", "variables", "overrides"];

// What we patch keeps its unknown fields, so that a patch never drops one.
const variableSchema = z.looseObject({ name: z.string(), value: z.unknown() });

const poolSchema = z.looseObject({
  name: z.string(),
  class: z.string().optional(),
  replicas: z.number().optional(),
  failureDomain: z.string().optional(),
  metadata: z.looseObject({ annotations: z.record(z.string(), z.string()).optional() }).optional(),
  strategy: z.looseObject({ type: z.string().optional(), rollingUpdate: z.looseObject({}).optional() }).optional(),
  variables: z.looseObject({ overrides: z.array(variableSchema).optional() }).optional(),
});

const conditions = z.array(conditionSchema).optional();
const counts = <Key extends string>(...keys: Key[]): Record<Key, z.ZodOptional<z.ZodNumber>> =>
  Object.fromEntries(keys.map((key) => [key, z.number().optional()])) as Record<Key, z.ZodOptional<z.ZodNumber>>;

const clusterSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({
    controlPlaneEndpoint: z.object({ host: z.string(), port: z.number() }).partial().optional(),
    // A tenant may also hold clusters made without a class.
    topology: z
      .object({
        version: z.string(),
        workers: z.looseObject({ machineDeployments: z.array(poolSchema).optional() }).optional(),
        variables: z.array(variableSchema).optional(),
      })
      .default({ version: "" }),
  }),
  status: z
    .object({
      phase: z.string(),
      observedGeneration: z.number(),
      controlPlaneReady: z.boolean(),
      failureMessage: z.string(),
      failureDomains: z.record(z.string(), z.object({ controlPlane: z.boolean().optional() })),
      conditions,
      v1beta2: z.object({
        conditions,
        workers: z.object(counts("desiredReplicas", "replicas", "upToDateReplicas", "availableReplicas")).optional(),
      }),
    })
    .partial()
    .optional(),
});

const deploymentSchema = z.object({
  metadata: metadataSchema,
  spec: z.object(counts("replicas")),
  status: z
    .object({
      ...counts("observedGeneration", "replicas", "updatedReplicas", "availableReplicas"),
      conditions,
      v1beta2: z.object({ conditions }).optional(),
    })
    .optional(),
});

const hostSchema = z.object({ metadata: metadataSchema });

export type WireVariable = z.infer<typeof variableSchema>;
export type WirePool = z.infer<typeof poolSchema>;
export type WireCluster = z.infer<typeof clusterSchema>;
export type Deployment = z.infer<typeof deploymentSchema>;
export type Host = z.infer<typeof hostSchema>;

/** A cluster, with the MachineDeployments of that name that we can see: perhaps none. */
export interface Live {
  cluster: WireCluster;
  deployments: Deployment[];
  /** How the cluster was reached, for its id. */
  origin?: Pick<ClusterRef, "namespace" | "unit">;
}

export const CLUSTERS: Kind<WireCluster> = { apiVersion: API_VERSION, plural: "clusters", schema: clusterSchema };

export const DEPLOYMENTS: Kind<Deployment> = {
  apiVersion: API_VERSION,
  plural: "machinedeployments",
  schema: deploymentSchema,
  groupOf: ({ metadata }) => metadata.labels?.[CLUSTER_NAME_LABEL] ?? "",
};

export const HOSTS: Kind<Host> = {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1",
  plural: "byohosts",
  schema: hostSchema,
  groupOf: ({ metadata }) => (metadata.labels?.[CLUSTER_NAME_LABEL] ? "taken" : "free"),
};

export const poolsOf = (cluster: WireCluster): WirePool[] => cluster.spec.topology.workers?.machineDeployments ?? [];

export const poolOf = (cluster: WireCluster, name: string): WirePool | undefined =>
  poolsOf(cluster).find((pool) => pool.name === name);

export const valueIn = (variables: WireVariable[] | undefined, name: string): unknown =>
  variables?.find((variable) => variable.name === name)?.value ?? undefined;

export const variableOf = (cluster: WireCluster, name: string): unknown =>
  valueIn(cluster.spec.topology.variables, name);

/** The list with that variable set, or without it for `undefined`. The others keep their places. */
export function withVariable(variables: WireVariable[] = [], name: string, value: unknown): WireVariable[] {
  if (value === undefined) return variables.filter((variable) => variable.name !== name);
  if (!variables.some((variable) => variable.name === name)) return [...variables, { name, value }];
  return variables.map((variable) => (variable.name === name ? { ...variable, value } : variable));
}

export const infrastructureOf = (cluster: WireCluster): keyof typeof POOL_CLASSES =>
  (variableOf(cluster, "infrastructure") as { type?: string } | undefined)?.type === "byoh" ? "byoh" : "openstack";

export const versionOf = (cluster: WireCluster): string => cluster.spec.topology.version.replace(/^v/, "");

/** By pool name. Those of an earlier cluster of the same name are left out. */
export function deploymentsOf({ cluster, deployments }: Live): Map<string, Deployment> {
  const isForeign = ({ metadata }: Deployment): boolean =>
    metadata.ownerReferences?.some(({ kind, uid }) => kind === "Cluster" && uid !== cluster.metadata.uid) ?? false;
  // A pool that was removed and added again has two for a while; the one that is going counts only if it is alone.
  const ours = deployments
    .filter((deployment) => !isForeign(deployment))
    .sort((a, b) => Number(!a.metadata.deletionTimestamp) - Number(!b.metadata.deletionTimestamp));
  return new Map(ours.map((deployment) => [deployment.metadata.labels?.[POOL_NAME_LABEL] ?? "", deployment]));
}
