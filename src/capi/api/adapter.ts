import { z } from "zod";
import { conditionSchema, metadataSchema } from "../../kube/object";
import { AUTOSCALER_BOUNDS } from "../model/annotations";
import type { Cluster, ClusterStatus, Deployment, MachineCounts, StoredPool, Strategy } from "../model/cluster";
import type { TopologySettings } from "../model/cluster";
import { type Codec, type Location, type Locations, listOf } from "./fields";

export const GROUP = "cluster.x-k8s.io";

/** One version of Cluster API's wire format. A pool field that it lacks does not compile. */
export interface ApiAdapter {
  apiVersion: string;
  /** Below the cluster's `spec`. */
  settings: Record<keyof TopologySettings, Location>;
  /** Below the topology's control plane, or an entry of its pools. Overrides and the autoscaler's bounds are the same in every version. */
  pool: Record<Exclude<keyof StoredPool, "variables" | "autoscale" | "onDelete">, Location>;
  /** Where a pool, a pool's class and a MachineDeployment's `spec` have their strategy. */
  strategy: string;
  strategyFields: Cluster["strategyFields"];
  status: z.ZodType<ClusterStatus>;
  deploymentStatus: z.ZodType<DeploymentStatus>;
  machineStatus: z.ZodType<MachineStatus>;
  /** In a ClusterClass: the key of a reference to a template, a pool class's two, and an external patch's extension. */
  clusterClass: { reference: string; poolTemplates: string[]; generatesPatches: string };
}

export type DeploymentStatus = Omit<MachineCounts, "desired"> &
  Pick<Deployment, "trouble"> & { observedGeneration: number; hasOldMachines: boolean; paused: boolean };

export interface MachineStatus {
  bootstrapped?: boolean;
  provisioned?: boolean;
  nodeRef?: { name: string };
  deletion?: { nodeDrainStartTime?: string };
  failure?: string;
  /** The newer style first, where a type is in both. */
  conditions: Conditions;
}

// What the versions have in common.

export const conditions = z.array(conditionSchema).default([]);
export const count = z.number().default(0);
export const wireObject = z.object({ metadata: metadataSchema, spec: z.record(z.string(), z.unknown()) });

export const machineCounts = z
  .object({ desiredReplicas: count, replicas: count, upToDateReplicas: count, availableReplicas: count })
  .transform((counts): MachineCounts => ({
    desired: counts.desiredReplicas,
    existing: counts.replicas,
    upToDate: counts.upToDateReplicas,
    available: counts.availableReplicas,
  }));

/** Not every provider reports every count. The control plane's own object is asked when it matters. */
const controlPlaneCounts = z
  .object({
    desiredReplicas: count,
    replicas: count,
    upToDateReplicas: z.number().optional(),
    availableReplicas: z.number().optional(),
    readyReplicas: z.number().optional(),
    versions: z.unknown().optional(),
  })
  .transform(({ versions, ...counts }) => ({
    hasVersions: versions !== undefined,
    counts: {
      desired: counts.desiredReplicas,
      existing: counts.replicas,
      upToDate: counts.upToDateReplicas ?? counts.replicas,
      available: counts.availableReplicas ?? counts.readyReplicas ?? counts.replicas,
    } satisfies MachineCounts,
  }));

type Conditions = z.infer<typeof conditions>;

const find = (all: Conditions, type: string): Conditions[number] | undefined => all.find((each) => each.type === type);

const hasAny = (machinesReady: Conditions[number] | undefined): boolean | undefined =>
  machinesReady && machinesReady.reason !== "NoReplicas";

/** From 1.12 the second message names the extension. */
function hookIn(all: Conditions): string | undefined {
  const deleting = find(all, "Deleting");
  if (deleting?.reason !== "WaitingForBeforeDeleteHook") return undefined;
  return [deleting, find(all, "TopologyReconciled")].flatMap((each) => oneLine(each?.message) ?? []).join(". ");
}

/** The status that came with 1.9, and that v1beta2 has at the top. */
export const totalsShape = {
  conditions,
  workers: machineCounts.optional(),
  controlPlane: controlPlaneCounts.optional(),
};

export const totalsOf = ({
  conditions,
  workers,
  controlPlane,
}: z.infer<z.ZodObject<typeof totalsShape>>): ClusterStatus["totals"] => ({
  workers,
  controlPlane: controlPlane?.counts,
  hasVersions: controlPlane?.hasVersions || undefined,
  hasControlPlaneMachines: hasAny(find(conditions, "ControlPlaneMachinesReady")),
  deletionHook: hookIn(conditions),
  rollingOut: find(conditions, "RollingOut"),
  machinesTrouble: causeIn(find(conditions, "WorkerMachinesReady")),
});

export const machineShape = {
  conditions,
  nodeRef: z.object({ name: z.string() }).optional(),
  deletion: z.object({ nodeDrainStartTime: z.string().optional() }).optional(),
};

/** Cluster API writes a message as a nested list, with a "*" before each item. */
export const oneLine = (message = ""): string | undefined =>
  message
    .split("\n")
    .map((line) => line.trim().replace(/^\* /, ""))
    .filter(Boolean)
    .reduce((text, line) => (text ? `${text}${text.endsWith(":") ? "" : ";"} ${line}` : line), "") || undefined;

export const causeIn = (condition: Conditions[number] | undefined): string | undefined =>
  condition?.status === "True" ? undefined : oneLine(condition?.message);

/** What the status that came with 1.9 says, whatever the older counts do. */
export const hasOldMachines = (current: Conditions, existing: number, upToDate = existing): boolean =>
  find(current, "RollingOut")?.status === "True" || upToDate < existing;

export const saysPaused = (current: Conditions): boolean => find(current, "Paused")?.status === "True";

/** `Deleting` names a cause only after 15 minutes, while `MachinesReady` gives the stage at once. */
export function troubleIn(current: Conditions, older: Conditions): string | undefined {
  const deleting = find(current, "Deleting");
  const causes = [find(current, "MachinesReady"), ...older].map(causeIn);
  if (deleting?.status !== "True") return causes.find(Boolean);
  return [oneLine(deleting.message), causes[0]].filter(Boolean).join("; ") || undefined;
}

const userAnnotations: Codec = {
  at: "metadata.annotations",
  encode: (annotations: object) => ({ ...annotations }),
  decode: (annotations: object) =>
    Object.fromEntries(Object.entries(annotations).filter(([key]) => !AUTOSCALER_BOUNDS.pattern.test(key))),
};

export const COMMON_POOL = {
  class: "class",
  replicas: "replicas",
  failureDomain: "failureDomain",
  minReadySeconds: "minReadySeconds",
  labels: "metadata.labels",
  annotations: userAnnotations,
  rolloutAfter: "rollout.after",
  // "Always" makes running Nodes follow.
  taints: listOf(
    "taints",
    { key: "key", value: "value", effect: "effect", propagation: "propagation" },
    { propagation: "Always" },
  ),
};

export const rollingUpdateAt = (strategy: string): { fields: Record<keyof Omit<Strategy, "onDelete">, string> } => ({
  fields: {
    maxSurge: `${strategy}.rollingUpdate.maxSurge`,
    maxUnavailable: `${strategy}.rollingUpdate.maxUnavailable`,
  },
});

export const unhealthyConditionsAt = (path: string, timeout: Codec): Codec =>
  listOf(path, { type: "type", status: "status", timeout } satisfies Locations);
