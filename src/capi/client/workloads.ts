import type { WorkloadAnswer, WorkloadQuestion } from "../../core/backend";
import type { WorkloadFinding } from "../../core/plan/workloads";
import { preflightMode } from "../../core/preflight";
import { hasUnknown } from "../../core/values";
import type { Cluster, Live } from "../model/cluster";
import { disturbsPods } from "../model/disruption";
import type { CapiChange } from "../model/edits";
import type { ReplacementFacts } from "../model/replacement/facts";
import type { FlavorRules } from "../model/rules";
import type { Connection } from "./connection";

export const runsWorkloads = ({ status, metadata }: Cluster): boolean =>
  (status.apiAnswers || status.controlPlaneUp) && !metadata.deletionTimestamp;

/** The version that the changes upgrade the cluster to. */
function upgradeIn(changes: CapiChange[]): string | undefined {
  const version = changes.map(({ edit }) => edit?.op === "set topology" && edit.to.version).find(Boolean);
  return version && !hasUnknown(version) ? version : undefined;
}

/** Sends nothing, and loads nothing, for changes that leave every pod alone. */
export async function askWorkloads(
  connection: Connection,
  live: Live,
  question: WorkloadQuestion<CapiChange>,
  rules: FlavorRules,
): Promise<WorkloadAnswer | undefined> {
  const [{ changes }, { settings }] = [question, connection];
  const upgrade = changes === "removal" ? undefined : upgradeIn(changes);
  const matters = changes === "removal" || upgrade || changes.some((line) => disturbsPods(line, live));
  if (!matters || !runsWorkloads(live.cluster) || preflightMode(settings) === "off") return undefined;
  const { WorkloadCluster } = await import("./workload-cluster.js");
  return {
    settings,
    findings: await WorkloadCluster.of(connection, live).findings(live, { ...question, upgrade }, rules),
  };
}

/** The same for the delete of one machine. */
export async function askWorkloadsOfMachine(
  connection: Connection,
  facts: ReplacementFacts,
): Promise<WorkloadFinding[]> {
  if (preflightMode(connection.settings) === "off" || facts.machine.node === undefined) return [];
  const { WorkloadCluster } = await import("./workload-cluster.js");
  return WorkloadCluster.of(connection, facts.live).findingsWithout(facts);
}
