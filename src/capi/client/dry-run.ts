import { NO_DRY_RUN, warningsOf } from "../../kube/collection";
import type { Cluster } from "../model/cluster";
import { applyEdits, type CapiChange, editsOf } from "../model/edits";
import { poolFields } from "../model/pool-fields";
import type { FlavorRules } from "../model/rules";
import type { Connection } from "./connection";
import { assertNothingDropped, patchCluster, postCluster, type Writer } from "./writes";

// Each sends its dry run only if that option is proved to arrive, and returns the warnings to show.

export async function dryRunCreate(connection: Connection, cluster: Cluster, rules: FlavorRules): Promise<string[]> {
  if (!(await connection.clusters.dryRunArrives())) return [NO_DRY_RUN];
  const stored = await postCluster(connection, cluster, rules, true);
  assertNothingDropped(cluster, stored);
  return warningsOf(stored);
}

export async function dryRunEdits(writer: Writer, cluster: Cluster, changes: CapiChange[]): Promise<string[]> {
  const edits = editsOf(changes, writer.editor.rules);
  if (edits.length === 0) return [];
  if (!(await writer.connection.clusters.dryRunArrives())) return [NO_DRY_RUN];
  return warningsOf(await patchCluster(writer, cluster, (draft) => applyEdits(draft, edits, writer.editor), true));
}

/** Whether an older server would drop a field of these pools. Then even an `up` without a preview tries first. */
export const hasRecentField = (pools: object[]): boolean =>
  pools.some((pool) => poolFields.some(([name, { since }]) => since && pool[name as keyof object] !== undefined));
