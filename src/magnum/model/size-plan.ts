import { change, type FieldChange, fieldChanges, isKnown, type Outcome } from "../../core/plan/change";
import { keysOf, same } from "../../core/values";
import { BOUNDS, MASTERS, type NodeGroup } from "../spec";
import { autoscalerRange, type Sizing } from "./autoscaling";
import { type Checked, type Limit, limitsOn, mayBe } from "./driver";
import type { Bounds, MagnumChange } from "./edit";
import { finite, type Pool } from "./pool";
import { checkSizing, vexxhostBounds } from "./size-checks";

const NODES_IGNORED: Limit = {
  driver: "helm",
  message: "The Helm driver ignores nodesToRemove, and may delete other machines. Remove it to let the driver choose.",
};
const NO_LOAD_BALANCER = "the cluster has no masterLbEnabled, so its API stays on one control plane machine.";

/** What it does to machines when Magnum stores `after`. */
function outcomeOf(pool: Pool, after: Sizing): Outcome {
  const [before, range] = [autoscalerRange(pool.sizing, pool), autoscalerRange(after, pool)];
  const target = range ?? { min: after.count, max: after.count };
  const unchecked = [...pool.unchecked, ...(range || before ? ["autoscaler" as const] : [])];
  const [surplus, lack] = [pool.machines.max - target.max, target.min - pool.machines.min];
  if (pool.unsettled || !range || !same(before, range)) {
    if (surplus > 0) return { effect: "deletes", machines: { count: finite(surplus) }, unchecked };
    if (lack > 0) return { effect: "scales", machines: { count: lack }, unchecked };
  }
  return { effect: "in place", unchecked: pool.live ? [] : ["offline"] };
}

function checkControlPlane({ driver, live }: Pool, { count }: Sizing): Checked {
  if (count % 2 === 0) return { refusal: "The control plane can be resized only to an odd count.", warnings: [] };
  const message = "The Heat driver cannot resize the control plane: give the cluster a new name.";
  const unbalanced = count > 1 && live?.cluster.master_lb_enabled === false && driver !== "helm";
  return { ...limitsOn(driver, [{ driver: "heat", message }]), warnings: unbalanced ? [NO_LOAD_BALANCER] : [] };
}

function changedFields(olds: NodeGroup, news: NodeGroup, { pool, at, sizing, group }: Pool): FieldChange[] {
  // The line starts from the live size, since the count of machines does.
  const drifted = group && olds.nodeCount !== undefined && sizing.count !== news.nodeCount;
  const path = pool === MASTERS ? ["masterCount"] : [...at, "nodeCount"];
  return [
    ...(same(olds.nodeCount, news.nodeCount)
      ? []
      : [{ path, before: drifted ? sizing.count : olds.nodeCount, after: news.nodeCount }]),
    ...BOUNDS.flatMap((bound) => fieldChanges(olds[bound], news[bound], [...at, bound])),
  ];
}

/** What Magnum must store. It refuses bounds that exclude the size, so new bounds can force a resize. */
function sizingAfter(olds: NodeGroup, news: NodeGroup, pool: Pool): { after: Sizing; bounds: Bounds } {
  const { sizing } = pool;
  const [newMin, newMax] = BOUNDS.map((bound) => !same(olds[bound], news[bound]));
  const [min, max] = [newMin ? (news.minNodeCount ?? 0) : sizing.min, newMax ? news.maxNodeCount : sizing.max];
  const bounded = Math.max(min, Math.min(sizing.count, max ?? Infinity));
  const declared = news.nodeCount ?? (pool.pool === MASTERS && olds.nodeCount !== undefined ? 1 : undefined);
  // Offline, `olds` does not show what a failed operation wrote.
  const applies = !same(olds.nodeCount, news.nodeCount) || bounded !== sizing.count || (pool.unsettled && !pool.live);
  return {
    after: { count: applies ? (declared ?? bounded) : sizing.count, min, max },
    bounds: { ...(newMin && { min_node_count: min }), ...(newMax && { max_node_count: max ?? null }) },
  };
}

/** A group's size and bounds, in one line. With `resuming`, also what an earlier resize still has to do. */
export function planSize(olds: NodeGroup, news: NodeGroup, at: Pool, { resuming = false } = {}): MagnumChange[] {
  const { pool, sizing, driver } = at;
  const fields = changedFields(olds, news, at);
  if (fields.length === 0 && !(resuming && at.unsettled)) return [];
  if (!fields.every(isKnown)) {
    const effect = fields.every(({ path }) => path.at(-1) === "minNodeCount") ? "scales" : "deletes";
    return [change({ effect, pool, fields, unchecked: ["unknownInput"] })];
  }

  const { after, bounds } = sizingAfter(olds, news, at);
  const outcome = outcomeOf(at, after);
  const surplus = sizing.count - after.count;
  // A resize under way from an unknown size may delete machines, but this change is no shrinking for that.
  const { effect } = Number.isFinite(at.machines.max) ? outcome : outcomeOf({ ...at, machines: at.settled }, after);
  const shrinks = surplus > 0 || (effect === "deletes" && fields.length > 0);
  const nodes = surplus > 0 && news.nodesToRemove?.length ? news.nodesToRemove : undefined;
  const edit = { action: "resize", count: surplus ? after.count : undefined, nodes, bounds, shrinks } as const;
  if (fields.length === 0) return [change({ ...outcome, action: "resume", pool, edit })];

  const refused = (why: string): MagnumChange[] => [
    change({ effect: "refused", pool, fields, note: `is refused. ${why}` }),
  ];
  if (after.count < after.min || after.count > (after.max ?? Infinity)) {
    return refused("The size is outside the bounds that Magnum has for the group: set minNodeCount and maxNodeCount.");
  }
  // Magnum would delete them all, and build new ones for the excess.
  if (Array.isArray(nodes) && nodes.length > surplus) {
    return refused("nodesToRemove names more machines than would go: shorten it.");
  }
  const controlPlane: Checked = surplus ? checkControlPlane(at, after) : { warnings: [] };
  const excluding =
    keysOf(bounds).length > 0 && mayBe(driver, "vexxhost") ? vexxhostBounds(sizing.count, after, at) : [];
  const { refusal, warnings } = pool === MASTERS ? controlPlane : checkSizing(news, after, at, at.live && excluding);
  if (refusal) return refused(refusal);
  // The autoscaler may have moved the size since state was written.
  if (!at.live) warnings.push(...excluding.map(({ message }) => message));
  const named = limitsOn(driver, nodes ? [NODES_IGNORED] : []);
  if (named.refusal) return refused(named.refusal);
  warnings.push(...named.warnings);
  if (nodes) fields.push({ path: [...at.at, "nodesToRemove"], before: undefined, after: nodes });
  return [change({ ...outcome, pool, fields, warnings, edit })];
}
