import { change, uncheckedIf } from "../../core/plan/change";
import { copy, type Fields, own } from "../../core/values";
import { endsHold } from "./annotations";
import type { Cluster, Live, LivePool } from "./cluster";
import { deploymentsOf, leavingDeployments, poolCounts } from "./counts";
import type { CapiChange } from "./edits";
import { doubtAbout, isRolling, type PlanFacts, type PoolFacts } from "./pool-facts";
import { rollCausedBy } from "./rolls";
import type { FlavorRules } from "./rules";
import { stages } from "./stages";
import { upperBound } from "./transition";
import { effectiveVariables } from "./variables";

// The forecast for pools that go or shrink.

export const isRemoval = ({ edit }: CapiChange): boolean => edit?.op === "remove pool";

/** The line of a `NodePool`'s delete. */
export function poolRemoval(live: Live, pool: string): CapiChange {
  const machines = { count: poolCounts(live).get(pool)?.desired };
  return change({ action: "delete", effect: "deletes", pool, machines, edit: { op: "remove pool", pool } });
}

/** `pool` is absent if it has left the topology already. */
export function forecastRemoval(line: CapiChange, pool: PoolFacts | undefined, plan: PlanFacts): CapiChange {
  const { live } = plan;
  const deployment = pool ? pool.deployment : deploymentsOf(live).get(line.pool!);
  const size = pool ? upperBound(pool.given) : 0;
  const existing = deployment?.counts.existing ?? size;
  const variables = effectiveVariables(live.class, live.cluster, pool?.before);
  const demands = [{ pool: line.pool!, variables, oldVariables: variables, existing, desired: 0, replaced: 0 }];
  // A hidden pool that is in the middle of a roll has more machines than its size.
  const mayHaveMore = !plan.offline && !!pool && !deployment && doubtAbout(live, undefined) === "hidden";
  if (existing === undefined || mayHaveMore) return { ...line, demands, unchecked: ["hidden"] };
  const count = Math.max(existing, size ?? 0);
  return { ...line, demands, machines: { count }, unchecked: uncheckedIf(existing < count, "underWay") };
}

/** The machines of pools that an unfinished update has removed, or whose removal a pause has stopped. */
export function unfinishedRemovals({ live, changes, editor, unfinished, after }: PlanFacts): CapiChange[] {
  const released = endsHold(live.cluster, after) || undefined;
  const removed = changes.filter(isRemoval).map(({ pool }) => pool);
  return ((unfinished || released) && editor.by === "cluster" ? leavingDeployments(live) : [])
    .filter(({ pool, counts }) => counts.existing > 0 && !removed.includes(pool))
    .map(({ pool, counts }) =>
      change({ action: "resume", effect: "deletes", pool, machines: { count: counts.existing }, released }),
    );
}

const mayGrow = ({ pool, effect, unchecked }: CapiChange): boolean =>
  pool !== undefined && (effect === "scales" || (effect === "deletes" && unchecked.includes("unknownInput")));

/** The pool as a change of the cluster's defaults leaves it. It cannot keep the lack of a default. */
function withDefaultsKept(pool: LivePool, { topology }: Cluster, { machineVariables }: FlavorRules): LivePool {
  const defaults = machineVariables.map((variable) => [variable, own(topology.variables, variable)]);
  return { ...pool, variables: copy({ ...(Object.fromEntries(defaults) as Fields), ...pool.variables }) };
}

/** A pool that is to shrink or go stays until the growing ones are ready, and meanwhile rolls with the cluster. */
export function rollsBeforeShrinking(
  lines: CapiChange[],
  pools: Map<string, PoolFacts>,
  plan: PlanFacts,
): CapiChange[] {
  const { live, after, editor, offline, unfinished = false } = plan;
  const { cluster } = live;
  const isSwap = stages(lines, cluster, plan.pools, { resuming: unfinished }).length > 1 || lines.some(mayGrow);
  if (!isSwap && !(offline && unfinished)) return [];
  const shrinking = lines.filter((line) => isRemoval(line) || (line.group === "size" && line.effect === "deletes"));
  return shrinking.flatMap((line): CapiChange[] => {
    const facts = pools.get(line.pool!);
    if (!facts || facts.given.max === 0) return [];
    const pool = withDefaultsKept(facts.before, cluster, editor.rules);
    // A pool that stays has a line of its own for a roll that is under way.
    const underWay = isRemoval(line) && !pool.onDelete && isRolling(facts.deployment);
    const roll = rollCausedBy(
      { cluster, pool },
      { cluster: after, pool },
      cluster.topology.version,
      live,
      editor.rules,
    );
    if (!underWay && !roll) return [];
    const [note, machines] = ["rolls with the cluster until it shrinks", { count: upperBound(facts.given) }];
    const onDelete = pool.onDelete && !facts.held ? "shrinks" : undefined;
    return [{ ...change({ effect: "rolls", pool: pool.name, note, machines, unchecked: ["underWay"] }), onDelete }];
  });
}
