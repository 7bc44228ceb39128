import type { PlanContext } from "../../core/backend";
import { NOT_KNOWN, showDifferences, showValue } from "../../core/plan/worded";
import { subjectOf, TAKEN_OVER } from "../../core/plan/worded-line";
import { hasUnknown, isUnknown, keysOf, own, sum } from "../../core/values";
import type { ClusterSpec, NodeCounts, Pool } from "../spec";
import { forNewNodes, IN_PLACE, leaving, lineFor, type NvkeChange, type Outcome } from "./change";
import { poolCounts } from "./counts";
import { type Edit, editOf, editsBetween, type Forecast, forecast, isDoubtful, POOL_FIELDS } from "./fields";
import { isDeclaredPool, ownerIn } from "./marks";
import { outputsIn, poolFields } from "./observe";
import { isOlder, minorsBetween } from "./versions";
import { type Live, poolNamed, type WirePool } from "./wire";

function sizing(will: Forecast, { running }: NodeCounts): Outcome {
  const [desired, manual] = [will<number>("desiredNodeCount"), will("autoProvisionDisabled")];
  if (isUnknown(desired)) return { effect: "scales" };
  if (desired < running) {
    return { effect: "in place", note: `which ${leaving(running)} until you delete ${running - desired}` };
  }
  if (desired === running) return IN_PLACE;
  if (manual === true) return { effect: "in place", note: "which adds no node while autoProvisionDisabled is set" };
  return { effect: "scales", machines: desired - running, uncertain: isUnknown(manual) };
}

/** NVKE's guides say that running nodes stay, and its API reference that they roll. Both hold while it may recycle none. */
function rebuilding(edits: Edit[], will: Forecast, { running, upToDate }: NodeCounts): Outcome {
  const rebuilds = edits.some(({ reach }) => reach === "nodes");
  const [budget, machines] = [will<number>("recycleBudget"), rebuilds ? running : running - upToDate];
  const recycles = will("autoModeDisabled") !== true && Boolean(budget || will("maxSurge"));
  if (!recycles || machines === 0) return rebuilds ? forNewNodes(running) : IN_PLACE;
  const note = `which ${leaving(machines)} unless NVKE recycles`;
  const atATime = isUnknown(budget) || budget === 0 ? undefined : Math.min(budget, machines);
  return { effect: "rolls", uncertain: true, machines, atATime, note };
}

function poolChanges(before: Pool, after: Pool, wire: WirePool | undefined, counts: NodeCounts): NvkeChange[] {
  const edits = editsBetween(POOL_FIELDS, poolFields(before), poolFields(after), wire);
  const will = forecast(POOL_FIELDS, wire ?? before, edits);
  const version = editOf(edits, "kubernetesVersion") as { from?: string; to: string } | undefined;
  const downgrade: Outcome = { effect: "refused", note: "but NVKE does not downgrade a pool." };
  const fixed = (some: Edit[]): Outcome =>
    some.every(isDoubtful)
      ? { effect: "in place", note: "which is refused if it differs" }
      : { effect: "refused", note: "which is fixed. Add a pool of another name, and remove this one." };
  return [
    ...lineFor(edits, ["fixed"], fixed),
    ...lineFor(edits, ["size"], () => sizing(will, counts)),
    ...lineFor(edits, ["nodes", "rollout"], (some) =>
      isOlder(version?.to, version?.from) ? downgrade : rebuilding(some, will, counts),
    ),
    ...lineFor(edits, ["setting"], () => IN_PLACE),
  ];
}

export function poolAddition(pool: Pool, clusterVersion: string): NvkeChange {
  if (isUnknown(pool)) return { effect: "scales", what: `added ${NOT_KNOWN}`, uncertain: true };
  if (isOlder(pool.kubernetesVersion, clusterVersion)) {
    const what = `cannot start at ${pool.kubernetesVersion}: a new pool takes the control plane's ${clusterVersion}.`;
    return { effect: "refused", what: `${what} Raise or remove its kubernetesVersion.` };
  }
  const what = `added with desiredNodeCount ${showValue(pool.desiredNodeCount)}`;
  if (hasUnknown([pool.desiredNodeCount, pool.autoProvisionDisabled]))
    return { effect: "scales", what, uncertain: true };
  return { effect: "scales", what, machines: pool.autoProvisionDisabled ? 0 : pool.desiredNodeCount, add: pool };
}

const NOT_OURS: NvkeChange = {
  effect: "refused",
  what: "exists, and Pulumi did not create it. Choose another name, or give the pool `adopt: true` and keep that.",
};

/** A pool that is new to the program exists already: ours from an update that was cut off, or someone else's. */
function poolTakeover(pool: Pool, wire: WirePool, counts: NodeCounts): NvkeChange[] {
  const changes = poolChanges({} as Pool, pool, wire, counts);
  if (ownerIn(wire)) return [{ effect: "in place", what: "added already", add: pool }, ...changes];
  if (!pool.adopt) return [NOT_OURS];
  const differing = changes.filter(({ what }) => !what.includes(NOT_KNOWN)).map(subjectOf);
  if (differing.length === 0) return [{ effect: "in place", what: TAKEN_OVER, add: pool }];
  return [{ effect: "refused", what: `exists, but differs (live -> program): ${differing.join("; ")}` }];
}

/** The version that a new pool takes. */
function startingVersion({ controlPlaneKubernetesVersion: next }: ClusterSpec, { live }: PlanContext<Live>): string {
  const current = live?.cluster.controlPlaneKubernetesVersion;
  return isOlder(next, current) ? current! : next;
}

function planPool(name: string, olds: ClusterSpec, news: ClusterSpec, facts: PlanContext<Live>): NvkeChange[] {
  const { live } = facts;
  const [before, after, wire] = [own(olds.nodePools, name), own(news.nodePools, name), live && poolNamed(live, name)];
  const size = before?.desiredNodeCount ?? 0;
  const remembered = own(outputsIn(facts).poolStatus, name);
  const counts =
    live && wire ? poolCounts(live, wire) : (remembered ?? { desired: size, running: size, ready: 0, upToDate: size });
  if (!before) {
    if (wire && !isUnknown(after)) return poolTakeover(after!, wire, counts);
    return [poolAddition(after!, startingVersion(news, facts))];
  }
  if (isUnknown(after)) return [{ effect: "deletes", what: NOT_KNOWN, machines: counts.running, uncertain: true }];
  const foreign = live && wire && !isDeclaredPool(live.cluster, wire, after ?? before);
  if (!after) {
    if (foreign) return [{ effect: "in place", what: "is no longer the one that Pulumi created, and is left alone" }];
    return [{ effect: "deletes", what: "removed", machines: live && !wire ? 0 : counts.running, remove: true }];
  }
  const adoption = showDifferences(before.adopt ?? false, after.adopt ?? false, "adopt");
  const changes = poolChanges(before, after, wire, counts).concat(
    adoption ? { effect: "in place", what: adoption } : [],
  );
  if (changes.length === 0 || !live || (wire && !foreign)) return changes;
  return [foreign ? NOT_OURS : { effect: "refused", what: "was deleted outside Pulumi. Run `pulumi refresh`." }];
}

/** Kubernetes does not support a node of a later minor version than its API server. */
function unlessAhead(change: NvkeChange, starting: string, staysAt: string | undefined): NvkeChange {
  const isNew = change.add !== undefined && change.effect === "scales";
  const version = isNew ? starting : (editOf(change.edits ?? [], "kubernetesVersion")?.to as string | undefined);
  if (change.effect === "refused" || minorsBetween(staysAt, version) <= 0) return change;
  const what = `would be at ${version}, but the control plane's nodes stay at ${staysAt}.`;
  return { effect: "refused", what: `${what} Set \`enableCPNodeRecycling\`, which upgrades them first.` };
}

/** `staysAt` is the version that the control plane goes on running, if NVKE may not replace its nodes. */
export function planPools(
  olds: ClusterSpec,
  news: ClusterSpec,
  facts: PlanContext<Live>,
  staysAt?: string,
): NvkeChange[] {
  if (isUnknown(news.nodePools)) {
    const machines = sum(Object.values(outputsIn(facts).poolStatus).map(({ running }) => running)) || undefined;
    return [{ effect: machines ? "deletes" : "scales", what: `nodePools ${NOT_KNOWN}`, machines, uncertain: true }];
  }
  const starting = startingVersion(news, facts);
  return keysOf(olds.nodePools, news.nodePools).flatMap((pool) =>
    planPool(pool, olds, news, facts).map((change) => ({ ...unlessAhead(change, starting, staysAt), pool })),
  );
}
