import type { PlanContext } from "../../core/backend";
import { change, type FieldChange, isKnown, resizing, uncheckedIf } from "../../core/plan/change";
import { each, type FieldOutcome } from "../../core/plan/fields";
import { counted } from "../../core/plan/render";
import { entriesOf, hasUnknown, isUnknown, own, same, sum } from "../../core/values";
import { minorsBetween } from "../../core/version";
import type { ClusterSpec, NodeCounts } from "../spec";
import { changesIn, forNewNodes, IN_PLACE, inPlace, leaving, type NvkeChange, refused } from "./change";
import { controlPlaneSize, hasRoomToRoll, nodesOf, SMALLEST_SCALE_DOWN } from "./counts";
import { CLUSTER_DEFAULTS, compare, type Comparison } from "./fields";
import { clusterFields, outputsIn } from "./observe";
import { planPools, poolAddition } from "./pool-plan";
import { isOlder, LARGEST_SKEW } from "./versions";
import { isDeleting, type Live } from "./wire";

type Context = PlanContext<Live>;

export const VERSION = "controlPlaneKubernetesVersion";
const inConfig = (...paths: string[]): string[] => paths.map((path) => `controlPlaneConfig.${path}`);
const PREFERENCE = "controlPlaneConfig.nico.instanceTypePreference";

function sizing({ will }: Comparison, { running }: NodeCounts): FieldOutcome {
  const desired = will<number>("controlPlaneConfig.desiredCount");
  const keepsSurplus = will<boolean>("controlPlaneConfig.autoScaleDownDisabled");
  if (hasUnknown([desired, keepsSurplus])) {
    return { effect: running > SMALLEST_SCALE_DOWN ? "deletes" : "scales", unchecked: ["unknownInput"] };
  }
  const size = controlPlaneSize(running, desired, keepsSurplus);
  const reason = keepsSurplus ? "autoScaleDownDisabled is set" : `NVKE scales down to ${SMALLEST_SCALE_DOWN} at most`;
  return {
    ...resizing(running, size),
    ...(size > desired && { note: `, which keeps ${counted(size, "node")} because ${reason}` }),
  };
}

/** How many of the running nodes are left once the control plane has its size. */
function survivors(comparison: Comparison, counts: NodeCounts): number {
  const { effect, machines } = sizing(comparison, counts);
  return counts.running - (effect === "deletes" ? (machines?.count ?? 0) : 0);
}

function upgradeRefusal({ editOf, was }: Comparison, context: Context): FieldOutcome | undefined {
  const [from, to] = [was<string>(VERSION), editOf(VERSION)?.to as string | undefined];
  if (to === undefined) return undefined;
  if (isOlder(to, from)) return refused("but NVKE does not downgrade. Keep the version that it has, or a later one.");
  if (minorsBetween(from, to) > 1)
    return refused("but NVKE upgrades one minor version at a time. Deploy each in turn.");
  const { liveVersion } = outputsIn(context);
  if (minorsBetween(liveVersion, to) > 1 && !was("enableCPNodeRecycling")) {
    return refused(`but the nodes still run ${liveVersion}. First deploy \`enableCPNodeRecycling: true\` alone.`);
  }
  const behind = context.live?.pools.find((pool) => minorsBetween(pool.kubernetesVersion, to) > LARGEST_SKEW);
  if (!behind) return undefined;
  const skew = `pool "${behind.name}" would be over ${LARGEST_SKEW} minor versions behind`;
  return refused(`but ${skew}. First deploy a higher kubernetesVersion for it.`);
}

function rolling(fields: FieldChange[], comparison: Comparison, counts: NodeCounts): FieldOutcome {
  const [{ will, was, editOf }, { running, upToDate }] = [comparison, counts];
  const rebuilding = fields.filter(({ path }) => path[0] === VERSION || path.includes("nico"));
  const known = rebuilding.some(isKnown);
  if (known && will("controlPlaneVIP") === undefined) {
    return refused("which needs a controlPlaneVIP, and only a new cluster can be given one.");
  }
  const [recycles, outdated] = [will("enableCPNodeRecycling"), rebuilding.length > 0 ? running : running - upToDate];
  if (outdated === 0 || (!recycles && rebuilding.length === 0)) return IN_PLACE;
  if (!recycles) return inPlace(`${leaving(running)} while enableCPNodeRecycling is off`);
  if (!hasRoomToRoll(will("controlPlaneConfig.desiredCount"), will("controlPlaneConfig.maxSurge"))) {
    return known || editOf("enableCPNodeRecycling")?.to === true
      ? refused("but a lone control-plane node is replaced only with controlPlaneConfig.maxSurge 1.")
      : IN_PLACE;
  }
  const left = survivors(comparison, counts);
  const unchecked = [
    ...uncheckedIf(isUnknown(recycles), "unknownInput"),
    // Nodes that were left behind may be on the very release that is now asked for, and a scale-down may take any node.
    ...uncheckedIf(
      rebuilding.length > 0 ? !editOf(VERSION) && upToDate < running : left < running && upToDate > 0,
      "hidden",
    ),
    ...uncheckedIf(Boolean(was("enableCPNodeRecycling")) && upToDate < running, "underWay"),
  ];
  return { effect: "rolls", machines: { count: Math.min(outdated, left), atATime: 1 }, unchecked };
}

/** NVKE moves control-plane nodes to the first instance type when it has capacity, whatever `enableCPNodeRecycling` says. */
function rebalancing({ will, was, editOf }: Comparison, { live }: Context, { running }: NodeCounts): FieldOutcome {
  const [disabled, preference] = [
    will("controlPlaneConfig.nodeRebalanceDisabled"),
    will<string[] | undefined>(PREFERENCE),
  ];
  const isTooSmall =
    will<number>("controlPlaneConfig.desiredCount") < SMALLEST_SCALE_DOWN && running < SMALLEST_SCALE_DOWN;
  const unmoved = editOf(PREFERENCE) ? forNewNodes(running) : IN_PLACE;
  if (disabled === true || isTooSmall || !preference || will("controlPlaneVIP") === undefined) return unmoved;
  const [first] = preference;
  const isSameFirst =
    first === was<string[] | undefined>(PREFERENCE)?.[0] && !editOf("controlPlaneConfig.nodeRebalanceDisabled");
  const count = live
    ? nodesOf(live).filter(({ nico }) => nico?.instanceTypeID !== first).length
    : isSameFirst
      ? 0
      : running;
  if (count === 0) return unmoved;
  const note = ", which moves nodes to the first instance type as capacity allows";
  return { effect: "rolls", machines: { count, atATime: 1 }, unchecked: ["unpublished"], note };
}

function replacements(comparison: Comparison, context: Context): Record<"" | "name", FieldOutcome> {
  const { controlPlaneStatus, poolStatus } = outputsIn(context);
  const count = context.live
    ? context.live.nodes.filter((node) => !isDeleting(node)).length
    : sum([controlPlaneStatus, ...Object.values(poolStatus)].map(({ running }) => running));
  const moves = [...comparison.edits.values()].some(({ path }) =>
    ["controlPlaneVIP", "nico", "launchLayer"].includes(path[0]!),
  );
  // Two clusters in one network cannot answer at one address.
  const sharesAddress = comparison.will("controlPlaneVIP") !== undefined && !moves;
  const replaces = { effect: "replaces", machines: { count: context.live?.unread ? undefined : count } } as const;
  return {
    "": replaces,
    name: { ...replaces, ...(sharesAddress ? { note: ", at the same controlPlaneVIP" } : { alongside: true }) },
  };
}

/** What NVKE will go on to do to the control plane, if no line says so: what an interrupted `up` left, for one. */
function aftermath(changes: NvkeChange[], comparison: Comparison, context: Context, counts: NodeCounts): NvkeChange[] {
  const lacks = (...effects: string[]): boolean => !changes.some(({ effect }) => effects.includes(effect));
  // A second node makes room for a roll, and a third for rebalancing.
  const resize = changes.find(({ edit }) => edit?.some(({ path }) => path.at(-1) === "desiredCount"));
  if ((!resize && !context.unfinished) || !lacks("replaces")) return [];
  const rolls = [rolling([], comparison, counts), rebalancing(comparison, context, counts)];
  const outcomes = [
    ...(lacks("scales", "deletes") ? [sizing(comparison, counts)] : []),
    ...(lacks("rolls") ? rolls.filter(({ effect }) => effect === "rolls").slice(0, 1) : []),
  ];
  const cause =
    resize && counts.running < SMALLEST_SCALE_DOWN
      ? { fields: resize.fields }
      : ({ action: "resume", note: undefined } as const);
  return outcomes.filter(({ effect }) => effect !== "in place").map((outcome) => change({ ...outcome, ...cause }));
}

/** The control plane's counts without the extra node that a replacement under way has added. */
function withoutSurge(comparison: Comparison, context: Context): NodeCounts {
  const counts = outputsIn(context).controlPlaneStatus;
  const { running, desired, upToDate } = counts;
  const isRolling = comparison.was("enableCPNodeRecycling") && upToDate < running;
  const isReplacing =
    isRolling || rebalancing({ ...comparison, will: comparison.was }, context, counts).effect === "rolls";
  return isReplacing && running > desired
    ? { ...counts, running: running - 1, upToDate: Math.max(0, upToDate - 1) }
    : counts;
}

export function planCluster(olds: ClusterSpec, news: ClusterSpec, given: Context): NvkeChange[] {
  // A killed `up` leaves no trace in state, and any update waits for what is under way.
  const context = { ...given, unfinished: given.unfinished || (given.live !== undefined && !same(olds, news)) };
  const comparison = compare(CLUSTER_DEFAULTS, clusterFields(olds), clusterFields(news), context.live?.cluster);
  const [counts, { liveVersion }] = [withoutSurge(comparison, context), outputsIn(context)];
  const { name, "": replaces } = replacements(comparison, context);
  const changes = changesIn(comparison, {
    "": replaces,
    etcdEncrypted: comparison.will("etcdEncrypted")
      ? { effect: "reconfigures" }
      : refused("but encryption cannot be turned off."),
    name,
    ...each(
      [VERSION, "enableCPNodeRecycling", ...inConfig("maxSurge", "nico")],
      (fields) => upgradeRefusal(comparison, context) ?? rolling(fields, comparison, counts),
    ),
    ...each(inConfig("desiredCount", "autoScaleDownDisabled"), () => sizing(comparison, counts)),
    ...each([PREFERENCE, ...inConfig("nodeRebalanceDisabled")], () => rebalancing(comparison, context, counts)),
    ...each(
      inConfig("systemReservedMemory", "nico.subnetIDs", "nico.vpcPrefixIDs", "nico.sshKeyGroupIDs"),
      forNewNodes(counts.running),
    ),
    ...each(inConfig("nodeAgentConfig"), { effect: "reconfigures" }),
    ...each(inConfig("provisioningMonitorDisabled"), IN_PLACE),
  });
  const staysAt = comparison.will("enableCPNodeRecycling") ? undefined : liveVersion;
  return [...changes, ...aftermath(changes, comparison, context, counts), ...planPools(olds, news, context, staysAt)];
}

export function clusterCreation({ nodePools, controlPlaneConfig, [VERSION]: version }: ClusterSpec): NvkeChange[] {
  const pools = entriesOf(nodePools).map(([pool, declared]) => poolAddition(pool, declared, version));
  const sizes = [controlPlaneConfig.desiredCount, ...pools.map(({ machines }) => machines?.count)];
  const known = !isUnknown(nodePools) && sizes.every(Number.isInteger);
  return [
    change({
      action: "create",
      effect: "scales",
      fields: [{ path: [VERSION], label: "version", before: undefined, after: version }],
      ...(known ? { machines: { count: sum(sizes as number[]) } } : { unchecked: ["unknownInput"] }),
    }),
    ...pools.filter(({ effect }) => effect === "refused"),
  ];
}

/** Each preview repeats what NVKE leaves to an operator, until it is done. */
export function clusterWarnings(news: ClusterSpec, context: Context): string[] {
  const { controlPlaneStatus: plane, poolStatus, liveVersion } = outputsIn(context);
  const waiting = !news.enableCPNodeRecycling && plane.upToDate < plane.running;
  const outdated = `${counted(plane.running - plane.upToDate, "control-plane node")} not yet replaced (it runs ${liveVersion})`;
  return [
    ...(waiting ? [`it has ${outdated}. Set \`enableCPNodeRecycling\` to have that done.`] : []),
    ...entriesOf(poolStatus)
      .filter(
        ([name, { running, desired }]) => running > desired && own(news.nodePools, name)?.desiredNodeCount === desired,
      )
      .map(
        ([name, { running, desired }]) =>
          `pool "${name}" has ${counted(running, "node")} and wants ${desired}. NVKE removes none: delete the surplus, then refresh.`,
      ),
  ];
}
