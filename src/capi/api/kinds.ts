import { z } from "zod";
import { machinePoolName } from "../../core/plan/pool-names";
import type { Kind } from "../../kube/collection";
import { type KubeObject, metadataSchema } from "../../kube/object";
import { isPaused } from "../model/annotations";
import {
  CLUSTER_NAME_LABEL,
  type Deployment,
  MACHINE_POOL_LABEL,
  type MachineSet,
  POOL_NAME_LABEL,
} from "../model/cluster";
import type { Machine, Server } from "../model/machine";
import { type ApiAdapter, count, GROUP, wireObject } from "./adapter";
import { clusterSchema, readStrategy } from "./cluster";
import { clusterClassSchema } from "./cluster-class";
import { drainRuleSchema } from "./drain-rule";
import { at } from "./fields";
import { inputsInCluster } from "./inputs";
import { machineSchema, serverSchema } from "./machine";
import { machinePoolSchema } from "./machine-pool";
import { v1beta1 } from "./v1beta1";
import { v1beta2 } from "./v1beta2";

/** The preferred one first. */
const ADAPTERS = [v1beta2, v1beta1];

export const adapterFor = (apiVersion: string): ApiAdapter => ADAPTERS.find((api) => api.apiVersion === apiVersion)!;

export const isV1beta1 = (apiVersion: string): boolean => apiVersion === v1beta1.apiVersion;

/** A kind in every version that we can read. */
const inAllVersions = <T extends KubeObject>(
  plural: string,
  schemaIn: (api: ApiAdapter) => z.ZodType<T>,
  groupOf?: Kind<T>["groupOf"],
): Kind<T>[] => ADAPTERS.map((api) => ({ apiVersion: api.apiVersion, plural, schema: schemaIn(api), groupOf }));

const byCluster = ({ metadata }: KubeObject): string => metadata.labels?.[CLUSTER_NAME_LABEL] ?? "";

/** Their annotations are dropped, since among them is the copy that conversion makes. */
function ofPool({ annotations: _annotations, ...metadata }: KubeObject["metadata"]): KubeObject & { pool: string } {
  const { [POOL_NAME_LABEL]: pool = "", [MACHINE_POOL_LABEL]: machinePool } = metadata.labels ?? {};
  return { metadata, pool: machinePool === undefined ? pool : machinePoolName(machinePool) };
}

const deploymentSchema = (api: ApiAdapter): z.ZodType<Deployment> =>
  wireObject.extend({ status: api.deploymentStatus.prefault({}) }).transform(({ metadata, spec, status }) => {
    const { observedGeneration, hasOldMachines, paused, trouble, ...counts } = status;
    // On 1.14 the counts come from two reads, so one old and one new machine can show as "1 of 1 up to date".
    const inconsistent = hasOldMachines && counts.upToDate >= counts.existing;
    const version = at(spec, "template.spec.version");
    return {
      ...ofPool(metadata),
      counts: { desired: count.catch(0).parse(spec.replicas), ...counts },
      observed: observedGeneration >= (metadata.generation ?? 0) && !inconsistent,
      version: typeof version === "string" ? version.replace(/^v/, "") : undefined,
      revision: metadata.annotations?.["machinedeployment.clusters.x-k8s.io/revision"],
      strategy: readStrategy(api, spec),
      pause: isPaused(metadata) ? "own" : paused ? "cluster" : undefined,
      trouble,
    };
  });

const machineSetSchema = (): z.ZodType<MachineSet> =>
  z.object({ metadata: metadataSchema }).transform(({ metadata }) => ofPool(metadata));

const poolMachineSchema = (api: ApiAdapter): z.ZodType<Machine> =>
  machineSchema(api).transform((machine) => ({ ...machine, ...ofPool(machine.metadata) }));

export const CLUSTERS = inAllVersions("clusters", clusterSchema).map((kind) => ({
  ...kind,
  inputsIn: inputsInCluster,
}));
export const DEPLOYMENTS = inAllVersions("machinedeployments", deploymentSchema, byCluster);
export const MACHINE_POOLS = inAllVersions<Deployment>(
  "machinepools",
  (api) => machinePoolSchema(api === v1beta1).transform((pool) => ({ ...pool, ...ofPool(pool.metadata) })),
  byCluster,
);
export const MACHINE_SETS = inAllVersions("machinesets", machineSetSchema, byCluster);
export const CLUSTER_CLASSES = inAllVersions("clusterclasses", clusterClassSchema);
export const DRAIN_RULES = inAllVersions(
  "machinedrainrules",
  () => drainRuleSchema,
  () => "all",
);
export const MACHINES = inAllVersions("machines", poolMachineSchema, byCluster);

/** The OpenStack provider's two objects for a Machine. Up to its 0.14, a failure shows only on the first. */
export const OPENSTACK_SERVERS: Kind<Server> = {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1alpha1",
  plural: "openstackservers",
  schema: serverSchema,
};
export const OPENSTACK_MACHINES: Kind<Server> = {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1",
  plural: "openstackmachines",
  schema: serverSchema,
};

/** A runtime extension, with the names of the hooks that it serves. */
export const EXTENSION_CONFIGS: Kind<KubeObject & { hooks: string[] }> = {
  apiVersion: `runtime.${GROUP}/v1beta2`,
  plural: "extensionconfigs",
  schema: z
    .object({
      metadata: metadataSchema,
      status: z
        .object({ handlers: z.array(z.object({ requestHook: z.object({ hook: z.string() }) })).default([]) })
        .prefault({}),
    })
    .transform(({ metadata, status }) => ({
      metadata,
      hooks: status.handlers.map(({ requestHook }) => requestHook.hook),
    })),
};
