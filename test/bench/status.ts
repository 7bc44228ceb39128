// The statuses that Cluster API 1.10 reports while a cluster is created. Their size matters as much as their meaning.

export type Stage = "reconciled" | "provisioned" | "ready";

const condition = (type: string, holds: boolean, reason?: string) => ({
  type,
  status: holds ? "True" : "False",
  reason,
  lastTransitionTime: new Date().toISOString().replace(/\.\d+/, ""),
});

/** Conditions of the older kind give a reason only when false. */
const olderConditions = (holding: Record<string, boolean>) =>
  Object.entries(holding).map(([type, holds]) => condition(type, holds, holds ? undefined : `WaitingFor${type}`));

const newerConditions = (holding: Record<string, boolean>) =>
  Object.entries(holding).map(([type, holds]) => ({
    ...condition(type, holds, holds ? type : `Not${type}`),
    message: "",
    observedGeneration: 1,
  }));

const AT_REST = { RollingOut: false, ScalingUp: false, ScalingDown: false, Deleting: false };

function counts(replicas: number, ready: boolean) {
  const readyReplicas = ready ? replicas : 0;
  return { upToDateReplicas: replicas, readyReplicas, availableReplicas: readyReplicas };
}

export function clusterStatus(workers: number, stage: Stage) {
  const [provisioned, ready] = [stage !== "reconciled", stage === "ready"];
  const totals = (replicas: number) => ({ desiredReplicas: replicas, replicas, ...counts(replicas, ready) });
  const common = { InfrastructureReady: provisioned, ControlPlaneInitialized: ready, TopologyReconciled: true };
  return {
    phase: provisioned ? "Provisioned" : "Provisioning",
    observedGeneration: 1,
    infrastructureReady: provisioned,
    controlPlaneReady: ready,
    failureDomains: provisioned ? { "host-cluster1": { controlPlane: true } } : undefined,
    conditions: olderConditions({ Ready: ready, ControlPlaneReady: ready, ...common }),
    v1beta2: {
      conditions: newerConditions({
        Available: ready,
        ControlPlaneAvailable: ready,
        WorkersAvailable: ready,
        WorkerMachinesReady: ready,
        WorkerMachinesUpToDate: true,
        ...common,
        ...AT_REST,
      }),
      controlPlane: totals(1),
      workers: totals(workers),
    },
  };
}

export function deploymentStatus(replicas: number, ready: boolean) {
  const { upToDateReplicas, ...available } = counts(replicas, ready);
  const holding = { Available: ready, MachinesReady: ready, MachinesUpToDate: true, Remediating: false, Paused: false };
  return {
    ...available,
    observedGeneration: 1,
    phase: ready ? "Running" : "ScalingUp",
    replicas,
    updatedReplicas: replicas,
    unavailableReplicas: replicas - available.readyReplicas,
    conditions: olderConditions({ Ready: ready, Available: ready, MachineSetReady: ready }),
    v1beta2: { ...available, upToDateReplicas, conditions: newerConditions({ ...holding, ...AT_REST }) },
  };
}
