import type { PlanContext } from "../../core/backend";
import type { Unchecked } from "../../core/plan/change";
import { own, same } from "../../core/values";
import { deferredPools, endsHold, pauseOf } from "./annotations";
import { type Cluster, type Deployment, type Live, type LivePool, poolOf } from "./cluster";
import { deploymentsOf, heldPools, poolCounts } from "./counts";
import { type CapiChange, edited, type Editor } from "./edits";
import { type PoolOwner, poolOwners, recordedRoll } from "./ownership";
import { between, type Count, countOf } from "./transition";

// What a forecast needs to know of a plan and of each pool, worked out once.

export interface ForecastContext extends PlanContext<Live> {
  live: Live;
  /** `live` is made up from state. */
  offline: boolean;
  /** The pools that the program declares. */
  pools: string[];
}

export interface PlanFacts extends ForecastContext {
  editor: Editor;
  changes: CapiChange[];
  /** The cluster with all the edits. */
  after: Cluster;
  /** An earlier update has written some of this, and did not see it to its end. */
  rerun: boolean;
}

export interface PoolFacts {
  before: LivePool;
  /** Absent if the plan removes it. */
  after?: LivePool;
  /** The plan's changes of its fields. */
  changes: CapiChange[];
  deployment?: Deployment;
  /** The size that it has been given. */
  given: Count;
  ours: boolean;
  /** Set if the pool is another resource's. */
  otherOwner?: PoolOwner;
  /** It waits for a deferred upgrade. */
  held: boolean;
  /** The plan ends a pause or a deferral that held it. */
  released: boolean;
  /** Work that was written earlier is ours to finish. */
  resuming: boolean;
  /** Why the counts that we have may not show all such work. */
  doubt?: Unchecked;
}

/** A killed update leaves no trace in state, but the server has what it wrote. */
function isWritten({ edit }: CapiChange, { live: { cluster }, offline }: ForecastContext, editor: Editor): boolean {
  if (offline || !edit || edit.op === "set metadata") return false;
  // Only the end of a pause leaves something to wait for.
  if (edit.op === "pause") return edit.from === true && !cluster.pausedBy;
  return same(edited(cluster, [edit], editor).topology, cluster.topology);
}

export function planFacts(changes: CapiChange[], context: ForecastContext, editor: Editor, after: Cluster): PlanFacts {
  const rerun =
    !!context.unfinished || changes.some((line) => line.pool === undefined && isWritten(line, context, editor));
  return { ...context, changes, editor, after, rerun };
}

/** The topology controller has yet to act on the spec that the server has. */
export function isTopologyBehind(cluster: Cluster): boolean {
  const { topologyReconciled, observedGeneration } = cluster.status;
  const reached = topologyReconciled?.observedGeneration ?? observedGeneration ?? Infinity;
  return reached < (cluster.metadata.generation ?? 0) || pauseOf(cluster) !== undefined;
}

/** Whether the counts that the server shows cover everything written so far. */
export function doubtAbout({ cluster }: Live, deployment: Deployment | undefined): Unchecked | undefined {
  if (pauseOf(cluster)) return "paused";
  if (isTopologyBehind(cluster)) return "underWay";
  if (deployment) return deployment.observed ? undefined : "underWay";
  const { desired = 0, existing = 0, upToDate = 0 } = cluster.status.totals?.workers ?? {};
  return existing !== desired || upToDate !== existing || recordedRoll(cluster) ? "hidden" : undefined;
}

export const isRolling = (deployment: Deployment | undefined): boolean =>
  !!deployment && deployment.counts.upToDate < deployment.counts.existing;

function isUpgrading({ topology, status }: Cluster, deployment: Deployment | undefined): boolean {
  const { version = topology.version } = deployment ?? {};
  const upgrading = status.topologyReconciled?.reason === "ClusterUpgrading";
  return version !== topology.version || (isRolling(deployment) && upgrading);
}

/** Since state was written, the autoscaler may have taken a pool anywhere within its bounds. */
function givenSize({ name, autoscale }: LivePool, seen: number | undefined, plan: PlanFacts): Count {
  if (!plan.offline) return countOf(seen, "hidden");
  const last = own(plan.outputs.poolStatus, name)?.desired ?? seen;
  // No machine moves during a pause, and a mere possibility must not be refused because of it.
  if (!autoscale || pauseOf(plan.after, name)) return countOf(last, "hidden");
  return between(Math.min(autoscale.min, last ?? Infinity), Math.max(autoscale.max, last ?? 0));
}

/** By name, for the pools that the cluster has now. */
export function poolFacts(plan: PlanFacts): Map<string, PoolFacts> {
  const { live, after: next, offline, rerun } = plan;
  const { cluster } = live;
  const [deployments, counts, ownerOf] = [deploymentsOf(live), poolCounts(live), poolOwners(cluster)];
  const held = heldPools(next, (pool) => deployments.get(pool)?.version ?? cluster.topology.version);
  const [deferred, stillDeferred] = [deferredPools(cluster.topology.pools), deferredPools(next.topology.pools)];
  const unheld = endsHold(cluster, next);
  const factsOf = (before: LivePool): PoolFacts => {
    const { name } = before;
    const [deployment, ours] = [deployments.get(name), plan.pools.includes(name)];
    const changes = plan.changes.filter(({ pool, edit }) => pool === name && edit?.op === "set pool");
    const unpaused = (unheld || !!pauseOf(cluster, name)) && !pauseOf(next, name);
    // An upgrade is the cluster's to finish, whoever owns the pool.
    const leftOver = rerun && (ours || isUpgrading(cluster, deployment));
    const resuming =
      !offline && (unpaused || leftOver || changes.some((line) => line.group && isWritten(line, plan, plan.editor)));
    const doubt = offline ? undefined : doubtAbout(live, deployment);
    return {
      before,
      after: poolOf(next, name),
      changes,
      deployment,
      given: givenSize(before, counts.get(name)?.desired, plan),
      ours,
      otherOwner: ours || offline ? undefined : ownerOf(name),
      held: held.has(name),
      released: unpaused || (deferred.has(name) && !stillDeferred.has(name)),
      resuming,
      doubt: resuming || (doubt === "hidden" && changes.some(({ group }) => group)) ? doubt : undefined,
    };
  };
  return new Map(cluster.topology.pools.map((pool) => [pool.name, factsOf(pool)]));
}
