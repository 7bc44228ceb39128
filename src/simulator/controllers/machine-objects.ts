import { clusterApi, clusterLabel, infrastructureApi, isSame, openStackServerApi } from "../objects";
import type { Condition, Fields, KubeObject, Metadata } from "../objects";
import { isPermanent, type ServerFailure, type ServerRequest } from "./cloud";
import { activity, condition, setConditions } from "./conditions";
import type { MachineTemplate } from "./pool-spec";
import type { World } from "./world";

/** The machines of a pool that were built alike. */
export interface MachineSet {
  name: string;
  uid: string;
  deploymentName: string;
  createdAt: number;
  template: MachineTemplate;
  /** Absent for BYOH. */
  server?: Omit<ServerRequest, "name">;
}

export interface MachineState {
  name: string;
  booted: boolean;
  joined: boolean;
  failure?: ServerFailure;
  deletion?: { reason: string; message: string };
  nodeDrainStartTime?: string;
}

interface View extends MachineState {
  set: MachineSet;
  available: boolean;
  /** How it differs from what its pool now asks for. */
  outdated: string[];
  hasV1beta2: boolean;
}

type Status = { conditions?: Condition[]; v1beta2?: { conditions: Condition[] } } | undefined;

export function machineObject(
  view: View,
  stored: KubeObject | undefined,
): { object: KubeObject; readiness: Condition } {
  const { name, set, booted, joined, deletion, nodeDrainStartTime, outdated } = view;
  const { template } = set;
  const refTo = (of: Fields): Fields & { kind: string } => ({
    ...of,
    name,
    kind: String(of.kind).replace(/Template$/, ""),
  });
  const infrastructureRef = refTo(template.spec.infrastructureRef);
  const providerID = booted ? `${set.server ? "openstack" : "byoh"}:///${name}` : undefined;
  const spec = {
    ...template.spec,
    nodeDeletionTimeout: template.spec.nodeDeletionTimeout ?? "10s",
    bootstrap: { configRef: refTo(template.spec.bootstrap.configRef), dataSecretName: name },
    infrastructureRef,
    providerID,
  };
  const generation = (stored?.metadata.generation ?? 0) + Number(!isSame(spec, stored?.spec));

  const infrastructure =
    providerFailure(view) ??
    condition("", booted, "Ready", "NotReady", `${infrastructureRef.kind} status.ready is false`);
  const awaited = booted
    ? `a Node with spec.providerID ${providerID} to exist`
    : `${infrastructureRef.kind} to report spec.providerID`;
  const node = (type: string): Condition =>
    joined
      ? { type, status: "True", reason: type }
      : { type, status: "Unknown", reason: "InspectionFailed", message: `Waiting for ${awaited}` };
  const problems = [
    deletion && `* Deleting: Machine deletion in progress, stage: ${deletion.reason}`,
    !booted && `* InfrastructureReady: ${infrastructure.message}`,
    !joined && `* NodeHealthy: Waiting for ${awaited}`,
  ].filter(Boolean);
  const readiness = condition("Ready", !problems.length, "Ready", "NotReady", problems.join("\n"));
  if (booted && !joined && !deletion) Object.assign(readiness, { status: "Unknown", reason: "ReadyUnknown" });

  const conditions = [
    condition("Available", view.available, "Available", problems.length ? "NotReady" : "WaitingForMinReadySeconds"),
    readiness,
    condition("UpToDate", !outdated.length, "UpToDate", "NotUpToDate", outdated.join("\n")),
    condition("BootstrapConfigReady", true, "Ready", "NotReady"),
    { ...infrastructure, type: "InfrastructureReady" },
    ...["NodeHealthy", "NodeReady"].map(node),
    activity("Deleting", deletion !== undefined, deletion?.message, deletion?.reason),
  ];
  const oldConditions = [
    ...["Ready", "InfrastructureReady"].map((type) => ({
      ...(providerFailure(view) ?? condition(type, booted, undefined, "WaitingForInfrastructure")),
      type,
    })),
    condition("BootstrapReady", true, undefined, ""),
    condition("NodeHealthy", joined, undefined, booted ? "NodeProvisioning" : "WaitingForNodeRef"),
    ...(nodeDrainStartTime
      ? [condition("DrainingSucceeded", deletion?.reason !== "DrainingNode", undefined, "Draining", deletion?.message)]
      : []),
  ];

  const before = stored?.status as Status;
  const metadata: Metadata = {
    name,
    generation,
    labels: {
      ...template.metadata.labels,
      "cluster.x-k8s.io/deployment-name": set.deploymentName,
      "cluster.x-k8s.io/set-name": set.name,
    },
    annotations: template.metadata.annotations,
    finalizers: ["machine.cluster.x-k8s.io"],
    ownerReferences: [controlledBy(clusterApi, "MachineSet", set)],
    deletionTimestamp: stored?.metadata.deletionTimestamp,
  };
  const status = {
    phase: deletion ? "Deleting" : joined ? "Running" : booted ? "Provisioned" : "Provisioning",
    observedGeneration: generation,
    bootstrapReady: true,
    infrastructureReady: booted || undefined,
    nodeRef: joined ? { apiVersion: "v1", kind: "Node", name } : undefined,
    deletion: nodeDrainStartTime && { nodeDrainStartTime },
    conditions: setConditions(before?.conditions, oldConditions),
    v1beta2: { conditions: setConditions(before?.v1beta2?.conditions, conditions, generation) },
  };
  return { object: { apiVersion: clusterApi, kind: "Machine", metadata, spec, status }, readiness };
}

/** The OpenStack provider's two objects, which share the Machine's name. */
export function openStackObjects(
  view: View,
  owner: KubeObject,
  world: World,
): Record<"machine" | "server", KubeObject> {
  const { name, set, booted, failure } = view;
  const spec = { flavor: set.server?.flavor, image: { filter: { name: set.server?.imageName } } };
  const statusOf = (stored: KubeObject | undefined, conditions: Condition[]): Fields => ({
    ready: booted,
    conditions: conditions.length ? setConditions((stored?.status as Status)?.conditions, conditions) : undefined,
  });
  const ready = condition("InstanceReady", true, undefined, "");

  const outcome = booted ? ready : providerFailure(view);
  const machine = world.openStackMachines.stamp({
    apiVersion: infrastructureApi,
    kind: "OpenStackMachine",
    metadata: {
      name,
      labels: owner.metadata.labels,
      ownerReferences: [controlledBy(clusterApi, "Machine", owner.metadata)],
    },
    spec,
    status: statusOf(world.openStackMachines.get(name), outcome ? [{ ...outcome, type: "Ready" }, outcome] : []),
  });
  const shown = failure && (view.hasV1beta2 || isPermanent(failure)) ? [serverFailure(failure)] : [];
  const server = {
    apiVersion: openStackServerApi,
    kind: "OpenStackServer",
    metadata: { name, labels: { [clusterLabel]: set.template.spec.clusterName } },
    spec: { ...spec, availabilityZone: set.server?.failureDomain },
    status: {
      ...statusOf(world.openStackServers.get(name), booted ? [ready] : shown),
      instanceState: booted ? "ACTIVE" : isPermanent(failure) ? "ERROR" : failure ? undefined : "BUILD",
    },
  };
  return { machine, server };
}

/** The provider never reads a server's fault, so that failure has no message. */
function serverFailure({ reason, message }: ServerFailure): Condition {
  const prefix =
    reason === "InstanceCreateFailed" ? "create OpenStack instance: error creating Openstack instance: " : "";
  return condition(
    "InstanceReady",
    false,
    undefined,
    reason,
    reason === "InstanceStateError" ? undefined : prefix + message,
  );
}

/** A failure reaches the OpenStackMachine, and so the Machine, only from the provider's 0.15, which goes with v1beta2. */
function providerFailure({ failure, hasV1beta2 }: View): Condition | undefined {
  if (!failure || !hasV1beta2) return undefined;
  const { reason, message = "Instance is in ERROR state", ...rest } = serverFailure(failure);
  return { ...rest, reason: isPermanent(failure) ? "InstanceStateError" : reason, message };
}

function controlledBy(apiVersion: string, kind: string, { name, uid }: { name: string; uid?: string }): Fields {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}
