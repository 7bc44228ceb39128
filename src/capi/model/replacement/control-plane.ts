import { controlPlanePause } from "../annotations";
import type { ControlPlane, MachineCounts } from "../cluster";
import type { Machine } from "../machine";
import { isTopologyBehind } from "../pool-facts";
import {
  disagreement,
  isDeleting,
  isServing,
  peersOf,
  type Refused,
  type ReplacementFacts,
  stagesOf,
  surplus,
  type Verdict,
} from "./facts";

const TITLE = "the control plane";

const quorumOf = (members: number): number => Math.floor(members / 2) + 1;

/** Without a condition that says so, a member is not healthy. */
const isHealthy = (machine: Machine, { externalEtcd }: ControlPlane): boolean =>
  isServing(machine) && machine.stage === "running" && (externalEtcd === true || machine.etcdHealthy === true);

/** etcd needs a quorum to remove the member, and again without it. One that is still joining counts as down. */
function againstQuorum({ machine }: ReplacementFacts, peers: Machine[], healthy: number): Refused | undefined {
  const members = peers.length + Number(machine.node !== undefined);
  const voting = healthy + Number(machine.etcdHealthy === true && isServing(machine));
  if (healthy >= quorumOf(peers.length) && voting >= quorumOf(members)) return undefined;
  const needed = healthy < quorumOf(peers.length) ? quorumOf(peers.length) : quorumOf(members);
  return {
    refusal: `etcd needs ${needed} healthy members for its quorum, and only ${healthy} of the other ${peers.length} would be known to be healthy. Repair those first.`,
  };
}

function isChanging({ live }: ReplacementFacts, controlPlane: ControlPlane, counts: MachineCounts): boolean {
  const { version } = live.cluster.topology;
  return (
    !controlPlane.observed ||
    isTopologyBehind(live.cluster) ||
    counts.upToDate < counts.existing ||
    counts.existing !== counts.desired ||
    (version !== "" && controlPlane.targetVersion !== version)
  );
}

/** A first machine that never came up holds no data, and KubeadmControlPlane starts anew without it. */
function judgeOnlyMachine({ live, machine }: ReplacementFacts, size: number): Verdict {
  if (!live.cluster.status.apiAnswers && machine.node === undefined)
    return { costsAvailability: false, left: 0, size, warnings: [] };
  return {
    refusal:
      "it is the control plane's only machine, and the cluster would not survive its loss. " +
      "Set controlPlane.rolloutAfter, which adds the new machine first.",
  };
}

function judgeKubeadm(facts: ReplacementFacts, controlPlane: ControlPlane, counts: MachineCounts): Verdict {
  const [{ machine }, peers, size] = [facts, peersOf(facts), counts.desired];
  if (peers.length + 1 !== counts.existing) return disagreement(TITLE, peers.length + 1, counts.existing);
  if (peers.length === 0) return judgeOnlyMachine(facts, size);
  if (peers.some(isDeleting))
    return { refusal: `${TITLE} loses one machine at a time, and ${stagesOf(peers.filter(isDeleting))}.` };
  if (counts.existing > size && counts.upToDate >= counts.existing) return surplus(TITLE);

  const unhealthy = peers.filter((peer) => !isHealthy(peer, controlPlane));
  const left = peers.length - unhealthy.length;
  const refused = controlPlane.externalEtcd ? undefined : againstQuorum(facts, peers, left);
  if (refused) return refused;
  if (left === 0) return { refusal: `no healthy machine would be left to serve the API: ${stagesOf(unhealthy)}.` };

  // A machine with a ready Node may still serve the API, unless Cluster API finds fault with it.
  const works = isServing(machine) && machine.stage === "running" && machine.etcdHealthy !== false;
  if (works && isChanging(facts, controlPlane, counts))
    return { refusal: `${TITLE} is rolling or scaling. Wait until \`pcdk status\` says that the cluster is ready.` };
  // KubeadmControlPlane's preflight checks.
  const others = unhealthy.map(({ metadata }) => `"${metadata.name}"`).join(", ");
  const delay = `${TITLE} gets no new machine until ${others} is healthy or gone.`;
  if (works && unhealthy.length > 0) return { refusal: `${delay} Replace that first.` };
  const isTight = !controlPlane.externalEtcd && left === quorumOf(peers.length);
  const warnings = [
    ...(isTight ? ["until the new machine has joined, etcd loses its quorum if another member fails."] : []),
    ...(unhealthy.length > 0 ? [delay] : []),
  ];
  return { costsAvailability: works, left, size, warnings, delayed: unhealthy.length > 0 || undefined };
}

export function judgeControlPlane(facts: ReplacementFacts): Verdict {
  const { cluster, controlPlane } = facts.live;
  const kind = cluster.controlPlaneObject?.kind;
  if (kind !== "KubeadmControlPlane")
    return {
      refusal: `its quorum cannot be checked: only KubeadmControlPlane's rules are known, and not those of ${kind}.`,
    };
  if (!controlPlane?.counts)
    return { refusal: "its quorum cannot be checked: the KubeadmControlPlane cannot be read." };
  const pause = controlPlanePause(cluster) ?? (controlPlane.paused && "the KubeadmControlPlane is paused");
  if (pause) return { refusal: `${pause}, so the deletion would never end. End the pause first.` };
  return judgeKubeadm(facts, controlPlane, controlPlane.counts);
}
