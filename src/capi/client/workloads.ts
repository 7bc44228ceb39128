import type { WorkloadAnswer, WorkloadQuestion } from "../../core/backend";
import { preflightMode } from "../../core/preflight";
import { hasUnknown } from "../../core/values";
import type { Live } from "../model/cluster";
import { disturbsPods } from "../model/disruption";
import type { CapiChange } from "../model/edits";
import type { FlavorRules } from "../model/rules";
import type { Connection } from "./connection";

/** The version that the changes upgrade the cluster to. */
export function upgradeIn(changes: CapiChange[]): string | undefined {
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
  const [{ changes }, { settings }, { status, metadata }] = [question, connection, live.cluster];
  const matters = changes === "removal" || upgradeIn(changes) || changes.some((line) => disturbsPods(line, live));
  const hasWorkloads = (status.apiAnswers || status.controlPlaneUp) && !metadata.deletionTimestamp;
  if (!matters || !hasWorkloads || preflightMode(settings) === "off") return undefined;
  const { WorkloadCluster } = await import("./workload-cluster.js");
  const upgrade = changes === "removal" ? undefined : upgradeIn(changes);
  return {
    settings,
    findings: await WorkloadCluster.of(connection, live).findings(live, { ...question, upgrade }, rules),
  };
}
