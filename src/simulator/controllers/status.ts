import { isByoh, poolsOf, type Cluster, type ClusterStatus, type Condition } from "../objects";
import { activity, condition, setConditions, type Pending } from "./conditions";
import type { Counts } from "./deployment-status";

export enum Stage {
  New,
  TopologyReconciled,
  InfrastructureReady,
  ControlPlaneReady,
}

interface Progress {
  stage: Stage;
  failure?: string;
  pending?: Pending;
  hasV1beta2?: boolean;
  pools: { replicas: number; counts: Counts }[];
}

export function statusOf(cluster: Cluster, progress: Progress): ClusterStatus {
  const { stage, failure, pending, hasV1beta2, pools } = progress;
  const reason = pending?.reason ?? "";
  const { generation: observedGeneration, deletionTimestamp } = cluster.metadata;
  const deleting = deletionTimestamp !== undefined;
  const infrastructureReady = stage >= Stage.InfrastructureReady;
  const controlPlaneReady = stage >= Stage.ControlPlaneReady;
  const workersReady = pools.every(
    ({ replicas, counts }) => (counts.availableReplicas ?? counts.readyReplicas) >= replicas,
  );
  const rolling = pools.some(({ counts }) => counts.upToDateReplicas < counts.replicas);
  const growing = pools.some(({ replicas, counts }) => counts.replicas < replicas);
  const shrinking = pools.some(({ replicas, counts }) => counts.replicas > replicas);
  const sum = (count: keyof Counts): number =>
    pools.reduce((total, pool) => total + (pool.counts[count] ?? pool.counts.readyReplicas), 0);

  const conditions = [
    condition("Ready", controlPlaneReady, undefined, "WaitingForControlPlane"),
    condition("ControlPlaneInitialized", controlPlaneReady, undefined, "WaitingForControlPlaneProviderInitialized"),
    condition("ControlPlaneReady", controlPlaneReady, undefined, "WaitingForControlPlane"),
    condition("InfrastructureReady", infrastructureReady, undefined, "WaitingForInfrastructure"),
    condition(
      "TopologyReconciled",
      !pending,
      undefined,
      reason.replace("ReconcileFailed", "TopologyReconcileFailed"),
      pending?.message,
    ),
  ];
  const newConditions = [
    condition("Available", controlPlaneReady && workersReady && !deleting, "Available", "NotAvailable"),
    condition("InfrastructureReady", infrastructureReady, "Ready", "NotReady"),
    condition("ControlPlaneInitialized", controlPlaneReady, "Initialized", "NotInitialized"),
    condition("ControlPlaneAvailable", controlPlaneReady, "Available", "NotAvailable"),
    condition("WorkersAvailable", workersReady, "Available", "NotAvailable"),
    condition("WorkerMachinesReady", sum("readyReplicas") === sum("replicas"), "Ready", "NotReady"),
    condition("WorkerMachinesUpToDate", !rolling, "UpToDate", "NotUpToDate"),
    condition("TopologyReconciled", !pending, "ReconcileSucceeded", reason, pending?.message),
    activity("RollingOut", rolling),
    activity("ScalingUp", growing),
    activity("ScalingDown", shrinking),
    activity("Paused", false),
    activity("Deleting", deleting, undefined, "WaitingForWorkersDeletion"),
  ];

  const desiredWorkers = pools.reduce((total, pool) => total + pool.replicas, 0);
  // From 1.11 the phase is never Failed.
  const failed = failure !== undefined && !hasV1beta2;
  return {
    phase: deleting ? "Deleting" : failed ? "Failed" : infrastructureReady ? "Provisioned" : "Provisioning",
    observedGeneration,
    infrastructureReady,
    controlPlaneReady,
    failureMessage: failure,
    failureDomains: infrastructureReady && !isByoh(cluster) ? failureDomainsOf(cluster) : undefined,
    conditions: setConditions(cluster.status?.conditions, conditions),
    v1beta2: {
      conditions: setConditions(cluster.status?.v1beta2?.conditions, newConditions, observedGeneration ?? 0),
      controlPlane: replicaCounts(1, () => Number(controlPlaneReady)),
      workers: replicaCounts(desiredWorkers, sum),
    },
  };
}

/** A paused cluster's status stays as it was, but for saying so. */
export function pausedStatus({ status, metadata }: Cluster, paused: Condition): ClusterStatus {
  const topology = condition("TopologyReconciled", false, undefined, "Paused", paused.message);
  const conditions = setConditions(status?.v1beta2?.conditions, [topology, paused], metadata.generation);
  return {
    ...status,
    conditions: setConditions(status?.conditions, [topology]),
    v1beta2: { ...status?.v1beta2, conditions },
  };
}

function replicaCounts(desiredReplicas: number, count: (name: keyof Counts) => number): Record<string, number> {
  return {
    desiredReplicas,
    replicas: count("replicas"),
    upToDateReplicas: count("upToDateReplicas"),
    readyReplicas: count("readyReplicas"),
    availableReplicas: count("availableReplicas"),
  };
}

/** Every zone that a pool asks for exists. */
function failureDomainsOf(cluster: Cluster): Record<string, unknown> {
  const names = ["host-cluster1", ...poolsOf(cluster).flatMap((pool) => pool.failureDomain ?? [])];
  return Object.fromEntries(names.map((name) => [name, { controlPlane: true }]));
}
