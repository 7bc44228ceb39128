import { own, same } from "../../core/values";
import type { Readiness } from "../../core/wait";
import type { ClusterSpec } from "../spec";
import { groupNamed, hasFailed, hasFailedItself, isBusy, ourGroups } from "./groups";
import type { Step } from "./steps";
import type { Live, WireCluster, WireGroup } from "./wire";

const READY: Readiness = { state: "ready" };

const statusOf = ({ status, status_reason }: WireCluster | WireGroup): string =>
  status_reason ? `${status}: ${status_reason}` : status;

export const failure = (reason: string): Readiness => ({ state: "failed", reason });

const groupsFailure = (groups: WireGroup[]): Readiness =>
  failure(groups.map((group) => `pool "${group.name}" is ${statusOf(group)}`).join("\n"));

/** Names every busy group. The Vexxhost driver says why on the cluster alone. */
function waiting({ cluster, groups }: Live): Readiness {
  const busy = groups.filter(isBusy);
  if (busy.length === 0) return { state: "waiting", awaited: "it is not ready", detail: statusOf(cluster) };
  const names = busy.map(({ name }) => `"${name}"`).join(", ");
  return {
    state: "waiting",
    awaited: busy.length > 1 ? `pools ${names} are not ready` : `pool ${names} is not ready`,
    detail: [...new Set([...busy.map(statusOf), cluster.status_reason])].filter(Boolean).join("; "),
  };
}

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

/** The default and the declared groups are complete, but for those in `except`. */
export function groupsReadiness(live: Live, spec: ClusterSpec, except: string[] = []): Readiness {
  const groups = ourGroups(live, spec).filter(
    ({ name, is_default }) => (is_default || own(spec.nodeGroups, name)) && !except.includes(name),
  );
  const failed = groups.filter(hasFailed);
  // Magnum stops following the groups of a failed cluster, so a busy one would never end.
  const stalled = failed.length > 0 && hasFailed(live.cluster);
  if (!stalled && (groups.some(isBusy) || isBusyItself(live))) return existence(live) ?? waiting(live);
  if (failed.length > 0) return existence(live) ?? groupsFailure(failed);
  const failedItself = except.length === 0 && hasFailedItself(live);
  return existence(live) ?? (failedItself ? failure(`it is ${statusOf(live.cluster)}`) : READY);
}

/** Magnum upgrades only an idle cluster, and patches only a built group. The rest must be able to unstick a busy one. */
export function mayBegin({ action, pool, shrinking }: Step, live: Live, spec: ClusterSpec): Readiness {
  const others = shrinking ? groupsReadiness(live, spec, shrinking) : (existence(live) ?? READY);
  const busy = action === "upgrade" ? isBusy(live.cluster) : action === "bounds" && isBusy(groupNamed(live, pool));
  return others.state === "ready" && busy ? waiting(live) : others;
}

/** Whether the step's group has changed since `before`. */
export const hasMoved = ({ pool }: Step, before: Live, live: Live): boolean =>
  !same(groupNamed(live, pool), groupNamed(before, pool));

/**
 * How a step has fared. After a 202 Magnum serves the old status for a while, so a failure counts only once the group
 * has `moved`. `undefined` while there is no sign of the step.
 */
export function outcomeOf(step: Step, live: Live, moved: boolean, untilBegun: boolean): Readiness | undefined {
  const group = groupNamed(live, step.pool);
  if (moved && group && hasFailed(group)) return groupsFailure([group]);
  const done = step.isDone(live, moved);
  if (untilBegun && (done || (moved && step.action === "remove"))) return READY;
  const busy = isBusy(group) || (step.action === "upgrade" ? isBusy(live.cluster) : isBusyItself(live));
  return existence(live) ?? (busy ? waiting(live) : done ? READY : undefined);
}

function health({ health_status, health_status_reason }: WireCluster): Readiness {
  if (health_status === "HEALTHY") return READY;
  if (health_status !== "UNHEALTHY") {
    return { state: "ready", unchecked: "Magnum reports no health for it, so the nodes' readiness was not checked." };
  }
  const checks = Object.entries(health_status_reason ?? {});
  const faults = checks.filter(([, value]) => !/^(ok|true|ready)$/i.test(String(value)));
  const detail = faults.map(([check, value]) => `${check} is ${String(value)}`).join(", ");
  return { state: "waiting", awaited: "it is UNHEALTHY", detail };
}

export function readiness(live: Live, spec: ClusterSpec): Readiness {
  const groups = groupsReadiness(live, spec);
  return groups.state === "ready" && spec.waitFor !== "provisioned" ? health(live.cluster) : groups;
}
