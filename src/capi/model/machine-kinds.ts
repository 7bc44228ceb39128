import { declaredPart, same } from "../../core/values";
import { type Cluster, type Live, type LivePool, poolOf } from "./cluster";
import type { CapiChange } from "./edits";
import type { FlavorRules } from "./rules";
import { effectiveVariables } from "./variables";

/** The present pools whose machines are built like those that this pool gets afterwards, their version aside. */
export function poolsBuiltLike(pool: LivePool, live: Live, after: Cluster): LivePool[] {
  const wanted = effectiveVariables(live.class, after, pool);
  const { topology } = live.cluster;
  if (topology.class !== after.topology.class || topology.classNamespace !== after.topology.classNamespace) return [];
  // The server adds its defaults to a pool's variables.
  return topology.pools.filter(
    (other) =>
      other.class === pool.class &&
      same(declaredPart(effectiveVariables(live.class, live.cluster, other), wanted), wanted),
  );
}

const isOfPresentKind = (name: string, live: Live, after: Cluster): boolean =>
  live.cluster.topology.version === after.topology.version &&
  poolsBuiltLike(poolOf(after, name)!, live, after).length > 0;

/** Whether machines that are built after this change differ from the present ones, though it may replace none. */
export function changesKind(line: CapiChange, live: Live, after: Cluster, rules: FlavorRules): boolean {
  const { edit, pool, action, rendered = [], roll } = line;
  if (rendered.length > 0 || roll) return true;
  // What a pool takes from its cluster, while it is empty or keeps its machines.
  if (!edit) return pool !== undefined && action === "update";
  if (edit.op === "add pool") return !isOfPresentKind(edit.pool, live, after);
  return edit.op === "set topology" || (edit.op === "set variable" && rules.machineVariables.includes(edit.variable));
}
