import type { Reconciliation } from "../../core/backend";
import { touchesMachines } from "../../core/plan/change";
import { warningsOf } from "../../kube/collection";
import { writeAnnotation } from "../../kube/owner";
import { controlPlanePause, pauseOf } from "../model/annotations";
import { type Cluster, type Live, poolNames, poolOf } from "../model/cluster";
import { deploymentsOf } from "../model/counts";
import { type CapiChange, type Editor, editsOf } from "../model/edits";
import { isQuiet, newRoll, revisionsBefore, type Update, waitAfter, type Write } from "../model/goals";
import { GROWING_ANNOTATION, ROLL_ANNOTATION, recordedRoll } from "../model/ownership";
import { startsPause, staysPaused } from "../model/pause";
import { poolStates } from "../model/pool-states";
import { troubleOf } from "../model/readiness";
import type { Goal } from "../model/readiness/goal";
import { type Stage, stages } from "../model/stages";
import { awaitGoal, type CapiOperation, observed, openInformers } from "./await";
import { awaitControlPlane } from "./control-plane";
import { dryRunEdits, needsDryRun } from "./dry-run";
import { patchCluster, writeEdits, type Writer } from "./writes";

export type CapiReconciliation = CapiOperation & Pick<Reconciliation<unknown, Live>, "authorize" | "apiOnly">;

/** Says what is wrong with the pools that were not waited for. */
async function warnOfOthers(live: Live, ours: string[], awaited: string[], operation: CapiOperation): Promise<void> {
  for (const pool of ours.filter((name) => !poolOf(live.cluster, name))) {
    await operation.warn(`pool "${pool}" was deleted outside Pulumi. Run \`pulumi refresh\`, and then \`pulumi up\`.`);
  }
  const others = ours.filter((pool) => poolOf(live.cluster, pool) && !awaited.includes(pool));
  const trouble = deploymentsOf(live).size > 0 && others.length > 0 && troubleOf(live, others);
  if (trouble) await operation.warn(`${trouble}. This update did not change that, and did not wait for it.`);
}

/** The line of a new pause has said as much. */
async function warnOfPause({ cluster }: Live, changes: CapiChange[], operation: CapiOperation): Promise<void> {
  const pause = pauseOf(cluster);
  if (pause && !changes.some(startsPause))
    await operation.warn(`${pause}. Its controllers see this update when that ends.`);
}

/** Where upgrades are the platform's, so is the control plane. */
function concernsControlPlane({ action, changes, resuming }: Update, { by, rules }: Editor): boolean {
  const reaches = ({ pool, effect, edit }: CapiChange): boolean =>
    pool === undefined && (effect !== "in place" || edit?.op === "set control plane");
  return by === "cluster" && rules.upgrades === "patch" && (action === "create" || resuming || changes.some(reaches));
}

function scopeOfWait(
  cluster: Cluster,
  changes: CapiChange[],
  operation: CapiReconciliation,
): Pick<Update, "waitFor" | "everyPool"> {
  if (staysPaused(cluster, changes)) return { waitFor: "none", everyPool: false };
  const { action, resuming, hints, spec, apiOnly } = operation;
  const isWhole = action === "create" || resuming;
  const gates = hints.gates === true && (isWhole || changes.some(touchesMachines));
  const asked = gates ? "workers" : ((spec.waitFor ?? "workers") as Update["waitFor"]);
  return { waitFor: apiOnly ? "api" : asked, everyPool: isWhole || gates };
}

/** Writes a plan stage by stage, and waits. It serves a Cluster and a NodePool alike: `ours` are its pools. */
export async function reconcile(
  writer: Writer,
  known: Live,
  changes: CapiChange[],
  ours: string[],
  operation: CapiReconciliation,
): Promise<void> {
  const { connection, editor } = writer;
  const { action, resuming } = operation;
  const { waitFor, everyPool } = scopeOfWait(known.cluster, changes, operation);
  const plan = stages(changes, known.cluster, ours, { resuming });
  const waits = plan.length > 1 || (waitFor !== "none" && (everyPool || !isQuiet(changes)));
  // An update that awaits no workers, as under a pause, proves nothing of the pools that an earlier one grew.
  const settlesGrowth = plan.length > 1 || waitFor === "workers";
  const pools = [...poolNames(known.cluster), ...changes.flatMap(({ pool }) => pool ?? [])];
  const informers = waits ? await openInformers(connection, pools) : undefined;
  const stateOf = (cluster: Cluster): Live => (informers ? observed(informers, cluster) : { ...known, cluster });
  const said = new Set<string>();
  const note = async (cluster: Cluster): Promise<void> => {
    operation.onObserved(stateOf(cluster));
    for (const warning of warningsOf(cluster))
      if (!said.has(warning) && said.add(warning)) await operation.warn(warning);
  };

  /** `seen` is the cluster as read for the plan, or at the end of the wait for the pools in `awaited`. */
  async function write(stage: Stage, seen: Live & { confirmed?: boolean }, awaited?: string[]): Promise<Write> {
    const before = seen.cluster;
    const roll = newRoll(stage.changes, before);
    // Where only the cluster's totals can show the roll, record that it began, so that a rerun waits for it.
    const recordsRoll = roll && informers && waitFor === "workers" && deploymentsOf(stateOf(before)).size === 0;
    // Two writes would roll a pool twice, or create machines that are replaced at once.
    const rollsAll = stage.changes.some(({ edit, effect }) => effect === "rolls" && !edit?.op.endsWith("pool"));
    const startsMachines = ({ edit, effect }: CapiChange): boolean =>
      edit?.op === "pause" || (!!edit?.op.endsWith("pool") && effect !== "in place");
    const atOnce = rollsAll && stage.changes.some(startsMachines);
    const after = await writeEdits(
      atOnce ? { ...writer, appliesVariables: false } : writer,
      before,
      editsOf(stage.changes, editor.rules),
      (cluster) => operation.authorize(stage.changes, poolStates({ ...seen, cluster }, seen.confirmed), awaited),
      (draft) => {
        if (recordsRoll) writeAnnotation(draft, ROLL_ANNOTATION, roll);
        if (editor.by === "cluster" && settlesGrowth) writeAnnotation(draft, GROWING_ANNOTATION, stage.growing);
      },
    );
    await note(after);
    return { changes: stage.changes, before, after, ours };
  }

  const revisions = revisionsBefore(changes, stateOf(known.cluster));
  const update = { action, changes, before: known.cluster, ours, waitFor, resuming, everyPool, revisions };
  await note(known.cluster);
  if (needsDryRun(changes)) await dryRunEdits(writer, known.cluster, changes);
  let live = known;
  let goal: Goal | undefined;
  for (const [index, stage] of plan.entries()) {
    const written = await write(stage, live, plan[index - 1]?.growing);
    const wait = informers && waitAfter(stage, written, update);
    goal = wait?.goal;
    live = wait
      ? await awaitGoal(connection, written.after, wait.goal, wait.changed, operation)
      : stateOf(written.after);
  }
  await warnOfPause(live, changes, operation);
  if (goal?.waitFor !== "workers") return warnOfOthers(live, ours, goal || waitFor === "none" ? ours : [], operation);
  // A paused one gets only changes that move nothing, and would never report them as seen.
  if (concernsControlPlane(update, editor) && !controlPlanePause(live.cluster))
    await awaitControlPlane(connection, live.cluster, operation);
  await warnOfOthers(live, ours, goal.pools, operation);
  if (recordedRoll(live.cluster))
    await note(await patchCluster(writer, live.cluster, (draft) => writeAnnotation(draft, ROLL_ANNOTATION, undefined)));
}
