import { counted } from "../../core/plan/render";
import { same } from "../../core/values";
import { describeWait, type Readiness } from "../../core/wait";
import { controlPlaneCounts, controlPlaneSize, hasRoomToRoll, isReady, nodesOf, poolCounts } from "./counts";
import { type Condition, isDeleting, isTrue, type Live, poolNamed, type WireCluster, type WirePool } from "./wire";

export interface Goal {
  waitFor: "workers" | "provisioned";
  pools: string[];
  /** The ids of pools that must be gone. */
  removed?: string[];
  /** Encryption was just asked for. */
  encrypted?: boolean;
  /** So was another version of the node agent. */
  agent?: boolean;
  /** `updateFailed` stays set after a failure, so the one from before our writes is not ours. */
  earlierFailure?: Condition;
}

type Awaited = { awaited: string; detail?: string } | undefined;

/** The counts, and the server's word on the first node that is not ready. */
function shortfall(live: Live, ready: number, desired: number, pool?: WirePool): string {
  const reasons = nodesOf(live, pool)
    .filter((node) => !isReady(node))
    .flatMap(({ name, conditions: { pending, provisioning, kubernetesReady } }) => {
      const message = ([pending, provisioning].find(isTrue) ?? kubernetesReady).message;
      return message ? [`${name}: ${message}`] : [];
    });
  return [`${ready} of ${counted(desired, "node")} ready`, ...reasons.slice(0, 1)].join("; ");
}

function rolloutAwaited(live: Live): Awaited {
  const { conditions, controlPlaneConfig: config, ...cluster } = live.cluster;
  const { desired, running, upToDate } = controlPlaneCounts(live);
  if (!cluster.enableCPNodeRecycling || !hasRoomToRoll(desired, config?.maxSurge)) return undefined;
  // Until each node is held against the new configuration, "up to date" is about the old one.
  const compared = nodesOf(live).every(({ controlPlaneRollout }) => {
    const target = controlPlaneRollout?.desiredConfigurationID;
    return !target || !config?.configurationId || target === config.configurationId;
  });
  const busy = [conditions.controlPlaneUpgrading, conditions.cpNodesRecycling].some(isTrue);
  const upgraded = live.controlPlane?.kubernetesVersion === cluster.controlPlaneKubernetesVersion;
  if (compared && !busy && upgraded && upToDate === running) return undefined;
  return {
    awaited: "the control plane is not up to date",
    detail: `${counted(compared ? running - upToDate : running, "old node")} to replace`,
  };
}

function controlPlaneAwaited(live: Live, goal: Goal): Awaited {
  const { conditions, controlPlaneConfig, etcdEncrypted, nodeAgentUpgrade } = live.cluster;
  const { desired, running, ready } = controlPlaneCounts(live);
  const operation = conditions.updateInProgress;
  if (operation?.type === "etcd_encryption" || (goal.encrypted && !etcdEncrypted)) {
    return { awaited: "etcd is not encrypted", detail: operation?.message };
  }
  if (ready < desired) return { awaited: "the control plane is not ready", detail: shortfall(live, ready, desired) };
  if (goal.agent && nodeAgentUpgrade) {
    return { awaited: "the node agent is not upgraded", detail: nodeAgentUpgrade.errorMessage };
  }
  const surplus = running - controlPlaneSize(running, desired, controlPlaneConfig?.autoScaleDownDisabled);
  const shrinking = { awaited: "the control plane is not at its size", detail: `${counted(surplus, "node")} to go` };
  return rolloutAwaited(live) ?? (surplus > 0 ? shrinking : undefined);
}

function poolAwaited(live: Live, name: string, goal: Goal): Awaited {
  const [pool, awaited] = [poolNamed(live, name)!, `pool "${name}" is not ready`];
  const { provisioned, provisioning } = pool.conditions;
  if (!isTrue(provisioned)) return { awaited, detail: provisioning.message };
  const { ready, desired } = poolCounts(live, pool);
  if (goal.waitFor === "provisioned" || pool.autoProvisionDisabled || ready >= desired) return undefined;
  return { awaited, detail: shortfall(live, ready, desired, pool) };
}

function progressOf(live: Live, goal: Goal): string {
  const pools = goal.pools.flatMap((name) => poolNamed(live, name) ?? []);
  return [{ name: "control plane", ...controlPlaneCounts(live) }]
    .concat(pools.map((pool) => ({ name: pool.name, ...poolCounts(live, pool) })))
    .map(({ name, ready, desired }) => `${name} ${Math.min(ready, desired)}/${desired}`)
    .join(", ");
}

export function clusterReadiness(live: Live, goal: Goal): Readiness {
  const { provisioning, provisioned, updateFailed } = live.cluster.conditions;
  const failed = (what: string, { message }: Condition): Readiness => ({
    state: "failed",
    reason: `${what}: ${message || "NVKE gives no reason"}`,
  });
  if (isDeleting(live.cluster)) return { state: "failed", reason: "it is being deleted outside Pulumi" };
  if (provisioning.status === "False" && provisioned.status === "False")
    return failed("its creation failed", provisioning);
  if (isTrue(updateFailed) && !same(updateFailed, goal.earlierFailure))
    return failed("the update failed", updateFailed!);

  const missing = goal.pools.filter((name) => !poolNamed(live, name)).map((name) => `pool "${name}"`);
  if (missing.length > 0) return { state: "failed", reason: `${missing.join(", ")} was deleted outside Pulumi` };

  const leaving = live.pools.filter(({ id }) => goal.removed?.includes(id));
  const [next, ...others] = [
    isTrue(provisioned) ? undefined : { awaited: "it is not provisioned", detail: provisioning.message },
    goal.waitFor === "workers" ? controlPlaneAwaited(live, goal) : undefined,
    ...goal.pools.map((name) => poolAwaited(live, name, goal)),
    ...leaving.map(({ name, conditions }) => ({
      awaited: `pool "${name}" is not gone`,
      detail: conditions.deleting.message,
    })),
  ].filter((awaited) => awaited !== undefined);
  if (!next) return { state: "ready" };
  const earlier = isTrue(updateFailed) && `an earlier update failed: ${updateFailed!.message}`;
  const detail = [next.detail, ...others.map((other) => describeWait({ state: "waiting", ...other })), earlier]
    .filter(Boolean)
    .join("; ");
  return { state: "waiting", ...next, detail, progress: progressOf(live, goal) };
}

/** `earlier` is the condition from before our request, whose failure is an older attempt's. */
export function deletionReadiness(cluster: WireCluster | undefined, earlier: Condition): Readiness {
  if (!cluster) return { state: "ready" };
  const { deleting } = cluster.conditions;
  return deleting.message?.startsWith("Workflow failed:") && !same(deleting, earlier)
    ? { state: "failed", reason: `its deletion failed: ${deleting.message}` }
    : { state: "waiting", awaited: "it is not gone", detail: deleting.message };
}
