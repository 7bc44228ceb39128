import { describeOwner } from "../../core/owner";
import { own, UNKNOWN } from "../../core/values";
import type { Cluster } from "./cluster";
import { forecastCluster } from "./cluster-forecast";
import { type CapiChange, edited, type Editor, editsOf, isOpenLine, withClassFacts } from "./edits";
import { failureBetweenStages, unlessPatchFails } from "./failures";
import { changesKind } from "./machine-kinds";
import { forecastRemoval, isRemoval, rollsBeforeShrinking, unfinishedRemovals } from "./leaving-pools";
import { refusedIfStuck } from "./never-finishes";
import { poolOwners } from "./ownership";
import { forecastPause } from "./pause";
import { type ForecastContext, type PlanFacts, planFacts, poolFacts } from "./pool-facts";
import { forecastPool } from "./pool-forecast";
import { stages } from "./stages";

// Makes a plan's edits in a copy of the cluster, and compares the two as Cluster API's controllers would.

/** A NodePool keeps the machine that it was created with, whatever the cluster's default becomes. */
function withPoolsLeftBehind(line: CapiChange, cluster: Cluster, { rules }: Editor): CapiChange {
  const { edit } = line;
  if (edit?.op !== "set variable" || !rules.machineVariables.includes(edit.variable)) return line;
  const ownerOf = poolOwners(cluster);
  const warnings = cluster.topology.pools
    .filter(({ name, variables }) => ownerOf(name).by !== "cluster" && own(variables, edit.variable) !== undefined)
    .map(
      ({ name }) =>
        `pool "${name}" keeps its own ${edit.variable}. It belongs to ${describeOwner(ownerOf(name).owner)}.`,
    );
  return { ...line, warnings };
}

const growsPool = ({ edit }: CapiChange): boolean =>
  edit?.op === "set pool" && (edit.to.replicas ?? 0) > (edit.from.replicas ?? Infinity);

function movements(plan: PlanFacts): CapiChange[] {
  const { changes, editor, after } = plan;
  const before = plan.live.cluster;
  const pools = poolFacts(plan);
  const staying = [...pools.values()].flatMap((pool) =>
    pool.after && (pool.ours || editor.by === "cluster") ? forecastPool({ ...pool, after: pool.after }, plan) : [],
  );
  const others = changes.filter(({ edit }) => edit?.op !== "set pool");
  const growsDeferred = changes.find((line) => growsPool(line) && pools.get(line.pool!)?.held)?.pool;
  const lines = [
    ...changes.filter(isRemoval).map((line) => forecastRemoval(line, pools.get(line.pool!), plan)),
    ...unfinishedRemovals(plan),
    ...staying,
    ...rollsBeforeShrinking([...others, ...staying], pools, plan),
    ...forecastCluster(
      others.filter((line) => !isRemoval(line)),
      plan,
    ).map((line) => withPoolsLeftBehind(line, before, editor)),
  ];
  return forecastPause(lines, plan).map((line) => refusedIfStuck(line, { before, after, growsDeferred }));
}

export function forecast(planned: CapiChange[], context: ForecastContext, editor: Editor): CapiChange[] {
  if (planned.some(({ effect }) => effect === "refused")) return planned;
  const changes = planned.map((line) => withClassFacts(line, context.live));
  const { live, pools, unfinished = false } = context;
  const editedBy = (lines: CapiChange[]): Cluster => edited(live.cluster, editsOf(lines, editor.rules), editor);
  const after = editedBy(changes);
  for (const map of ["labels", "annotations"] as const) {
    // A patch that reads such a map may get anything.
    if (changes.some((line) => isOpenLine(line) && line.fields[0]?.path[0] === map))
      after.metadata[map] = { ...after.metadata[map], [UNKNOWN]: UNKNOWN };
  }
  const lines = unlessPatchFails(changes, live, after, (known) =>
    movements(planFacts(changes, { ...context, live: known }, editor, after)),
  );
  const [first, second] =
    live.class && !changes.some(isOpenLine) ? stages(lines, live.cluster, pools, { resuming: unfinished }) : [];
  const refusal = second && failureBetweenStages(live, editedBy(first!.changes));
  if (refusal) return [refusal];
  return lines.map((line) => (changesKind(line, live, after, editor.rules) ? { ...line, ofMachines: true } : line));
}
