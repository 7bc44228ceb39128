import { z } from "zod";
import { entriesOf } from "../../core/values";
import type { Kind } from "../../kube/collection";
import { isBookkeeping } from "../../kube/fields";
import { conditionOf, conditionSchema, metadataSchema } from "../../kube/object";
import { ownerOf } from "../../kube/owner";

export const PREFIX = "hypershift.openshift.io/";
export const API_VERSION = `${PREFIX}v1beta1`;

/** Where one of HyperShift's annotations is among an object's fields. */
export const annotationPath = (name: string): string[] => ["metadata", "annotations", PREFIX + name];

const release = z.looseObject({ image: z.string() });
const common = { release, platform: z.looseObject({ type: z.string() }), pausedUntil: z.string().optional() };
const conditions = z.array(conditionSchema).nullish();

const versionStatus = z.object({
  desired: z.object({ image: z.string(), version: z.string() }).partial().optional(),
  history: z.array(z.object({ image: z.string(), version: z.string(), state: z.string() }).partial()).nullish(),
  availableUpdates: z.array(z.object({ image: z.string(), version: z.string() }).partial()).nullish(),
});

const secretReference = z.object({ name: z.string().optional() }).optional();

// A spec is kept whole, because any field of it can be declared.

const clusterSchema = z.object({
  metadata: metadataSchema,
  spec: z.looseObject({
    ...common,
    infraID: z.string().optional(),
    clusterID: z.string().optional(),
    controlPlaneRelease: release.optional(),
  }),
  status: z
    .object({
      conditions,
      version: versionStatus.optional(),
      controlPlaneVersion: versionStatus.optional(),
      controlPlaneEndpoint: z.object({ host: z.string(), port: z.number() }).optional(),
      kubeconfig: secretReference,
      kubeadminPassword: secretReference,
      oauthCallbackURLTemplate: z.string().optional(),
      ignitionEndpoint: z.string().optional(),
      platform: z
        .object({ aws: z.object({ defaultWorkerSecurityGroupID: z.string() }).partial() })
        .partial()
        .optional(),
    })
    .optional(),
});

const poolSchema = z.object({
  metadata: metadataSchema,
  spec: z.looseObject({
    ...common,
    clusterName: z.string(),
    replicas: z.number().optional(),
    autoScaling: z.looseObject({ min: z.number(), max: z.number() }).optional(),
    management: z.looseObject({
      upgradeType: z.string(),
      replace: z.looseObject({ strategy: z.string().optional() }).optional(),
    }),
  }),
  status: z.object({ conditions, replicas: z.number().optional(), version: z.string().optional() }).optional(),
});

export type WireCluster = z.infer<typeof clusterSchema>;
export type WirePool = z.infer<typeof poolSchema>;
export type WireObject = WireCluster | WirePool;

export interface Live<T extends WireObject> {
  object: T;
  /** A cluster's pools, whoever owns them. Absent when they were not read, or may not be. */
  pools?: WirePool[];
  /** Why the server failed to list them. */
  poolsError?: string;
}

const anyObject = z.object({ metadata: metadataSchema, spec: z.record(z.string(), z.unknown()) });

/** The free-form values of an object that some stack owns. */
const inputsIn: Kind<unknown>["inputsIn"] = (object) => {
  const { data } = anyObject.safeParse(object);
  if (!data || !ownerOf(data)) return undefined;
  const { labels, annotations } = data.metadata;
  const { configuration, operatorConfiguration, nodeLabels, taints, labels: podLabels } = data.spec;
  const users = entriesOf({ ...labels, ...annotations }).filter(([key]) => !isBookkeeping(key));
  return [configuration, operatorConfiguration, nodeLabels, taints, podLabels, users.map(([, value]) => value)];
};

export const CLUSTERS: Kind<WireCluster> = {
  apiVersion: API_VERSION,
  plural: "hostedclusters",
  schema: clusterSchema,
  inputsIn,
};
export const POOLS: Kind<WirePool> = { apiVersion: API_VERSION, plural: "nodepools", schema: poolSchema, inputsIn };
export const POOLS_BY_CLUSTER: Kind<WirePool> = { ...POOLS, groupOf: (pool) => pool.spec.clusterName };

/** How many machines the pool should have now. The autoscaler's own target is not in the NodePool. */
export function sizeOf({ spec, status }: WirePool): number {
  if (spec.platform.type === "None") return 0;
  const { autoScaling, replicas = 0 } = spec;
  return autoScaling ? Math.min(autoScaling.max, Math.max(autoScaling.min, status?.replicas ?? 0)) : replicas;
}

/** Whether a roll waits for someone to delete each machine. */
export const rollsOnDelete = (management: { upgradeType?: string; replace?: { strategy?: string } }): boolean =>
  management.upgradeType === "Replace" && management.replace?.strategy === "OnDelete";

/** The version in the tag of a published release, such as ":4.19.3-multi". A digest or another tag says nothing. */
export const versionIn = (image: string): string | undefined =>
  /:(\d+\.\d+\.\d+)(-(multi|x86_64|aarch64|ppc64le|s390x))?$/.exec(image)?.[1];

/** Whether the operator says that it has stopped for a pause. */
export const isStopped = ({ status }: WireObject): boolean =>
  conditionOf(status?.conditions ?? [], "ReconciliationActive")?.status === "False";

/** A time counts as a pause even once it has passed, since a plan has no clock. */
export const isPaused = ({ pausedUntil = "false" }: { pausedUntil?: unknown }): boolean =>
  !/^false$/i.test(String(pausedUntil));
