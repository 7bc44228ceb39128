import { type Change, NOT_KNOWN, resizing, showDifferences, showValue } from "../../core/plan/worded";
import { hasUnknown, isUnknown, own, same, UNKNOWN } from "../../core/values";
import { BOUNDS, GROUP_FIXED, type GroupSpec, type NodeGroup } from "../spec";
import { fixedDifferences, isKubeTag } from "./fixed";
import { groupNamed, laggingAt, ourGroup } from "./groups";
import { firstSize, type Live, type WireGroup } from "./wire";

export interface Bounds {
  min_node_count?: number;
  /** `null` removes it. */
  max_node_count?: number | null;
}

export type Write =
  | { action: "upgrade" | "add" | "remove" }
  | { action: "resize"; count: number; nodes?: string[] }
  | { action: "bound"; bounds: Bounds };

export interface MagnumChange extends Change {
  write?: Write;
}

/** One group, as the plan of its cluster finds it. */
export interface Situation {
  pool: string;
  /** Its machines now. */
  size?: number;
  atATime?: number;
  /** The cluster's change of template, if there is one. */
  upgrade?: Pick<Change, "what" | "uncertain">;
  live?: Live;
}

const known = (count: unknown): number | undefined => (typeof count === "number" ? count : undefined);

export const addition = (pool: string, group: NodeGroup): MagnumChange => {
  const machines = isUnknown(group) ? undefined : known(firstSize(group));
  return {
    effect: "scales",
    pool,
    what: "added",
    machines,
    uncertain: machines === undefined,
    write: { action: "add" },
  };
};

export function roll({ pool, size, atATime }: Situation, cause: Pick<Change, "what" | "uncertain">): MagnumChange {
  return size === 0
    ? { effect: "in place", pool, ...cause }
    : { effect: "rolls", pool, machines: size, atATime, ...cause };
}

/** The size and its bounds. Magnum refuses bounds that exclude the size, so new ones can force a resize. */
export function planSize(olds: NodeGroup, news: NodeGroup, { pool, size }: Situation): MagnumChange[] {
  const { nodeCount, minNodeCount = 0, maxNodeCount, nodesToRemove } = news;
  const moved = BOUNDS.filter((bound) => !same(olds[bound], news[bound]));
  const bounds: Bounds = {
    ...(moved.includes("minNodeCount") && { min_node_count: minNodeCount }),
    ...(moved.includes("maxNodeCount") && { max_node_count: maxNodeCount ?? null }),
  };
  const rebounded = moved.map((bound) => showDifferences(olds[bound], news[bound], bound)).join(", ");
  const unsure = hasUnknown(bounds) && nodeCount === undefined;
  const changes: MagnumChange[] = [];
  if (rebounded) {
    const effect = !unsure ? "in place" : isUnknown(bounds.max_node_count) ? "deletes" : "scales";
    changes.push({ effect, pool, what: rebounded, uncertain: unsure, write: { action: "bound", bounds } });
  }

  const from = size ?? olds.nodeCount;
  const clamped = from && Math.min(from, known(maxNodeCount) ?? from);
  const bounded = clamped === undefined ? undefined : Math.max(clamped, known(minNodeCount) ?? 0);
  const forced = rebounded !== "" && bounded !== from;
  if (!forced && same(olds.nodeCount, nodeCount)) return changes;
  const count = nodeCount ?? (forced ? bounded : undefined);
  const now = from === olds.nodeCount ? "" : ` (now ${from})`;
  const what = `nodeCount ${showValue(olds.nodeCount)}${now} -> ${showValue(count)}`;
  if (count === undefined) return [...changes, { effect: "in place", pool, what }];

  const outcome = resizing(from, count);
  const nodes = outcome.effect === "deletes" && nodesToRemove?.length ? nodesToRemove : undefined;
  // Magnum would delete them all, and build new ones for the surplus.
  if (Array.isArray(nodes) && nodes.length > (outcome.machines ?? Infinity)) {
    const advice = `nodesToRemove names ${nodes.length} machines, but only ${outcome.machines} would go. Shorten it.`;
    return [{ effect: "refused", pool, what: `${what}: ${advice}` }];
  }
  const chosen = nodes ? `, nodesToRemove ${showValue(nodes)}` : "";
  return [...changes, { ...outcome, pool, what: what + chosen, write: { action: "resize", count, nodes } }];
}

function planVersion(olds: GroupSpec, news: GroupSpec, situation: Situation, group?: WireGroup): MagnumChange[] {
  const { pool, upgrade, live } = situation;
  const pin = isUnknown(news.labels) ? UNKNOWN : own(news.labels, "kube_tag");
  const write: Write = { action: "upgrade" };
  if (upgrade && pin === undefined) return [{ ...roll(situation, upgrade), write }];
  const at = own(olds.labels, "kube_tag") ?? olds.laggingAt;
  if (same(at, pin)) return [];
  const what = `kube_tag ${showValue(at)} -> ${pin === undefined ? "the cluster's" : showValue(pin)}`;
  const there = live && group && (pin === undefined ? !laggingAt(group, live) : group.labels.kube_tag === pin);
  return [
    there ? { effect: "in place", pool, what } : { ...roll(situation, { what, uncertain: isUnknown(pin) }), write },
  ];
}

function planFixed(olds: GroupSpec, news: GroupSpec, { pool, live }: Situation, actual?: WireGroup): MagnumChange[] {
  const inherited = live && {
    flavor_id: live.cluster.flavor_id,
    image_id: live.template.image_id,
    role: "worker",
    labels: live.cluster.labels,
  };
  const advice = "cannot be changed. Give the group a new name: the new one is then ready before the old one goes.";
  return fixedDifferences(GROUP_FIXED, olds, news, actual && inherited && { actual, inherited })
    .filter((difference) => !isKubeTag(difference))
    .map(({ what, noOp, uncertain }): MagnumChange => {
      if (uncertain) return { effect: "in place", pool, what: `${what}, refused if it differs`, uncertain };
      return noOp ? { effect: "in place", pool, what } : { effect: "refused", pool, what: `${what} ${advice}` };
    });
}

export function planGroup(olds: GroupSpec | undefined, news: GroupSpec | undefined, at: Situation): MagnumChange[] {
  const { pool, size, live } = at;
  const group = live && ourGroup(live, pool);
  const absent = live !== undefined && !group;
  const refusal = (what: string): MagnumChange[] => [{ effect: "refused", pool, what }];
  if (!news) {
    if (absent) return [{ effect: "in place", pool, what: "removed, and is gone already" }];
    return [{ effect: "deletes", pool, what: "removed", machines: size, write: { action: "remove" } }];
  }
  if (!olds) {
    const taken = live && groupNamed(live, pool);
    return taken ? refusal("exists already, and is someone else's. Choose another name.") : [addition(pool, news)];
  }
  if (isUnknown(news)) return [{ effect: "deletes", pool, what: NOT_KNOWN, uncertain: true }];
  const changes = [
    ...planFixed(olds, news, at, group),
    ...planVersion(olds, news, at, group),
    ...planSize(olds, news, at),
  ];
  return absent && changes.length > 0 ? refusal("was deleted outside Pulumi. Run `pulumi refresh`.") : changes;
}
