import type { PlanContext } from "../../core/backend";
import { change, type FieldChange, fieldChanges, isKnown, uncheckedIf, withPossibleRoll } from "../../core/plan/change";
import { each, type FieldOutcome } from "../../core/plan/fields";
import { hasUnknown, isUnknown, keysOf, own, sum } from "../../core/values";
import { minorsBetween } from "../../core/version";
import type { ClusterSpec, NodeCounts, Pool } from "../spec";
import { changesIn, forNewNodes, IN_PLACE, inPlace, leaving, type NvkeChange, refused } from "./change";
import { poolCounts } from "./counts";
import { compare, type Comparison, POOL_DEFAULTS } from "./fields";
import { isDeclaredPool, ownerIn, wasAddedBy } from "./ownership";
import { outputsIn, poolFields } from "./observe";
import { isOlder } from "./versions";
import { isDeleting, type Live, poolNamed, type WirePool } from "./wire";

type Context = PlanContext<Live>;

/** What a node is built from. */
const NODE_INPUTS = [
  ...["kubernetesVersion", "systemReservedMemory", "kubeReservedMemory"],
  ...["nico.release", "nico.subnetIDs", "nico.vpcPrefixIDs", "nico.diskSelectionStrategy"],
];
const RECYCLING = ["recycleBudget", "maxSurge", "autoModeDisabled"];

const field = (pool: string, input: string, before: unknown, after: unknown): FieldChange => ({
  path: ["nodePools", pool, input],
  before,
  after,
});

function sizing({ will }: Comparison, { running }: NodeCounts): FieldOutcome {
  const [desired, manual] = [will<number>("desiredNodeCount"), will("autoProvisionDisabled")];
  if (isUnknown(desired)) return { effect: "scales", unchecked: ["unknownInput"] };
  if (desired < running) return inPlace(`${leaving(running)} until you delete the surplus`);
  if (desired === running) return IN_PLACE;
  if (manual === true) return inPlace("adds no node while autoProvisionDisabled is set");
  return {
    effect: "scales",
    machines: { count: desired - running },
    unchecked: uncheckedIf(isUnknown(manual), "unknownInput"),
  };
}

/** NVKE's guides say that running nodes stay, and its API reference that they roll. Both hold while it may recycle none. */
function rebuilding(
  fields: FieldChange[],
  { will, was, editOf }: Comparison,
  { running, upToDate }: NodeCounts,
): FieldOutcome {
  if (isOlder(editOf("kubernetesVersion")?.to as string, was("kubernetesVersion"))) {
    return refused("but NVKE does not downgrade a pool.");
  }
  const rebuilds = fields.some(({ path }) => !RECYCLING.includes(path.at(-1) as string));
  const [budget, count] = [will<number>("recycleBudget"), rebuilds ? running : running - upToDate];
  const recycles = will("autoModeDisabled") !== true && Boolean(budget || will("maxSurge"));
  if (!recycles || count === 0) return rebuilds ? forNewNodes(running) : IN_PLACE;
  const atATime = isUnknown(budget) || budget === 0 ? undefined : Math.min(budget, count);
  const note = `, which ${leaving(count)} unless NVKE recycles`;
  return { effect: "rolls", unchecked: ["unpublished"], machines: { count, atATime }, note };
}

function poolChanges(
  pool: string,
  before: Pool,
  after: Pool,
  wire: WirePool | undefined,
  counts: NodeCounts,
  resuming = false,
): NvkeChange[] {
  const comparison = compare(POOL_DEFAULTS, poolFields(before), poolFields(after), wire, ["nodePools", pool]);
  const fixed = (fields: FieldChange[]): FieldOutcome =>
    fields.some((each) => isKnown(each) && !comparison.edits.get(each)?.unseen)
      ? refused("which is fixed. Add a pool of another name, and remove this one.")
      : inPlace("is refused if it differs");
  const table = {
    "": fixed,
    ...each(["desiredNodeCount", "autoProvisionDisabled"], () => sizing(comparison, counts)),
    ...each([...NODE_INPUTS, ...RECYCLING], (fields) => rebuilding(fields, comparison, counts)),
    ...each(["description", "provisioningMonitorDisabled"], IN_PLACE),
  };
  const [changes, size] = [changesIn(comparison, table, pool), sizing(comparison, counts)];
  // A killed update leaves no trace in state, but NVKE has its higher count, and may list the nodes before they are ready.
  const killed = after.desiredNodeCount > before.desiredNodeCount && counts.desired === after.desiredNodeCount;
  const unfinished = (resuming && size.effect === "scales") || (killed && counts.ready < counts.desired);
  const stillGrows = unfinished && !changes.some(({ effect }) => effect === "scales");
  return stillGrows ? [...changes, change({ ...size, action: "resume", pool })] : changes;
}

export function poolAddition(pool: string, declared: Pool, clusterVersion: string): NvkeChange {
  const { desiredNodeCount: size = declared, kubernetesVersion: version, autoProvisionDisabled: manual } = declared;
  if (isOlder(version, clusterVersion)) {
    const reason = "but a new pool takes the control plane's version, which is later. Raise or remove it.";
    return change({
      ...refused(reason),
      action: "create",
      pool,
      fields: [field(pool, "kubernetesVersion", undefined, version)],
    });
  }
  return change({
    action: "create",
    effect: "scales",
    pool,
    fields: [field(pool, "desiredNodeCount", undefined, size)],
    ...(hasUnknown([size, manual])
      ? { unchecked: ["unknownInput"] }
      : { machines: { count: manual ? 0 : (size as number) } }),
  });
}

const notOurs = (pool: string): NvkeChange =>
  change({
    effect: "refused",
    pool,
    note: "exists, and this resource did not create it. Choose another name, or give the pool `adopt: true` and keep that.",
  });

/** A pool that is new to the program exists already: ours from an update that was cut off, or someone else's. */
function poolTakeover(declared: Pool, wire: WirePool, counts: NodeCounts, { requester }: Context): NvkeChange[] {
  const pool = wire.name;
  const isOurs = wasAddedBy(wire, requester);
  const changes = poolChanges(pool, {} as Pool, declared, wire, counts, isOurs);
  if (isOurs) return [change({ action: "create", effect: "in place", pool, note: "already" }), ...changes];
  if (!declared.adopt) return [notOurs(pool)];
  const fields = changes.flatMap((line) => line.fields.filter(isKnown));
  if (fields.length === 0) return [change({ action: "adopt", effect: "in place", pool })];
  return [
    change({
      effect: "refused",
      pool,
      fields,
      note: "(live -> program): the pool to adopt differs. Make the program match.",
    }),
  ];
}

/** The version that a new pool takes. */
function startingVersion({ controlPlaneKubernetesVersion: next }: ClusterSpec, { live }: Context): string {
  const current = live?.cluster.controlPlaneKubernetesVersion;
  return isOlder(next, current) ? current! : next;
}

function planPool(pool: string, olds: ClusterSpec, news: ClusterSpec, context: Context): NvkeChange[] {
  const { live, unfinished } = context;
  const [before, after, wire] = [own(olds.nodePools, pool), own(news.nodePools, pool), live && poolNamed(live, pool)];
  const size = before?.desiredNodeCount ?? 0;
  const remembered = own(outputsIn(context).poolStatus, pool) ?? {
    desired: size,
    running: size,
    ready: 0,
    upToDate: size,
  };
  const counts = live && wire ? poolCounts(live, wire) : remembered;
  if (!before) {
    if (wire && !isUnknown(after)) return poolTakeover(after!, wire, counts, context);
    return [poolAddition(pool, after!, startingVersion(news, context))];
  }
  if (isUnknown(after)) {
    const fields = [{ path: ["nodePools", pool], before, after, style: "event" } satisfies FieldChange];
    return withPossibleRoll(
      change({ effect: "deletes", pool, fields, machines: { count: counts.running }, unchecked: ["unknownInput"] }),
    );
  }
  const foreign = live && wire && !isDeclaredPool(live.cluster, wire, after ?? before);
  if (!after) {
    if (foreign)
      return [
        change({ effect: "in place", pool, note: "is no longer the one that Pulumi created, and is left alone" }),
      ];
    const count = live && !wire ? nodesLeaving(live, pool) : counts.running;
    return [change({ action: "delete", effect: "deletes", pool, machines: { count } })];
  }
  const adoption = fieldChanges(before.adopt ?? false, after.adopt ?? false, ["nodePools", pool, "adopt"]);
  const changes = [
    ...poolChanges(pool, before, after, wire, counts, unfinished && (!live || Boolean(wire && !foreign))),
    ...(adoption.length > 0 ? [change({ effect: "in place", pool, fields: adoption })] : []),
  ];
  if (changes.length === 0 || !live || (wire && !foreign)) return changes;
  return [
    foreign
      ? notOurs(pool)
      : change({ effect: "refused", pool, note: "was deleted outside Pulumi. Run `pulumi refresh`." }),
  ];
}

/** The nodes that are left of a pool that is being deleted. */
function nodesLeaving({ pools, nodes }: Live, name: string): number {
  const ids = pools.filter((pool) => pool.name === name && isDeleting(pool)).map(({ id }) => id);
  return nodes.filter(({ nodePoolID }) => ids.includes(nodePoolID)).length;
}

/** The removals that an interrupted `up` began, and that this one waits for. */
function resumedRemovals(olds: ClusterSpec, { live, unfinished }: Context): NvkeChange[] {
  const going = unfinished && live ? live.pools.filter((pool) => isDeleting(pool) && ownerIn(pool)) : [];
  return going
    .filter(({ name }) => !own(olds.nodePools, name))
    .map(({ name: pool }) =>
      change({ action: "resume", effect: "deletes", pool, machines: { count: nodesLeaving(live!, pool) } }),
    );
}

/** Kubernetes does not support a node of a later minor version than its API server. */
function unlessAhead(line: NvkeChange, starting: string, staysAt: string | undefined): NvkeChange {
  const isNew = line.action === "create" && line.effect === "scales";
  const version = isNew ? starting : line.edit?.find(({ path }) => path[0] === "kubernetesVersion")?.to;
  const isAhead = minorsBetween(staysAt, version) > 0;
  if (line.effect === "refused" || !isAhead) return line;
  const reason = `but it would be ahead of the control plane, whose nodes stay at ${staysAt}.`;
  return { ...line, ...refused(`${reason} Set \`enableCPNodeRecycling\`, which upgrades them first.`) };
}

/** `staysAt` is the version that the control plane goes on running, if NVKE may not replace its nodes. */
export function planPools(olds: ClusterSpec, news: ClusterSpec, context: Context, staysAt?: string): NvkeChange[] {
  if (isUnknown(news.nodePools)) {
    const count = sum(Object.values(outputsIn(context).poolStatus).map(({ running }) => running)) || undefined;
    const fields = [
      { path: ["nodePools"], before: olds.nodePools, after: news.nodePools, style: "event" } satisfies FieldChange,
    ];
    return withPossibleRoll(
      change({ effect: count ? "deletes" : "scales", fields, machines: { count }, unchecked: ["unknownInput"] }),
    );
  }
  const starting = startingVersion(news, context);
  return keysOf(olds.nodePools, news.nodePools)
    .flatMap((pool) => planPool(pool, olds, news, context).map((line) => unlessAhead(line, starting, staysAt)))
    .concat(resumedRemovals(olds, context));
}
