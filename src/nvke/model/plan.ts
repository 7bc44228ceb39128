import type { PlanContext } from "../../core/backend";
import { counted, resizing, showValue } from "../../core/plan/worded";
import { entriesOf, hasUnknown, isUnknown, own, sum } from "../../core/values";
import type { ClusterSpec, NodeCounts } from "../spec";
import { forNewNodes, IN_PLACE, leaving, lineFor, type NvkeChange, type Outcome } from "./change";
import { controlPlaneSize, hasRoomToRoll, SMALLEST_SCALE_DOWN } from "./counts";
import { CLUSTER_FIELDS, type Edit, editOf, editsBetween, type Forecast, forecast } from "./fields";
import { clusterFields, outputsIn } from "./observe";
import { planPools, poolAddition } from "./pool-plan";
import { isOlder, LARGEST_SKEW, minorsBetween } from "./versions";
import { isDeleting, type Live } from "./wire";

const refused = (note: string): Outcome => ({ effect: "refused", note });

function replacements(edits: Edit[], facts: PlanContext<Live>, will: Forecast): NvkeChange[] {
  const { controlPlaneStatus, poolStatus } = outputsIn(facts);
  const machines = facts.live
    ? facts.live.nodes.filter((node) => !isDeleting(node)).length
    : sum([controlPlaneStatus, ...Object.values(poolStatus)].map(({ running }) => running));
  const moves = edits.some(({ path }) => ["controlPlaneVIP", "nico", "launchLayer"].includes(path[0]!));
  // Two clusters in one network cannot answer at one address.
  const sharesAddress = will("controlPlaneVIP") !== undefined && !moves;
  return edits.flatMap((edit) => {
    const [property] = edit.path;
    const naming = property === "name" && {
      alongside: !sharesAddress,
      note: sharesAddress ? "at the same controlPlaneVIP" : "",
    };
    return lineFor([edit], ["fixed"], () => ({ effect: "replaces", property, machines, ...naming }));
  });
}

function sizing(will: Forecast, { running }: NodeCounts): Outcome {
  const desired = will<number>("controlPlaneConfig.desiredCount");
  const keepsSurplus = will<boolean>("controlPlaneConfig.autoScaleDownDisabled");
  if (hasUnknown([desired, keepsSurplus])) return { effect: running > SMALLEST_SCALE_DOWN ? "deletes" : "scales" };
  const size = controlPlaneSize(running, desired, keepsSurplus);
  const reason = keepsSurplus ? "autoScaleDownDisabled is set" : `NVKE scales down to ${SMALLEST_SCALE_DOWN} at most`;
  const note = size > desired ? `which keeps ${counted(size, "node")} because ${reason}` : undefined;
  return { ...resizing(running, size), note };
}

function upgradeRefusal(from: string, to: string, olds: ClusterSpec, facts: PlanContext<Live>): Outcome | undefined {
  if (isOlder(to, from)) return refused(`but NVKE does not downgrade. Set it to ${from} or later.`);
  if (minorsBetween(from, to) > 1)
    return refused("but NVKE upgrades one minor version at a time. Deploy each in turn.");
  const { liveVersion } = outputsIn(facts);
  if (minorsBetween(liveVersion, to) > 1 && !(facts.live?.cluster ?? olds).enableCPNodeRecycling) {
    return refused(`but the nodes still run ${liveVersion}. First deploy \`enableCPNodeRecycling: true\` alone.`);
  }
  const behind = facts.live?.pools.find((pool) => minorsBetween(pool.kubernetesVersion, to) > LARGEST_SKEW);
  if (!behind) return undefined;
  const skew = `pool "${behind.name}" at ${behind.kubernetesVersion} would be over ${LARGEST_SKEW} minor versions behind`;
  return refused(`but ${skew}. First deploy a higher kubernetesVersion for it.`);
}

function rolling(edits: Edit[], will: Forecast, { running, upToDate }: NodeCounts): Outcome {
  const version = editOf(edits, "controlPlaneKubernetesVersion");
  const rebuilding = edits.filter((edit) => edit === version || edit.path.includes("nico"));
  const known = rebuilding.some(({ to }) => !hasUnknown(to));
  if (known && will("controlPlaneVIP") === undefined) {
    return refused("which needs a controlPlaneVIP, and only a new cluster can be given one.");
  }
  const [recycles, machines] = [will("enableCPNodeRecycling"), rebuilding.length > 0 ? running : running - upToDate];
  if (machines === 0 || (!recycles && rebuilding.length === 0)) return IN_PLACE;
  if (!recycles) return { effect: "in place", note: `which ${leaving(running)} while enableCPNodeRecycling is off` };
  if (!hasRoomToRoll(will("controlPlaneConfig.desiredCount"), will("controlPlaneConfig.maxSurge"))) {
    return known || editOf(edits, "enableCPNodeRecycling")?.to === true
      ? refused("but a lone control-plane node is replaced only with controlPlaneConfig.maxSurge 1.")
      : IN_PLACE;
  }
  // Nodes that were left behind may be on the very release that is now asked for.
  const uncertain = isUnknown(recycles) || (rebuilding.length > 0 && !version && upToDate < running);
  return { effect: "rolls", machines, atATime: 1, uncertain };
}

export function planCluster(olds: ClusterSpec, news: ClusterSpec, facts: PlanContext<Live>): NvkeChange[] {
  const wire = facts.live?.cluster;
  const edits = editsBetween(CLUSTER_FIELDS, clusterFields(olds), clusterFields(news), wire);
  const will = forecast(CLUSTER_FIELDS, wire ?? olds, edits);
  const counts = outputsIn(facts).controlPlaneStatus;
  const version = editOf(edits, "controlPlaneKubernetesVersion") as { from: string; to: string } | undefined;
  const refusal = version && upgradeRefusal(version.from, version.to, olds, facts);
  const staysAt = will("enableCPNodeRecycling") ? undefined : outputsIn(facts).liveVersion;
  return [
    ...replacements(edits, facts, will),
    ...lineFor(edits, ["etcd"], () =>
      will("etcdEncrypted") ? { effect: "reconfigures" } : refused("but encryption cannot be turned off."),
    ),
    ...lineFor(edits, ["rollout"], (some) => refusal ?? rolling(some, will, counts)),
    ...lineFor(edits, ["size"], () => sizing(will, counts)),
    ...lineFor(edits, ["nodes"], () => forNewNodes(counts.running)),
    ...lineFor(edits, ["agent"], () => ({ effect: "reconfigures" })),
    ...lineFor(edits, ["setting"], () => IN_PLACE),
    ...planPools(olds, news, facts, staysAt),
  ];
}

export function clusterCreation({
  nodePools,
  controlPlaneConfig,
  controlPlaneKubernetesVersion: version,
}: ClusterSpec): NvkeChange[] {
  const pools = entriesOf(nodePools).map(([pool, declared]) => ({ ...poolAddition(declared, version), pool }));
  const sizes = [controlPlaneConfig.desiredCount, ...pools.map(({ machines }) => machines)];
  const known = !isUnknown(nodePools) && sizes.every(Number.isInteger);
  return [
    {
      effect: "scales",
      what: `created with version ${showValue(version)}`,
      machines: known ? sum(sizes as number[]) : undefined,
    },
    ...pools.filter(({ effect }) => effect === "refused"),
  ];
}

/** What NVKE leaves to an operator stays in sight until it is done. */
export function clusterWarnings(news: ClusterSpec, facts: PlanContext<Live>): string[] {
  const { controlPlaneStatus: plane, poolStatus, liveVersion } = outputsIn(facts);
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
