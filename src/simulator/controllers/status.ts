import { isByoh, poolsOf, timestamp, type Cluster, type ClusterStatus, type Condition } from "../objects";
import type { Counts } from "./deployment";

export enum Stage {
  New,
  TopologyReconciled,
  InfrastructureReady,
  ControlPlaneReady,
}

interface Progress {
  stage: Stage;
  failure?: string;
  topologyError?: string;
  pools: { replicas: number; counts: Counts }[];
}

export function statusOf(cluster: Cluster, progress: Progress): ClusterStatus {
  const { stage, failure, topologyError, pools } = progress;
  const { generation: observedGeneration, deletionTimestamp } = cluster.metadata;
  const deleting = deletionTimestamp !== undefined;
  const infrastructureReady = stage >= Stage.InfrastructureReady;
  const controlPlaneReady = stage >= Stage.ControlPlaneReady;
  const workersReady = pools.every(({ replicas, counts }) => counts.readyReplicas >= replicas);
  const rolling = pools.some(({ counts }) => counts.upToDateReplicas < counts.replicas);
  const growing = pools.some(({ replicas, counts }) => counts.replicas < replicas);
  const shrinking = pools.some(({ replicas, counts }) => counts.replicas > replicas);
  const sum = (count: keyof Counts): number => pools.reduce((total, pool) => total + pool.counts[count], 0);

  const conditions = [
    condition("Ready", controlPlaneReady, undefined, "WaitingForControlPlane"),
    condition("ControlPlaneInitialized", controlPlaneReady, undefined, "WaitingForControlPlaneProviderInitialized"),
    condition("ControlPlaneReady", controlPlaneReady, undefined, "WaitingForControlPlane"),
    condition("InfrastructureReady", infrastructureReady, undefined, "WaitingForInfrastructure"),
    {
      ...condition("TopologyReconciled", !topologyError, undefined, "TopologyReconcileFailed"),
      message: topologyError,
    },
  ];
  const newConditions = [
    condition("Available", controlPlaneReady && workersReady && !deleting, "Available", "NotAvailable"),
    condition("InfrastructureReady", infrastructureReady, "Ready", "NotReady"),
    condition("ControlPlaneInitialized", controlPlaneReady, "Initialized", "NotInitialized"),
    condition("ControlPlaneAvailable", controlPlaneReady, "Available", "NotAvailable"),
    condition("WorkersAvailable", workersReady, "Available", "NotAvailable"),
    condition("WorkerMachinesReady", sum("readyReplicas") === sum("replicas"), "Ready", "NotReady"),
    condition("WorkerMachinesUpToDate", !rolling, "UpToDate", "NotUpToDate"),
    {
      ...condition("TopologyReconciled", !topologyError, "ReconcileSucceeded", "ReconcileFailed"),
      message: topologyError,
    },
    condition("RollingOut", rolling, "RollingOut", "NotRollingOut"),
    condition("ScalingUp", growing, "ScalingUp", "NotScalingUp"),
    condition("ScalingDown", shrinking, "ScalingDown", "NotScalingDown"),
    condition("Deleting", deleting, "WaitingForWorkersDeletion", "NotDeleting"),
  ].map((each) => ({ ...each, message: each.message ?? "", observedGeneration }));

  const desiredWorkers = pools.reduce((total, pool) => total + pool.replicas, 0);
  return {
    phase: deleting ? "Deleting" : failure ? "Failed" : infrastructureReady ? "Provisioned" : "Provisioning",
    observedGeneration,
    infrastructureReady,
    controlPlaneReady,
    failureMessage: failure,
    failureDomains: infrastructureReady && !isByoh(cluster) ? failureDomainsOf(cluster) : undefined,
    conditions: timed(conditions, cluster.status?.conditions),
    v1beta2: {
      conditions: timed(newConditions, cluster.status?.v1beta2?.conditions),
      controlPlane: replicaCounts(1, () => Number(controlPlaneReady)),
      workers: replicaCounts(desiredWorkers, sum),
    },
  };
}

function condition(type: string, holds: boolean, ifTrue: string | undefined, ifFalse: string): Condition {
  return { type, status: holds ? "True" : "False", reason: holds ? ifTrue : ifFalse };
}

function timed(conditions: Condition[], before: Condition[] = []): Condition[] {
  return conditions.map((now) => {
    const unchanged = before.find(({ type, status }) => type === now.type && status === now.status);
    return { ...now, lastTransitionTime: unchanged?.lastTransitionTime ?? timestamp() };
  });
}

function replicaCounts(desiredReplicas: number, count: (name: keyof Counts) => number): Record<string, number> {
  return {
    desiredReplicas,
    replicas: count("replicas"),
    upToDateReplicas: count("upToDateReplicas"),
    readyReplicas: count("readyReplicas"),
    availableReplicas: count("readyReplicas"),
  };
}

/** Every zone that a pool asks for exists. */
function failureDomainsOf(cluster: Cluster): Record<string, unknown> {
  const names = ["host-cluster1", ...poolsOf(cluster).flatMap((pool) => pool.failureDomain ?? [])];
  return Object.fromEntries(names.map((name) => [name, { controlPlane: true }]));
}
