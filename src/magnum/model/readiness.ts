import { keysOf, own, same } from "../../core/values";
import type { Readiness } from "../../core/wait";
import type { ClusterSpec } from "../spec";
import { groupNamed, hasFailed, isBusy, ourGroups } from "./groups";
import type { Step } from "./steps";
import type { Live, WireCluster, WireGroup } from "./wire";

const READY: Readiness = { state: "ready" };

const statusOf = ({ status, status_reason }: WireCluster | WireGroup): string =>
  status_reason ? `${status}: ${status_reason}` : status;

const failure = (reason: string): Readiness => ({ state: "failed", reason });

const groupFailure = (group: WireGroup): Readiness => failure(`pool "${group.name}" is ${statusOf(group)}`);

const waiting = ({ cluster }: Live, group?: WireGroup): Readiness => ({
  state: "waiting",
  awaited: `${group ? `pool "${group.name}"` : "it"} is not ready`,
  detail: statusOf(group ?? cluster),
  progress: group && cluster.status,
});

/** Magnum accepts a write to a cluster that is not, or no longer, there to be changed, and then drops it. */
function existence(live: Live): Readiness | undefined {
  const { cluster } = live;
  if (cluster.status === "CREATE_IN_PROGRESS") return waiting(live);
  if (cluster.status.startsWith("DELETE_")) return failure(`it is ${statusOf(cluster)}`);
  if (cluster.status !== "CREATE_FAILED") return undefined;
  const reason = cluster.status_reason ?? live.groups.find((group) => group.status_reason)?.status_reason;
  return failure(
    `it is CREATE_FAILED${reason ? `: ${reason}` : ""}\n` +
      "Magnum cannot repair that: delete the cluster first, with `pulumi destroy --target` and its URN",
  );
}

/** The cluster's status sums up everyone's groups. It speaks for itself only when no group explains it. */
const isBusyItself = ({ cluster, groups }: Live): boolean => isBusy(cluster) && !groups.some(isBusy);

/** Magnum upgrades only an idle cluster, and rebounds only a built group. The rest must be able to unstick a busy one. */
export function mayBegin({ action, pool }: Step, live: Live): Readiness {
  const group = groupNamed(live, pool);
  if (action === "upgrade" && isBusy(live.cluster)) return existence(live) ?? waiting(live, live.groups.find(isBusy));
  return existence(live) ?? (action === "bound" && isBusy(group) ? waiting(live, group) : READY);
}

/**
 * How a step has fared. After a 202 Magnum serves the old status for a while, so a failure counts only once the group
 * has changed. `undefined` while there is no sign of the step.
 */
export function outcomeOf(step: Step, before: Live, live: Live, untilBegun: boolean): Readiness | undefined {
  const group = groupNamed(live, step.pool);
  const moved = !same(group, groupNamed(before, step.pool));
  if (moved && group && hasFailed(group)) return groupFailure(group);
  const done = step.isDone(live, moved);
  if (untilBegun && (done || (moved && step.action === "remove"))) return READY;
  if (isBusy(group) || isBusyItself(live)) return existence(live) ?? waiting(live, isBusy(group) ? group : undefined);
  return existence(live) ?? (done ? READY : undefined);
}

function health({ health_status, health_status_reason }: WireCluster): Readiness {
  if (health_status === "HEALTHY") return READY;
  if (health_status !== "UNHEALTHY") {
    return { state: "ready", unchecked: "Magnum reports no health for it, so the nodes' readiness was not checked." };
  }
  const faults = Object.entries(health_status_reason ?? {}).filter(([, value]) => !/^(ok|true)$/i.test(String(value)));
  const detail = faults.map(([check, value]) => `${check} is ${String(value)}`).join(", ");
  return { state: "waiting", awaited: "it is UNHEALTHY", detail };
}

/** The default and the declared groups are complete. */
export function groupsReadiness(live: Live, spec: ClusterSpec): Readiness {
  const groups = ourGroups(live, spec).filter((group) => group.is_default || own(spec.nodeGroups, group.name));
  const [busy, failed] = [groups.find(isBusy), groups.find(hasFailed)];
  if (busy || isBusyItself(live)) return existence(live) ?? waiting(live, busy);
  if (failed) return existence(live) ?? groupFailure(failed);
  const failedItself = hasFailed(live.cluster) && !live.groups.some(hasFailed);
  return existence(live) ?? (failedItself ? failure(`it is ${statusOf(live.cluster)}`) : READY);
}

export function readiness(live: Live, spec: ClusterSpec, start: Live): Readiness {
  // As when an interrupted removal was reverted. One that was missing from the start is drift, which awaits a refresh.
  const lost = keysOf(spec.nodeGroups).find((pool) => groupNamed(start, pool) && !groupNamed(live, pool));
  if (lost) return failure(`pool "${lost}" has been deleted in the meantime`);
  const readiness = groupsReadiness(live, spec);
  return readiness.state === "ready" && spec.waitFor !== "provisioned" ? health(live.cluster) : readiness;
}
