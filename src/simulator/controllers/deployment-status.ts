import type { Condition, Fields } from "../objects";
import { activity, condition, nameList, setConditions } from "./conditions";
import type { Machine } from "./machine";
import type { DeploymentSpec } from "./pool-spec";
import { limitsOf } from "./rollout";

export interface Counts {
  replicas: number;
  upToDateReplicas: number;
  readyReplicas: number;
  /** Default: those that are ready. */
  availableReplicas?: number;
}

export interface DeploymentStatus extends Fields {
  conditions?: Condition[];
  v1beta2?: Fields & { conditions: Condition[] };
}

interface Observed {
  spec: DeploymentSpec;
  generation: number;
  machines: Machine[];
  deleting: boolean;
  hasV1beta2: boolean;
}

export function deploymentStatus(
  observed: Observed,
  before?: DeploymentStatus,
): { status: DeploymentStatus; counts: Counts } {
  const { spec, generation, machines, deleting, hasV1beta2 } = observed;
  const count = (test: (machine: Machine) => boolean): number => machines.filter(test).length;
  const [replicas, desired] = [machines.length, deleting ? 0 : spec.replicas];
  const upToDateReplicas = count((machine) => machine.upToDate);
  const readyReplicas = count((machine) => machine.healthy);
  // On 1.10 only the old count heeds minReadySeconds.
  const availableReplicas = hasV1beta2 ? count((machine) => machine.available) : readyReplicas;
  // The old counts look at Nodes, so they include a machine that is still being drained.
  const readyNodes = count((machine) => machine.hasNode);
  const availableNodes = count((machine) => machine.hasBeenReady(spec.minReadySeconds));

  const needed = spec.replicas - limitsOf(spec.strategy, spec.replicas).unavailable;
  const orNone = (reason: string): string => (replicas ? reason : "NoReplicas");
  const scaling = (way: string): string => `Scaling ${way} from ${replicas} to ${desired} replicas`;
  const conditions = [
    condition(
      "Available",
      availableReplicas >= needed,
      "Available",
      "NotAvailable",
      `${availableReplicas} available replicas, at least ${needed} required`,
    ),
    activity(
      "RollingOut",
      upToDateReplicas < replicas,
      `Rolling out ${replicas - upToDateReplicas} not up-to-date replicas`,
    ),
    activity("Remediating", false),
    activity("ScalingDown", replicas > desired, scaling("down")),
    activity("ScalingUp", replicas < desired, scaling("up")),
    machinesReady(machines) ?? condition("MachinesReady", true, orNone("Ready"), ""),
    condition("MachinesUpToDate", upToDateReplicas === replicas, orNone("UpToDate"), "NotUpToDate"),
    activity("Paused", false),
    activity("Deleting", deleting, `Deleting ${replicas} Machine${replicas === 1 ? "" : "s"}`),
  ];
  const shortage = `Minimum availability requires ${needed} replicas, current ${availableNodes} available`;
  const oldConditions = ["Ready", "Available"].map((type) =>
    condition(type, availableNodes >= needed, undefined, "WaitingForAvailableMachines", shortage),
  );

  const surplus = (hasV1beta2 ? replicas : readyNodes) - desired;
  const status = {
    observedGeneration: generation,
    phase: surplus === 0 ? "Running" : surplus < 0 ? "ScalingUp" : "ScalingDown",
    // A count of 0 may be absent on a real server, so here it always is.
    replicas: replicas || undefined,
    readyReplicas: readyNodes || undefined,
    updatedReplicas: upToDateReplicas || undefined,
    availableReplicas: availableNodes || undefined,
    unavailableReplicas: replicas - availableNodes || undefined,
    conditions: setConditions(before?.conditions, oldConditions),
    v1beta2: {
      ...{ readyReplicas, availableReplicas, upToDateReplicas },
      conditions: setConditions(before?.v1beta2?.conditions, conditions, generation),
    },
  };
  return { status, counts: { replicas, upToDateReplicas, readyReplicas, availableReplicas } };
}

/** Names the machines that are not ready, grouped by their cause. */
function machinesReady(machines: Machine[]): Condition | undefined {
  const byCause = new Map<string, string[]>();
  for (const { name, readiness: { message } = {} } of machines) {
    if (message) byCause.set(message, [...(byCause.get(message) ?? []), name]);
  }
  if (!byCause.size) return undefined;
  const groups = [...byCause].map(
    ([cause, names]) => `* ${nameList("Machine", names)}:\n${cause.replace(/^/gm, "  ")}`,
  );
  const known = machines.some(({ readiness }) => readiness?.status === "False");
  const [status, reason] = known ? (["False", "NotReady"] as const) : (["Unknown", "ReadyUnknown"] as const);
  return { type: "MachinesReady", status, reason, message: groups.slice(0, 3).join("\n") };
}
