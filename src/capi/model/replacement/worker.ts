import { counted } from "../../../core/plan/render";
import { paceOf } from "../../../kube/rollout";
import { type Deployment, poolOf } from "../cluster";
import { isRolling, isTopologyBehind } from "../pool-facts";
import {
  deploymentNameOf,
  disagreement,
  groupTitle,
  isDeleting,
  isServing,
  peersOf,
  type Refused,
  type ReplacementFacts,
  stagesOf,
  surplus,
  type Verdict,
} from "./facts";

export const deploymentOf = ({ live, machine }: ReplacementFacts): Deployment | undefined =>
  live.deployments.find(({ metadata }) => metadata.name === deploymentNameOf(machine));

function againstRecreation(facts: ReplacementFacts, deployment: Deployment | undefined): Refused | undefined {
  const [{ machine }, { cluster }] = [facts, facts.live];
  const [title, { version }, pool] = [groupTitle(machine), cluster.topology, poolOf(cluster, machine.pool)];
  if ((machine.pool && !pool) || deployment?.metadata.deletionTimestamp)
    return { refusal: `${title} is being removed, so nothing would recreate it.` };
  if (deployment?.pause === "own")
    return {
      refusal: `the MachineDeployment of ${title} is paused, so nothing would recreate it. End the pause first.`,
    };
  if (!cluster.status.controlPlaneUp)
    return { refusal: "the control plane is not ready, so no new machine could join. Repair that first." };
  // Cluster API's preflight checks.
  const running = deployment?.version ?? machine.version ?? version;
  if (machine.pool && running !== version)
    return { refusal: `${title} gets no new machine until its upgrade to ${version}, which replaces this one too.` };
  const staying = 1 + peersOf(facts).filter((peer) => !isDeleting(peer)).length;
  const size = pool?.replicas ?? deployment?.counts.desired ?? Infinity;
  const rolls = deployment ? isRolling(deployment) : peersOf(facts).some(({ upToDate }) => upToDate === false);
  return size === 0 || (staying > size && !rolls) ? surplus(title) : undefined;
}

/** A Machine is deleted before its successor is made, so there is no surge, and one may always be missing. */
function withinPace(facts: ReplacementFacts, deployment: Deployment): Verdict {
  const [title, peers, { counts, strategy }] = [groupTitle(facts.machine), peersOf(facts), deployment];
  if (!deployment.observed || isTopologyBehind(facts.live.cluster))
    return { refusal: `a change has yet to reach ${title}. Try again when \`pcdk status\` says that it is ready.` };
  if (isRolling(deployment) && !strategy?.onDelete)
    return {
      refusal: `${title} is rolling, and the roll takes machines at the pool's pace already. Wait for its end.`,
    };
  if (peers.length + 1 !== counts.existing) return disagreement(title, peers.length + 1, counts.existing);

  // The pool's own count also heeds minReadySeconds. It leaves out a ready Node that has some other trouble.
  const troubled = [facts.machine, ...peers].filter((each) => isServing(each) && each.stage !== "running").length;
  const left = Math.max(0, Math.min(peers.filter(isServing).length, counts.available + troubled - 1));
  const size = counts.desired;
  const allowed = Math.max(1, paceOf(strategy, size)?.unavailable ?? 0);
  if (size - left > allowed) {
    const unready = peers.filter((peer) => !isServing(peer));
    const way = unready.length > 0 ? `${stagesOf(unready)}. Replace or await` : "Await";
    return {
      refusal:
        `${title} would have ${left} of ${counted(size, "machine")} ready, and may lack only ${allowed}. ` +
        `${way} the others first, or raise the pool's rollingUpdate.maxUnavailable.`,
    };
  }
  const warnings = left === 0 ? [`${title} has no ready machine until the new one is.`] : [];
  return { costsAvailability: true, left, size, warnings };
}

export function judgeWorker(facts: ReplacementFacts): Verdict {
  const [{ live, machine }, deployment] = [facts, deploymentOf(facts)];
  const pool = poolOf(live.cluster, machine.pool);
  const hidden = {
    refusal: `the pace of ${groupTitle(machine)} cannot be checked: ${live.fault ?? "the server does not show its MachineDeployment to this login"}.`,
  };
  const refused = againstRecreation(facts, deployment);
  if (refused) return refused;
  if (isServing(machine)) return deployment ? withinPace(facts, deployment) : hidden;
  if (!deployment && !pool) return hidden;
  const size = deployment?.counts.desired ?? pool?.replicas;
  return { costsAvailability: false, left: peersOf(facts).filter(isServing).length, size, warnings: [] };
}
