import { pauseOf } from "../annotations";
import { judgeControlPlane } from "./control-plane";
import { deploymentNameOf, isDeleting, type ReplacementFacts, type Verdict } from "./facts";
import { judgeWorker } from "./worker";

function againstDeletion({ live: { cluster }, machine }: ReplacementFacts): string | undefined {
  const { metadata, stage, cause } = machine;
  if (isDeleting(machine)) return `it is being deleted already, and is ${stage}${cause ? `: ${cause}` : "."}`;
  if (cluster.metadata.deletionTimestamp) return "its cluster is being deleted, so nothing would recreate it.";
  const pause = pauseOf(cluster, machine.pool) ?? (machine.paused && "its Machine is paused");
  if (pause) return `${pause}, so the deletion would never end. End the pause first.`;

  const isOwnedBy = (kind: string | undefined): boolean =>
    metadata.ownerReferences?.some((owner) => owner.kind === kind) ?? false;
  if (isOwnedBy("MachinePool"))
    return "it belongs to a MachinePool, whose provider decides the pace and whether it comes back. Replace it in the cloud's scaling group.";
  const isRecreated = machine.controlPlane
    ? isOwnedBy(cluster.controlPlaneObject?.kind)
    : isOwnedBy("MachineSet") && deploymentNameOf(machine) !== undefined;
  if (!isRecreated) return "it belongs to no MachineDeployment or control plane, so nothing would recreate it.";
  if (machine.nodeReady === undefined)
    return `Cluster API cannot see its Node, which may be working${cause ? `: ${cause}` : "."}`;
  return undefined;
}

/** Whether a machine may be deleted for a new one, and at what cost. What cannot be checked is refused. */
export function judgeReplacement(facts: ReplacementFacts): Verdict {
  const refusal = againstDeletion(facts);
  if (refusal) return { refusal };
  const { controlPlane, deletionHooks = [], skipsDrain, upToDate } = facts.machine;
  const verdict = controlPlane ? judgeControlPlane(facts) : judgeWorker(facts);
  if ("refusal" in verdict) return verdict;
  const warnings = [
    ...verdict.warnings,
    ...deletionHooks.map((hook) => `its deletion waits until the annotation ${hook} is gone from the Machine.`),
    ...(skipsDrain ? ["its Node is not drained, so its pods end without regard to their budgets."] : []),
    ...(upToDate === false ? ["it is not up to date, so the new machine may be built differently."] : []),
  ];
  return { ...verdict, warnings };
}
