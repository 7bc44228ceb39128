import { z } from "zod";
import { type Condition, conditionOf, type KubeObject, metadataSchema } from "../../kube/object";
import { DELETION_HOOK, isPaused, SKIPS_DRAIN } from "../model/annotations";
import type { Machine, MachineStage, Server } from "../model/machine";
import { type ApiAdapter, causeIn, conditions, type MachineStatus, oneLine } from "./adapter";
import { decode } from "./fields";

const CONTROL_PLANE_LABEL = "cluster.x-k8s.io/control-plane";
/** The OpenStack provider's reason for a server that it has given up on. From 0.15 it reaches the Machine. */
const INSTANCE_STATE_ERROR = "InstanceStateError";
/** The container runtime's reason, which the kubelet puts into its Node's `Ready` condition. */
const NETWORK_PLUGIN_NOT_READY = "NetworkPluginNotReady";
/** Cluster API's reasons for a condition of a Node that it could not read. */
const NODE_UNSEEN = ["ConnectionDown", "InspectionFailed", "InternalError", "NodeInspectionFailed"];
/** KubeadmControlPlane puts this hook on each of its machines, and removes it by itself. */
const KUBEADM_HOOK = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup";

const truthOf = (condition: Condition | undefined): boolean | undefined =>
  condition?.status === "True" ? true : condition?.status === "False" ? false : undefined;

/** A kubelet that has stopped leaves `Unknown`, and so does a lost connection to the cluster. Only the reason differs. */
function isNodeReady({ nodeRef, conditions }: MachineStatus): boolean | undefined {
  if (!nodeRef) return false;
  // Before 1.9 there is only the second.
  const condition = conditionOf(conditions, "NodeReady") ?? conditionOf(conditions, "NodeHealthy");
  return !condition || NODE_UNSEEN.includes(condition.reason ?? "") ? undefined : condition.status === "True";
}

const timeOf = (text: string | null | undefined): number | undefined => Date.parse(text ?? "") || undefined;

type Progress = [stage: MachineStage, since: string | null | undefined, cause?: string];

function progressOf({ creationTimestamp, deletionTimestamp }: KubeObject["metadata"], status: MachineStatus): Progress {
  const find = (type: string): Condition | undefined => conditionOf(status.conditions, type);
  if (deletionTimestamp) {
    const [deleting, drained] = [find("Deleting"), find("DrainingSucceeded")];
    const draining = deleting ? deleting.reason === "DrainingNode" : drained?.status === "False";
    const cause = oneLine((deleting ?? (draining ? drained : undefined))?.message);
    return draining
      ? ["draining", status.deletion?.nodeDrainStartTime ?? deletionTimestamp, cause]
      : ["deleting", deletionTimestamp, cause];
  }
  const infrastructure = find("InfrastructureReady");
  if (status.failure) return ["failed", creationTimestamp, oneLine(status.failure)];
  if (!status.provisioned && !status.nodeRef) {
    if (infrastructure?.reason === INSTANCE_STATE_ERROR) return ["failed", creationTimestamp, causeIn(infrastructure)];
    return status.bootstrapped
      ? ["provisioning", creationTimestamp, causeIn(infrastructure)]
      : [
          "waiting for bootstrap data",
          creationTimestamp,
          causeIn(find("BootstrapConfigReady") ?? find("BootstrapReady")),
        ];
  }
  const [node, ready] = [find("NodeHealthy"), find("Ready")];
  if (!status.nodeRef) return ["waiting for its Node", infrastructure?.lastTransitionTime, causeIn(node)];
  const untrue = [node, ready].find((condition) => condition && condition.status !== "True");
  return untrue ? ["not ready", untrue.lastTransitionTime, causeIn(untrue)] : ["running", ready?.lastTransitionTime];
}

export const machineSchema = (api: ApiAdapter): z.ZodType<Omit<Machine, "pool">> =>
  z
    .object({
      metadata: metadataSchema,
      spec: z.looseObject({
        version: z.string().optional(),
        infrastructureRef: z.object({ kind: z.string(), name: z.string() }).optional(),
      }),
      status: api.machineStatus.prefault({}),
    })
    .transform(({ metadata, spec, status }) => {
      const [stage, since, cause] = progressOf(metadata, status);
      const hooks = Object.keys(metadata.annotations ?? {}).filter(
        (key) => DELETION_HOOK.test(key) && key !== KUBEADM_HOOK,
      );
      return {
        metadata,
        controlPlane: metadata.labels?.[CONTROL_PLANE_LABEL] !== undefined,
        stage,
        createdAt: timeOf(metadata.creationTimestamp),
        since: timeOf(since),
        cause,
        awaitsNetworkPlugin: (stage === "not ready" && cause?.includes(NETWORK_PLUGIN_NOT_READY)) || undefined,
        upToDate: truthOf(conditionOf(status.conditions, "UpToDate")),
        version: spec.version?.replace(/^v/, ""),
        node: status.nodeRef?.name,
        nodeReady: isNodeReady(status),
        etcdHealthy: truthOf(conditionOf(status.conditions, "EtcdMemberHealthy")),
        paused: isPaused(metadata) || undefined,
        deletionHooks: hooks.length > 0 ? hooks : undefined,
        ...decode<Pick<Machine, "drainTimeout">>({ drainTimeout: api.pool.nodeDrainTimeout }, spec),
        skipsDrain: metadata.annotations?.[SKIPS_DRAIN] !== undefined || undefined,
        infrastructure: spec.infrastructureRef,
      };
    });

export const isOnOpenStack = ({ infrastructure }: Machine): boolean => infrastructure?.kind === "OpenStackMachine";

const named = z.object({ name: z.string().optional() }).optional();

/** An OpenStackServer or an OpenStackMachine, which have these fields in common. */
export const serverSchema: z.ZodType<Server> = z
  .object({
    metadata: metadataSchema.pick({ name: true, uid: true, resourceVersion: true }),
    spec: z.object({ image: z.object({ id: z.string().optional(), filter: named, imageRef: named }).optional() }),
    status: z.object({ instanceState: z.string().optional(), conditions }).prefault({}),
  })
  .transform(({ metadata, spec: { image }, status }) => {
    const failed = status.instanceState === "ERROR";
    const cause = causeIn(conditionOf(status.conditions, "InstanceReady"));
    return {
      metadata,
      image: image?.filter?.name ?? image?.imageRef?.name ?? image?.id,
      failed,
      cause: cause ?? (failed ? "its OpenStack server is in ERROR" : undefined),
    };
  });
