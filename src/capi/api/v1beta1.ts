import { z } from "zod";
import { keysOf } from "../../core/values";
import { conditionOf } from "../../kube/object";
import {
  type ApiAdapter,
  COMMON_POOL,
  conditions,
  count,
  GROUP,
  hasOldMachines,
  machineShape,
  rollingUpdateAt,
  saysPaused,
  totalsOf,
  totalsShape,
  troubleIn,
  unhealthyConditionsAt,
} from "./adapter";
import { duration, version } from "./fields";

export const v1beta1: ApiAdapter = {
  apiVersion: `${GROUP}/v1beta1`,
  settings: {
    version: version("topology.version"),
    class: "topology.class",
    classNamespace: "topology.classNamespace",
    clusterNetwork: "clusterNetwork",
  },
  pool: {
    ...COMMON_POOL,
    rollingUpdate: rollingUpdateAt("strategy"),
    deletePolicy: "strategy.rollingUpdate.deletePolicy",
    nodeDrainTimeout: duration("nodeDrainTimeout"),
    nodeVolumeDetachTimeout: duration("nodeVolumeDetachTimeout"),
    nodeDeletionTimeout: duration("nodeDeletionTimeout"),
    healthCheck: {
      fields: {
        nodeStartupTimeout: duration("machineHealthCheck.nodeStartupTimeout"),
        maxUnhealthy: "machineHealthCheck.maxUnhealthy",
        unhealthyConditions: unhealthyConditionsAt("machineHealthCheck.unhealthyConditions", duration("timeout")),
      },
    },
  },
  strategy: "strategy",
  strategyFields: ["rollingUpdate", "deletePolicy", "rolloutAfter"],
  status: z
    .object({
      phase: z.string().default("Pending"),
      observedGeneration: z.number().optional(),
      controlPlaneReady: z.boolean().default(false),
      failureMessage: z.string().optional(),
      failureDomains: z.record(z.string(), z.unknown()).optional(),
      conditions,
      v1beta2: z.object(totalsShape).optional(),
    })
    .transform(({ phase, observedGeneration, conditions, v1beta2, ...status }) => ({
      phase,
      observedGeneration,
      conditions,
      apiAnswers: status.controlPlaneReady || conditionOf(conditions, "ControlPlaneInitialized")?.status === "True",
      controlPlaneUp: status.controlPlaneReady && conditionOf(conditions, "ControlPlaneReady")?.status !== "False",
      failure: status.failureMessage,
      failureDomains: keysOf(status.failureDomains),
      topologyReconciled: conditionOf([...(v1beta2?.conditions ?? []), ...conditions], "TopologyReconciled"),
      totals: v1beta2 && totalsOf(v1beta2),
    })),
  deploymentStatus: z
    .object({
      observedGeneration: count,
      replicas: count,
      updatedReplicas: count,
      availableReplicas: count,
      conditions,
      v1beta2: z.object({ conditions, upToDateReplicas: z.number().optional() }).optional(),
    })
    .transform((status) => ({
      hasOldMachines: hasOldMachines(
        status.v1beta2?.conditions ?? [],
        status.replicas,
        status.v1beta2?.upToDateReplicas,
      ),
      observedGeneration: status.observedGeneration,
      existing: status.replicas,
      upToDate: status.updatedReplicas,
      available: status.availableReplicas,
      paused: saysPaused(status.v1beta2?.conditions ?? []),
      trouble: troubleIn(status.v1beta2?.conditions ?? [], status.conditions),
    })),
  machineStatus: z
    .object({
      ...machineShape,
      bootstrapReady: z.boolean().optional(),
      infrastructureReady: z.boolean().optional(),
      failureMessage: z.string().optional(),
      v1beta2: z.object({ conditions }).optional(),
    })
    .transform((status) => ({
      ...status,
      bootstrapped: status.bootstrapReady,
      provisioned: status.infrastructureReady,
      failure: status.failureMessage,
      conditions: [...(status.v1beta2?.conditions ?? []), ...status.conditions],
    })),
  clusterClass: {
    reference: "ref",
    generatesPatches: "generateExtension",
    poolTemplates: ["template.bootstrap.ref", "template.infrastructure.ref"],
  },
};
