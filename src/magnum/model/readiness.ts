import { same } from "../../core/values";
import type { Readiness } from "../../core/wait";
import type { ClusterSpec } from "../spec";
import { groupNamed, hasFailed, hasFailedItself, isBusy, keptGroups } from "./groups";
import { faultsOf, hasHealth } from "./health";
import type { Evidence } from "./history";
import { NO_HEALTH, nodesReadiness } from "./nodes";
import { rolloutReadiness, versionReadiness } from "./rollout";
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
  const groups = keptGroups(live, spec).filter(({ name }) => !except.includes(name));
  const failed = groups.filter(hasFailed);
  // Magnum stops following the groups of a failed cluster, so a busy one would never end.
  const stalled = failed.length > 0 && hasFailed(live.cluster);
  if (!stalled && (groups.some(isBusy) || isBusyItself(live))) return existence(live) ?? waiting(live);
  if (failed.length > 0) return existence(live) ?? groupsFailure(failed);
  const failedItself = except.length === 0 && hasFailedItself(live);
  return existence(live) ?? (failedItself ? failure(`it is ${statusOf(live.cluster)}`) : READY);
}

/** Magnum upgrades only an idle cluster, and patches only a built group. The rest must be able to unstick a busy one. */
export function mayBegin({ action, pool }: Step, live: Live): Readiness {
  const busy = action === "upgrade" ? isBusy(live.cluster) : action === "bounds" && isBusy(groupNamed(live, pool));
  return existence(live) ?? (busy ? waiting(live) : READY);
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
  if (busy) return existence(live) ?? waiting(live);
  return existence(live) ?? (done ? READY : undefined);
}

/** What one read says. Its health may date from before the last write. */
export function readiness(live: Live, spec: ClusterSpec): Readiness {
  const groups = groupsReadiness(live, spec);
  if (groups.state !== "ready") return groups;
  if (!hasHealth(live.cluster)) return { state: "ready", unchecked: NO_HEALTH };
  const faults = faultsOf(live).map(({ text }) => text);
  return faults.length > 0 ? { state: "waiting", awaited: "it is UNHEALTHY", detail: faults.join(", ") } : READY;
}

/** Whether an operation has reached what `waitFor` asks for. */
export function endReadiness(spec: ClusterSpec, { history, rollout }: Evidence): Readiness {
  if (spec.waitFor === "none") return READY;
  const groups = groupsReadiness(history.live, spec);
  if (groups.state !== "ready") return groups;
  if (spec.waitFor === "provisioned") return versionReadiness(history.live, rollout);
  const rolled = rolloutReadiness(history.live, spec, rollout);
  if (rolled.state !== "ready") return rolled;
  const nodes = nodesReadiness(history, keptGroups(history.live, spec));
  if (nodes.state !== "ready") return nodes;
  return { state: "ready", unchecked: [rolled.unchecked, nodes.unchecked].filter(Boolean).join("\n") || undefined };
}
