import type { PlanContext } from "../../core/backend";
import { describeOwner } from "../../core/owner";
import { change, movesMachines, type Unchecked, uncheckedIf, worstFirst } from "../../core/plan/change";
import { copy, type Fields, hasUnknown, own, same, UNKNOWN } from "../../core/values";
import { deferredPools, endsHold, pauseOf } from "./annotations";
import { type Cluster, type Deployment, type Live, type LivePool, poolOf } from "./cluster";
import { forecastCluster } from "./cluster-forecast";
import { deploymentsOf, heldPools, leavingDeployments, poolCounts } from "./counts";
import { type CapiChange, edited, type Editor, editsOf, isOpenLine, withClassFacts } from "./edits";
import { failureBetweenStages, unlessPatchFails } from "./failures";
import { poolOwners, rollOf as pendingRoll } from "./ownership";
import { forecastPool, type PoolView } from "./pool-forecast";
import { rollOf, type Side } from "./rolls";
import type { FlavorRules } from "./rules";
import { stages } from "./stages";
import { effectiveVariables } from "./variables";

// Makes a plan's edits in a copy of the cluster, and compares the two as Cluster API's controllers would.

export interface ForecastContext extends PlanContext<Live> {
  live: Live;
  /** `live` is made up from state. */
  offline: boolean;
  /** The pools that the program declares. */
  pools: string[];
}

const MOVING = ["deletes", "rolls", "reconfigures", "scales"];

/** Whether the counts that the server shows cover everything written so far. */
function doubtAbout({ cluster }: Live, deployment: Deployment | undefined): Unchecked | undefined {
  const { topologyReconciled, observedGeneration, totals } = cluster.status;
  const reached = topologyReconciled?.observedGeneration ?? observedGeneration ?? Infinity;
  if (reached < (cluster.metadata.generation ?? 0) || pauseOf(cluster)) return "underWay";
  if (deployment) return deployment.observed ? undefined : "underWay";
  const { desired = 0, existing = 0, upToDate = 0 } = totals?.workers ?? {};
  return existing !== desired || upToDate !== existing || pendingRoll(cluster) ? "hidden" : undefined;
}

const isRolling = (deployment: Deployment | undefined): boolean =>
  !!deployment && deployment.counts.upToDate < deployment.counts.existing;

function isUpgrading({ topology, status }: Cluster, deployment: Deployment | undefined): boolean {
  const { version = topology.version } = deployment ?? {};
  const upgrading = status.topologyReconciled?.reason === "ClusterUpgrading";
  return version !== topology.version || (isRolling(deployment) && upgrading);
}

const mayGrow = ({ pool, effect, unchecked }: CapiChange): boolean =>
  pool !== undefined && (effect === "scales" || (effect === "deletes" && unchecked.includes("unknownInput")));

/** The pool as a change of the cluster's defaults leaves it. It cannot keep the lack of a default. */
function withDefaultsKept(pool: LivePool, { topology }: Cluster, { machineVariables }: FlavorRules): LivePool {
  const defaults = machineVariables.map((variable) => [variable, own(topology.variables, variable)]);
  return { ...pool, variables: copy({ ...(Object.fromEntries(defaults) as Fields), ...pool.variables }) };
}

/** Another owner's pool is in the middle of a roll, which our unfinished update may have begun. */
function inheritedRoll({ deployment, held, after }: PoolView): CapiChange[] {
  if (!deployment || held || deployment.strategy?.onDelete || pauseOf(after.cluster, deployment.pool)) return [];
  const { pool, counts } = deployment;
  if (counts.upToDate >= counts.existing) return [];
  const machines = { count: Math.max(counts.existing, counts.desired) };
  return [change({ action: "resume", effect: "rolls", pool, machines, unchecked: ["underWay"] })];
}

/** One pool's forecasts at several sizes as one: the worst line of each effect. The first is the likeliest. */
function worstOf(forecasts: CapiChange[][]): CapiChange[] {
  const moving = worstFirst(forecasts.flat().filter(movesMachines)).filter(
    (line, index, all) => all.findIndex(({ effect }) => effect === line.effect) === index,
  );
  return [
    ...forecasts[0]!.filter((line) => !movesMachines(line) && !moving.some(({ edit }) => edit === line.edit)),
    ...moving,
  ];
}

function removal(removed: CapiChange, { live, offline }: ForecastContext, size: number | undefined): CapiChange {
  const [deployment, pool] = [deploymentsOf(live).get(removed.pool!), poolOf(live.cluster, removed.pool!)];
  const existing = deployment?.counts.existing ?? (pool ? size : 0);
  const coming = !!pool && existing !== undefined && existing < (size ?? 0);
  const unchecked = [...uncheckedIf(existing === undefined, "hidden"), ...uncheckedIf(coming, "underWay")];
  // A hidden pool that is in the middle of a roll has more machines than its size.
  const atLeast =
    !offline && !deployment && !!pool && existing !== undefined && doubtAbout(live, undefined) === "hidden";
  const variables = effectiveVariables(live.class, live.cluster, pool);
  return {
    ...removed,
    machines: atLeast ? undefined : { count: coming ? size : existing },
    unchecked: atLeast ? ["hidden"] : unchecked,
    demands: [{ pool: removed.pool!, variables, oldVariables: variables, existing, desired: 0, replaced: 0 }],
  };
}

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

export function refuseWhilePaused(line: CapiChange, before: Cluster, after: Cluster): CapiChange {
  const pause =
    pauseOf(after, line.pool) ??
    (line.action === "delete" ? pauseOf({ ...after, topology: before.topology }, line.pool) : undefined);
  if (!pause || !MOVING.includes(line.effect)) return line;
  return { ...line, effect: "refused", note: `would not happen, because ${pause}. End the pause first.` };
}

/** Cluster API holds back a deferred pool's growth, so the machines of a pool that shrinks would have nowhere to go. */
function refuseBeforeDeferredGrowth(line: CapiChange, changes: CapiChange[], held: Set<string>): CapiChange {
  const growing = changes.find(
    ({ edit }) =>
      edit?.op === "set pool" && held.has(edit.pool) && (edit.to.replicas ?? 0) > (edit.from.replicas ?? Infinity),
  );
  if (!growing || !line.edit || line.pool === undefined || line.effect !== "deletes") return line;
  const note = `would come before pool "${growing.pool}" grows, whose upgrade is deferred. End that first.`;
  return { ...line, effect: "refused", note };
}

function movements(changes: CapiChange[], context: ForecastContext, editor: Editor, after: Cluster): CapiChange[] {
  const { live, offline, outputs, unfinished = false } = context;
  const { cluster: before } = live;
  const [deployments, counts, ownerOf] = [deploymentsOf(live), poolCounts(live), poolOwners(before)];
  const held = heldPools(after, (pool) => deployments.get(pool)?.version ?? before.topology.version);
  const lastSize = (pool: string): number | undefined =>
    (offline ? own(outputs.poolStatus, pool)?.desired : undefined) ?? counts.get(pool)?.desired;
  // No machine moves during a pause, and a mere possibility must not be refused because of it.
  const assumesWorst = (pool: string): boolean => offline && !pauseOf(after, pool);
  // Since state was written, the autoscaler may have taken a pool anywhere within its bounds.
  const boundsOf = (pool: string): number[] => {
    const { autoscale } = poolOf(before, pool) ?? {};
    return assumesWorst(pool) && autoscale ? [autoscale.min, autoscale.max] : [];
  };
  const sizeOf = (pool: string): number | undefined =>
    boundsOf(pool).length > 0 ? Math.max(lastSize(pool) ?? 0, ...boundsOf(pool)) : lastSize(pool);
  const [deferred, stillDeferred] = [deferredPools(before.topology.pools), deferredPools(after.topology.pools)];
  const isEdit = ({ edit }: CapiChange): boolean => edit?.op === "set pool";
  // A killed update leaves no trace in state, but the server has what it wrote.
  const written = (line: CapiChange): boolean =>
    !offline &&
    !!line.edit &&
    line.edit.op !== "set metadata" &&
    same(edited(before, [line.edit], editor).topology, before.topology);
  const rerun = unfinished || changes.some((line) => line.pool === undefined && written(line));

  const ofPools = before.topology.pools.flatMap((pool): CapiChange[] => {
    const [next, deployment] = [poolOf(after, pool.name), deployments.get(pool.name)];
    const edits = changes.filter((line) => line.pool === pool.name && isEdit(line));
    const ours = context.pools.includes(pool.name);
    if (!next || (editor.by === "node pool" && !ours)) return [];
    const unpaused = (!!pauseOf(before, pool.name) || endsHold(before, after)) && !pauseOf(after, pool.name);
    // An upgrade is the cluster's to finish, whoever owns the pool.
    const leftOver = rerun && (ours || isUpgrading(before, deployment));
    const resuming = !offline && (unpaused || leftOver || edits.some((line) => line.group && written(line)));
    const doubt = doubtAbout(live, deployment);
    const view: PoolView = {
      before: { cluster: before, pool },
      after: { cluster: after, pool: next },
      live,
      deployment,
      size: lastSize(pool.name),
      otherOwner: ours || offline ? undefined : ownerOf(pool.name),
      held: held.has(pool.name),
      resuming,
      doubt: resuming || (doubt === "hidden" && !offline && edits.some(({ group }) => group)) ? doubt : undefined,
    };
    const forecasts = [view.size, ...boundsOf(pool.name)].map((size) =>
      forecastPool({ ...view, size }, edits, editor.rules),
    );
    const released = unpaused || (deferred.has(pool.name) && !stillDeferred.has(pool.name));
    const lines = (forecasts.length > 1 ? worstOf(forecasts) : forecasts[0]!).map((line) =>
      released && line.action === "resume" ? { ...line, released } : line,
    );
    // Only the server knows whether a roll has been waiting for this.
    const mayResume = assumesWorst(pool.name) && released && sizeOf(pool.name) !== 0;
    if (mayResume && !lines.some(({ effect }) => effect === "rolls")) {
      lines.push(
        change({ action: "resume", effect: "rolls", pool: pool.name, machines: { count: sizeOf(pool.name) } }),
      );
    }
    return rerun && !ours && lines.length === 0 ? inheritedRoll(view) : lines;
  });

  const removed = changes.filter(({ edit }) => edit?.op === "remove pool");
  const leaving = (unfinished && editor.by === "cluster" ? leavingDeployments(live) : [])
    .filter(({ pool, counts }) => counts.existing > 0 && !removed.some((line) => line.pool === pool))
    .map(({ pool, counts }) =>
      change({ action: "resume", effect: "deletes", pool, machines: { count: counts.existing } }),
    );
  // A pool that is to go stays until the growing ones are ready, and meanwhile rolls with the cluster.
  const ofAll = [...changes.filter((line) => !isEdit(line)), ...ofPools];
  const swapping =
    stages(ofAll, before, context.pools, unfinished).length > 1 || ofAll.some(mayGrow) || (offline && unfinished);
  const shrinking = [...removed, ...ofPools.filter(({ group, effect }) => group === "size" && effect === "deletes")];
  const meanwhile = (swapping ? shrinking : []).flatMap((line) => {
    const name = line.pool!;
    const pool = poolOf(before, name);
    if (!pool || sizeOf(name) === 0) return [];
    const kept = withDefaultsKept(pool, before, editor.rules);
    const [olds, news] = [before, after].map((cluster) => ({ cluster, pool: kept })) as [Side, Side];
    // A pool that stays has a line of its own for a roll that is under way.
    const underWay = removed.includes(line) && !pool.onDelete && isRolling(deployments.get(name));
    if (!underWay && !rollOf(olds, news, before.topology.version, live, editor.rules)) return [];
    if (pool.onDelete) {
      const upgrades = !hasUnknown(after.topology.version) && after.topology.version !== before.topology.version;
      const note = "would stall the upgrade before it shrinks, as its strategy is OnDelete. Shrink it first.";
      if (upgrades && !held.has(pool.name)) return [change({ effect: "refused", pool: name, note })];
    }
    const note = "rolls with the cluster until it shrinks";
    return [change({ effect: "rolls", pool: name, note, machines: { count: sizeOf(name) }, unchecked: ["underWay"] })];
  });

  const ofCluster = forecastCluster(
    changes.filter((line) => !isEdit(line) && !removed.includes(line)),
    { live, after, offline, editor, rerun, isOpen: changes.some(isOpenLine) },
  );
  return [
    ...removed.map((line) => removal(line, context, sizeOf(line.pool!))),
    ...leaving,
    ...ofPools,
    ...meanwhile,
    ...ofCluster.map((line) => withPoolsLeftBehind(line, before, editor)),
  ]
    .map((line) => refuseWhilePaused(line, before, after))
    .map((line) => refuseBeforeDeferredGrowth(line, changes, held));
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
    movements(changes, { ...context, live: known }, editor, after),
  );
  const [first, second] = live.class && !changes.some(isOpenLine) ? stages(lines, live.cluster, pools, unfinished) : [];
  const refusal = second && failureBetweenStages(live, editedBy(first!.changes));
  return refusal ? [refusal] : lines;
}
