import { Refusal } from "../../core/errors";
import { NO_DRY_RUN, warningsOf } from "../../kube/collection";
import type { Cluster } from "../model/cluster";
import { applyEdits, type CapiChange, edited, editsOf } from "../model/edits";
import { STOPS } from "../model/failures";
import { poolFields } from "../model/pool-fields";
import { isRebase } from "../model/render";
import type { FlavorRules } from "../model/rules";
import { missingClass, patchFailureIn } from "./classes";
import type { Connection } from "./connection";
import { dryRunInfrastructure } from "./infrastructure";
import { assertNothingDropped, patchCluster, postCluster, type Writer } from "./writes";

const WRITES_POOL = ["add pool", "set pool", "set control plane"];

// Each sends its dry run only if that option is proved to arrive, and returns the warnings to show.

export async function dryRunCreate(connection: Connection, cluster: Cluster, rules: FlavorRules): Promise<string[]> {
  if (!(await connection.clusters.dryRunArrives())) return [NO_DRY_RUN];
  const stored = await postCluster(connection, cluster, rules, { dryRun: true });
  assertNothingDropped(cluster, stored);
  // A platform that chooses the class also answers for its patches.
  const failure = cluster.topology.class && (await patchFailureIn(connection, stored));
  if (failure) throw new Refusal(`Cluster API would never build it: ${failure}.`);
  return warningsOf(stored);
}

export async function dryRunEdits(writer: Writer, cluster: Cluster, changes: CapiChange[]): Promise<string[]> {
  const edits = editsOf(changes, writer.editor.rules);
  if (edits.length === 0) return [];
  // The same `up` may create the class that the cluster moves to, and until then the server refuses the move.
  const after = edits.some(({ op }) => op === "set topology") ? edited(cluster, edits, writer.editor) : cluster;
  const missing = isRebase(cluster, after) && (await missingClass(writer.connection, after.topology));
  if (missing) return [`not checked against the server: ${missing}`];
  if (!(await writer.connection.clusters.dryRunArrives())) return [NO_DRY_RUN];
  const stored = await patchCluster(writer, cluster, (draft) => applyEdits(draft, edits, writer.editor), {
    dryRun: true,
  });
  // A NodePool's create has no forecast. Its cluster's update in the same run may still supply what a patch lacks.
  if (writer.editor.by === "node pool" && edits.some(({ op }) => op === "add pool")) {
    const failure = await patchFailureIn(writer.connection, stored);
    if (failure) return [...warningsOf(stored), `unless its cluster changes first, it ${STOPS}: ${failure}.`];
  }
  const ofInfrastructure = changes.some((line) => line.ofInfrastructure);
  return [
    ...warningsOf(stored),
    ...(ofInfrastructure ? await dryRunInfrastructure(writer.connection, cluster, stored) : []),
  ];
}

/** Whether even an `up` without a preview must try first: the server would take the write, and then not carry it out. */
export const needsDryRun = (changes: CapiChange[]): boolean =>
  changes.some(
    ({ edit, ofInfrastructure }) =>
      ofInfrastructure ||
      (edit && WRITES_POOL.includes(edit.op) && "to" in edit && hasRecentField([edit.to as object])),
  );

/** Whether an older server would drop a field of these pools. */
export const hasRecentField = (pools: object[]): boolean =>
  pools.some((pool) => poolFields.some(([name, { since }]) => since && pool[name as keyof object] !== undefined));
