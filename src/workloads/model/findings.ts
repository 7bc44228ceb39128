import { counted } from "../../core/plan/render";
import { harmOf, withTitle, type WorkloadFinding } from "../../core/plan/workloads";
import { groupsOf } from "../../core/values";
import { Budgets, type Obstacle, type Return } from "./budgets";
import { allGo, type Eviction, evictionsIn, type NodeGroup } from "./disruption";
import { isPerNode, type Pod, type Volume, type Workloads } from "./objects";
import { losesNodes, placementOf } from "./placement";
import { Places } from "./places";
import {
  byWorkload,
  type Evictions,
  goesDown,
  heldUp,
  leftLoadBalancers,
  lostHostData,
  lostPod,
  lostVolume,
  nowhereToGo,
  stoppedDaemons,
  tooLittleLeft,
} from "./wording";

/** By claim: the volumes whose data is on Nodes that go. */
function lostVolumes(groups: NodeGroup[], { volumes, pods }: Workloads, places: Places): Map<string, WorkloadFinding> {
  const going = new Map(groups.flatMap((group) => group.going.map((node) => [node.name, { node, group }])));
  const users = new Map(pods.flatMap((pod) => pod.claims.map((claim) => [claim, pod])));
  function nodesOf({ claim, nodeAffinity, hostPath }: Volume): (string | undefined)[] {
    if (!nodeAffinity) return hostPath ? [users.get(claim)?.node] : [];
    return nodeAffinity.flatMap((term) => {
      const named = term.map((requirement) => places.nodesNamedBy(requirement)).find(Boolean);
      return named ? named.map(({ name }) => name) : [undefined];
    });
  }
  const lost = new Map<string, WorkloadFinding>();
  const scratch = new Set(pods.flatMap(({ scratchClaims }) => scratchClaims));
  for (const volume of volumes.filter(({ claim }) => !scratch.has(claim))) {
    const holders = nodesOf(volume).map((name) => going.get(name ?? ""));
    if (!holders[0] || holders.includes(undefined)) continue;
    const certain = holders.every((holder) => allGo(holder!.group) && !holder!.node.reusable);
    lost.set(volume.claim, lostVolume(holders[0].group, volume.claim, users.get(volume.claim)?.workload, certain));
  }
  return lost;
}

/** `evictions` are of every ready pod of one workload. Any other pod of it may turn ready in time. */
function outageOf(evictions: Evictions, budgets: Budgets, hasOthers: boolean): WorkloadFinding[] {
  const isProtected = (eviction: Eviction): boolean =>
    budgets.covering(eviction).some((budget) => budgets.allowedBy(budget) < evictions.length);
  const drained = evictions.filter(({ by }) => by !== "taint");
  const nodesIn = (some: Eviction[]): number => new Set(some.map(({ pod }) => pod.node)).size;
  const inTurn = groupsOf(drained, ({ group }) => group.title).some((some) => nodesIn(some) > some[0].group.atATime);
  if (inTurn || evictions.some(isProtected)) return [];
  // Two drains need not start together.
  const together = drained.length === 0 || nodesIn(evictions) === 1;
  return [goesDown(evictions, together && !hasOthers && evictions.every(({ certain }) => certain))];
}

function outages(evictions: Eviction[], pods: Pod[], budgets: Budgets): WorkloadFinding[] {
  const leaving = new Set(evictions.map(({ pod }) => pod));
  const served = new Set(pods.filter((pod) => pod.ready && !leaving.has(pod)).map(({ workload }) => workload));
  const serving = evictions.filter(({ pod }) => pod.ready && !pod.completes && !served.has(pod.workload));
  const unready = new Set(pods.filter((pod) => !pod.ready && !pod.terminating).map(({ workload }) => workload));
  return groupsOf(serving, ({ pod }) => pod.workload).flatMap((some) =>
    outageOf(some, budgets, unready.has(some[0].pod.workload)),
  );
}

const OVERDUE_MS = 5 * 60_000;

/** A drain also waits for the pods that were deleted before it. */
function finalizers(groups: NodeGroup[], { pods, readAt }: Workloads): Obstacle {
  const overdue = pods.filter(({ overdueSince = readAt }) => readAt - overdueSince > OVERDUE_MS);
  const evictions = evictionsIn(
    groups,
    overdue.map((pod) => ({ ...pod, terminating: false })),
  );
  return { cause: "finalizer", evictions: evictions.filter(({ by }) => by === "Drain"), budgets: [], lasting: false };
}

/** What happens to the workloads of the pools that are `asked` about, the most harmful first. */
export function findingsOf(
  groups: NodeGroup[],
  workloads: Workloads,
  asked: (pool: string | undefined) => boolean,
): WorkloadFinding[] {
  const { pods } = workloads;
  const evictions = evictionsIn(groups, pods);
  const places = new Places(groups, workloads, evictions);
  const budgets = new Budgets(workloads);
  const volumes = lostVolumes(groups, workloads, places);
  const { unplaced, shortages, doubtful, late } = placementOf(evictions, pods, places);

  const stuck = new Map(unplaced.map(({ eviction, sure }) => [eviction.pod, sure]));
  function returns(pod: Pod): Return {
    if (pod.kind === "Pod" || stuck.get(pod)) return "no";
    if (stuck.has(pod) || doubtful.has(pod)) return "maybe";
    return late.has(pod) ? "late" : "yes";
  }
  const unexplained = unplaced.filter(({ eviction }) => !eviction.pod.claims.some((claim) => volumes.has(claim)));
  const worse = [
    ...[...budgets.obstacles(evictions, returns), finalizers(groups, workloads)].flatMap((obstacle) =>
      byWorkload(obstacle.evictions).map((some) => heldUp(obstacle, some)),
    ),
    ...evictions.filter(({ pod }) => pod.kind === "Pod").map(lostPod),
    ...byWorkload(evictions.filter(({ pod }) => isPerNode(pod))).map(stoppedDaemons),
    ...volumes.values(),
    ...groupsOf(unexplained, ({ eviction: { group, pod }, cause }) => [group.title, pod.workload, cause]).map(
      nowhereToGo,
    ),
  ];
  const named = new Set(worse.map(({ workload }) => workload));
  const others = evictions.filter(({ pod }) => !named.has(pod.workload));
  const lacking = shortages.flatMap((shortage) => {
    const ours = shortage.evictions.filter(({ group }) => asked(group.pool));
    const { group } = ours.find(losesNodes) ?? ours[0] ?? {};
    return group ? tooLittleLeft(shortage, group) : [];
  });
  const writers = evictions.filter(
    ({ pod, group }) => pod.writesToNode && !isPerNode(pod) && group.going.some(({ name }) => name === pod.node),
  );
  return [...worse, ...byWorkload(writers).map(lostHostData), ...lacking, ...outages(others, pods, budgets)]
    .filter(({ pool }) => asked(pool))
    .sort((a, b) => harmOf(a) - harmOf(b) || withTitle(a).text.localeCompare(withTitle(b).text, "en"));
}

/** What goes with a cluster that is deleted, and what may stay behind. */
export function deletionFindings({ pods, volumes }: Workloads, loadBalancers: string[]): WorkloadFinding[] {
  const left = loadBalancers.length > 0 ? [leftLoadBalancers(loadBalancers)] : [];
  const workloads = new Set(pods.filter(({ kind }) => kind !== "Node").map(({ workload }) => workload)).size;
  if (workloads + volumes.length === 0) return left;
  const what = `${counted(workloads, "workload")} and ${counted(volumes.length, "volume")}`;
  return [
    { effect: "deleted", certain: true, text: `${what} go with the cluster. Move what must stay first.` },
    ...left,
  ];
}
