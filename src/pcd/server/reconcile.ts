import { writeAnnotation } from "../../kube/owner";
import { type Edit, editsOf, type PcdChange } from "../model/edits";
import { ROLL_ANNOTATION, type RollMark, rollOf } from "../model/marks";
import { poolCounts } from "../model/pool";
import { type Goal, rollingSince } from "../model/readiness";
import { deploymentsOf, poolsOf, type WireCluster } from "../model/wire";
import { awaitGoal, openInformers, type PcdOperation, sightOf } from "./await-goal";
import { patchCluster, writeEdits, type Writer } from "./writes";

const poolsIn = (edits: Edit[], op: Edit["op"]): string[] =>
  edits.flatMap((edit) => (edit.op === op && "pool" in edit ? [edit.pool] : []));

const movesMachines = ({ effect, machines, uncertain }: PcdChange): boolean =>
  (effect === "scales" || effect === "deletes") && machines !== 0 && !(uncertain && machines !== undefined);

/** The pools that an unfinished swap may have added for those that it removes. New pools go to the end of the list. */
function successors(cluster: WireCluster, staying: string[], removed: string[]): string[] {
  const [pools, counts] = [poolsOf(cluster), poolCounts({ cluster, deployments: [] })];
  const oldest = pools.findIndex(({ name }) => removed.includes(name) && counts.get(name)?.desired !== 0);
  return oldest < 0 ? [] : pools.slice(oldest).flatMap(({ name }) => (staying.includes(name) ? [name] : []));
}

/** Writes a plan and waits for `pools`. It serves a Cluster and a NodePool alike. */
export async function reconcile(
  writer: Writer,
  known: WireCluster,
  changes: PcdChange[],
  pools: string[],
  operation: PcdOperation,
): Promise<void> {
  const { site } = writer;
  const waitFor = operation.hints.gates ? "workers" : (operation.spec.waitFor ?? "workers");
  const edits = editsOf(changes);
  const [added, removed] = [poolsIn(edits, "add pool"), poolsIn(edits, "remove pool")];
  // A rerun finds the new pools there already, which does not make them ready.
  const found = operation.resuming ? successors(known, pools, removed) : [];
  const arriving = [...new Set([...added, ...poolsIn(edits, "take pool"), ...found])];
  const swapping = arriving.length > 0 && removed.length > 0;
  if (waitFor === "none" && !swapping)
    return operation.onObserved({ cluster: await writeEdits(writer, known, edits), deployments: [] });

  const informers = await openInformers(site);
  const rolls = changes.filter(({ effect }) => effect === "rolls");
  const newRoll =
    rolls.length > 0 ? { since: rollingSince(known), certain: rolls.some(({ uncertain }) => !uncertain) } : undefined;
  const roll: RollMark | undefined = newRoll ?? rollOf(known);
  // Where only the cluster's status can show the roll, a rerun must know that one is owed, and since when.
  const marksRoll = newRoll && waitFor === "workers" && deploymentsOf(sightOf(informers, known)).size === 0;
  const goalFor = (before: WireCluster, written: WireCluster, part: Partial<Goal>): Goal => ({
    waitFor: operation.action === "delete" ? "pools" : "workers",
    pools: [...new Set([...pools, ...rolls.flatMap(({ pool }) => pool ?? [])])],
    generation: written.metadata.generation,
    resuming: operation.resuming,
    movement: changes.some(movesMachines)
      ? { desiredBefore: before.status?.v1beta2?.workers?.desiredReplicas }
      : undefined,
    ...part,
  });

  let before = known;
  let cluster = await writeEdits(
    writer,
    known,
    swapping ? edits.filter(({ op }) => op !== "remove pool") : edits,
    (draft) => {
      if (marksRoll) writeAnnotation(draft, ROLL_ANNOTATION, newRoll);
    },
  );
  operation.onObserved(sightOf(informers, cluster));
  if (swapping) {
    // Whatever `waitFor` says, workloads get somewhere to go before their pool does.
    const arrival = goalFor(known, cluster, { pools: arriving, added: arriving });
    if (added.length === 0) arrival.movement = undefined;
    before = await awaitGoal(site, informers, cluster, arrival, [], operation);
    cluster = await writeEdits(
      writer,
      before,
      edits.filter(({ op }) => op === "remove pool"),
    );
    operation.onObserved(sightOf(informers, cluster));
    if (waitFor === "none") return;
  }

  const goal = goalFor(before, cluster, { added: operation.action === "create" ? pools : added, removed, roll });
  if (waitFor === "provisioned" && operation.action !== "delete") goal.waitFor = waitFor;
  const everyPool = operation.resuming || changes.some(({ pool, effect }) => !pool && effect !== "in place");
  const changed = everyPool
    ? goal.pools
    : goal.pools.filter((pool) => changes.some((change) => change.pool === pool && !added.includes(pool)));
  cluster = await awaitGoal(site, informers, cluster, goal, changed, operation);
  if (goal.waitFor === "workers" && rollOf(cluster)) {
    cluster = await patchCluster(writer, cluster, (draft) => writeAnnotation(draft, ROLL_ANNOTATION, undefined));
    operation.onObserved(sightOf(informers, cluster));
  }
}
