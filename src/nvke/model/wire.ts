import { z } from "zod";
import type { Requester } from "../../core/backend";

/** Go writes an empty list or map as `null`. */
const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z
    .array(item)
    .nullable()
    .transform((items) => items ?? []);
const machineAnnotations = z.record(z.string(), z.string()).nullish();

const condition = z.object({
  status: z.string(),
  lastTransitionTime: z.string().optional(),
  message: z.string().optional(),
});
const lifecycle = { provisioning: condition, provisioned: condition, deleting: condition };

export const wireCluster = z.looseObject({
  id: z.string(),
  name: z.string(),
  createdAt: z.string().nullish(),
  controlPlaneKubernetesVersion: z.string(),
  controlPlaneVIP: z.string().optional(),
  etcdEncrypted: z.boolean(),
  enableCPNodeRecycling: z.boolean().optional(),
  controlPlaneConfig: z
    .looseObject({
      configurationId: z.string().optional(),
      desiredCount: z.number().optional(),
      maxSurge: z.number().optional(),
      autoScaleDownDisabled: z.boolean().optional(),
      machineAnnotations,
    })
    .optional(),
  nodeAgentUpgrade: z.object({ errorMessage: z.string().optional() }).optional(),
  conditions: z.object({
    ...lifecycle,
    controlPlaneUpgrading: condition.optional(),
    cpNodesRecycling: condition.optional(),
    updateFailed: condition.optional(),
    updateInProgress: z.object({ type: z.string(), message: z.string().optional() }).optional(),
  }),
});

export const wirePool = z.looseObject({
  id: z.string(),
  clusterID: z.string(),
  name: z.string(),
  nodeNamePrefix: z.string(),
  kubernetesVersion: z.string(),
  desiredNodeCount: z.number(),
  autoProvisionDisabled: z.boolean().optional(),
  controlPlane: z.boolean().optional(),
  currentNodeSetID: z.string().nullish(),
  machineAnnotations,
  conditions: z.object(lifecycle),
});

const wireNode = z.object({
  name: z.string(),
  ip: z.string().optional(),
  nico: z.object({ instanceTypeID: z.string().optional() }).optional(),
  nodePoolID: z.string(),
  nodeSetID: z.string(),
  controlPlane: z.boolean(),
  controlPlaneRollout: z.object({ desiredConfigurationID: z.string().optional() }).optional(),
  conditions: z.object({
    kubernetesReady: condition,
    deleting: condition,
    pending: condition.optional(),
    provisioning: condition.optional(),
  }),
});

export const wireControlPlane = z.object({
  status: z.object({
    kubernetesVersion: z.string(),
    rollout: z.object({ upToDateNodeCount: z.number(), managedNodeCount: z.number() }).optional(),
  }),
});

export const clusterList = z.object({ clusters: listOf(wireCluster) });
export const poolList = z.object({ nodePools: listOf(wirePool) });
export const releaseList = z.object({ releases: listOf(z.object({ name: z.string() })) });
export const nodeList = z.object({ nodes: listOf(wireNode) });

export type Condition = z.infer<typeof condition>;
export type WireCluster = z.infer<typeof wireCluster>;
export type WirePool = z.infer<typeof wirePool>;
export type WireNode = z.infer<typeof wireNode>;
export type ControlPlaneStatus = z.infer<typeof wireControlPlane>["status"];

export interface Live {
  cluster: WireCluster;
  /** Absent in the answer to a create. */
  controlPlane?: ControlPlaneStatus;
  pools: WirePool[];
  nodes: WireNode[];
  /** Why only the cluster itself could be read. Its pools and nodes are then missing here. */
  unread?: string;
  /** The resource that is reading it. */
  requester?: Requester;
}

export const isTrue = (condition: Condition | undefined): boolean => condition?.status === "True";

export const isDeleting = ({ conditions }: WireCluster | WirePool | WireNode): boolean => isTrue(conditions.deleting);

/** A pool that is being deleted counts as gone. */
export const poolNamed = ({ pools }: Pick<Live, "pools">, name: string): WirePool | undefined =>
  pools.find((pool) => pool.name === name && !isDeleting(pool));
