import { z } from "zod";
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
import { seconds, version } from "./fields";

/** The conditions that are true on a working cluster. Others, such as Deleting, are false on one. */
const POSITIVE = /(Available|Ready|Initialized|Reconciled)$/;

const deprecated = <Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<{ v1beta1?: z.infer<z.ZodObject<Shape>> } | undefined> =>
  z.object({ v1beta1: z.object(shape).optional() }).optional();

export const v1beta2: ApiAdapter = {
  apiVersion: `${GROUP}/v1beta2`,
  settings: {
    version: version("topology.version"),
    class: "topology.classRef.name",
    classNamespace: "topology.classRef.namespace",
    clusterNetwork: "clusterNetwork",
  },
  pool: {
    ...COMMON_POOL,
    rollingUpdate: rollingUpdateAt("rollout.strategy"),
    deletePolicy: "deletion.order",
    nodeDrainTimeout: seconds("deletion.nodeDrainTimeoutSeconds"),
    nodeVolumeDetachTimeout: seconds("deletion.nodeVolumeDetachTimeoutSeconds"),
    nodeDeletionTimeout: seconds("deletion.nodeDeletionTimeoutSeconds"),
    healthCheck: {
      fields: {
        nodeStartupTimeout: seconds("healthCheck.checks.nodeStartupTimeoutSeconds"),
        maxUnhealthy: "healthCheck.remediation.triggerIf.unhealthyLessThanOrEqualTo",
        unhealthyConditions: unhealthyConditionsAt(
          "healthCheck.checks.unhealthyNodeConditions",
          seconds("timeoutSeconds"),
        ),
      },
    },
  },
  strategy: "rollout.strategy",
  strategyFields: ["rollingUpdate", "rolloutAfter"],
  status: z
    .object({
      ...totalsShape,
      phase: z.string().default("Pending"),
      observedGeneration: z.number().optional(),
      initialization: z.object({ controlPlaneInitialized: z.boolean().optional() }).optional(),
      failureDomains: z.array(z.object({ name: z.string() })).default([]),
      deprecated: deprecated({ conditions, failureMessage: z.string().optional() }),
    })
    .transform((status) => {
      const older = status.deprecated?.v1beta1;
      const available = conditionOf(status.conditions, "ControlPlaneAvailable");
      return {
        phase: status.phase,
        observedGeneration: status.observedGeneration,
        // The old ones while they last, since a program may look for "Ready" in the `conditions` output.
        conditions: older?.conditions.length
          ? older.conditions
          : status.conditions.filter(({ type }) => POSITIVE.test(type)),
        apiAnswers: status.initialization?.controlPlaneInitialized === true,
        controlPlaneUp: status.initialization?.controlPlaneInitialized === true && available?.status !== "False",
        failure: older?.failureMessage,
        failureDomains: status.failureDomains.map(({ name }) => name).sort(),
        topologyReconciled: conditionOf(status.conditions, "TopologyReconciled"),
        totals: status.conditions.length > 0 ? totalsOf(status) : undefined,
      };
    }),
  deploymentStatus: z
    .object({
      observedGeneration: count,
      replicas: count,
      upToDateReplicas: count,
      availableReplicas: count,
      conditions,
      deprecated: deprecated({ updatedReplicas: count }),
    })
    .transform((status) => ({
      observedGeneration: status.observedGeneration,
      existing: status.replicas,
      // The new count follows each Machine's condition, which lags behind a new template. The old one does not.
      upToDate: status.deprecated?.v1beta1?.updatedReplicas ?? status.upToDateReplicas,
      available: status.availableReplicas,
      hasOldMachines: hasOldMachines(status.conditions, status.replicas, status.upToDateReplicas),
      paused: saysPaused(status.conditions),
      trouble: troubleIn(status.conditions, []),
    })),
  machineStatus: z
    .object({
      ...machineShape,
      initialization: z
        .object({ bootstrapDataSecretCreated: z.boolean(), infrastructureProvisioned: z.boolean() })
        .partial()
        .optional(),
      deprecated: deprecated({ failureMessage: z.string().optional() }),
    })
    .transform((status) => ({
      ...status,
      bootstrapped: status.initialization?.bootstrapDataSecretCreated,
      provisioned: status.initialization?.infrastructureProvisioned,
      failure: status.deprecated?.v1beta1?.failureMessage,
    })),
  clusterClass: {
    reference: "templateRef",
    generatesPatches: "generatePatchesExtension",
    poolTemplates: ["bootstrap.templateRef", "infrastructure.templateRef"],
  },
};
