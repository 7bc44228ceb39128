import { type Change, NOT_KNOWN, resizing, showDifferences, showValue } from "../../core/change";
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
export function planSize(seen: NodeGroup, wanted: NodeGroup, { pool, size }: Situation): MagnumChange[] {
  const { nodeCount, minNodeCount = 0, maxNodeCount, nodesToRemove } = wanted;
  const moved = BOUNDS.filter((bound) => !same(seen[bound], wanted[bound]));
  const bounds: Bounds = {
    ...(moved.includes("minNodeCount") && { min_node_count: minNodeCount }),
    ...(moved.includes("maxNodeCount") && { max_node_count: maxNodeCount ?? null }),
  };
  const rebounded = moved.map((bound) => showDifferences(seen[bound], wanted[bound], bound)).join(", ");
  const unsure = hasUnknown(bounds) && nodeCount === undefined;
  const changes: MagnumChange[] = [];
  if (rebounded) {
    const effect = !unsure ? "in place" : isUnknown(bounds.max_node_count) ? "deletes" : "scales";
    changes.push({ effect, pool, what: rebounded, uncertain: unsure, write: { action: "bound", bounds } });
  }

  const from = size ?? seen.nodeCount;
  const clamped = from && Math.min(from, known(maxNodeCount) ?? from);
  const bounded = clamped === undefined ? undefined : Math.max(clamped, known(minNodeCount) ?? 0);
  const forced = rebounded !== "" && bounded !== from;
  if (!forced && same(seen.nodeCount, nodeCount)) return changes;
  const count = nodeCount ?? (forced ? bounded : undefined);
  const now = from === seen.nodeCount ? "" : ` (now ${from})`;
  const what = `nodeCount ${showValue(seen.nodeCount)}${now} -> ${showValue(count)}`;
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

function planVersion(seen: GroupSpec, wanted: GroupSpec, situation: Situation, group?: WireGroup): MagnumChange[] {
  const { pool, upgrade, live } = situation;
  const pin = isUnknown(wanted.labels) ? UNKNOWN : own(wanted.labels, "kube_tag");
  const write: Write = { action: "upgrade" };
  if (upgrade && pin === undefined) return [{ ...roll(situation, upgrade), write }];
  const at = own(seen.labels, "kube_tag") ?? seen.laggingAt;
  if (same(at, pin)) return [];
  const what = `kube_tag ${showValue(at)} -> ${pin === undefined ? "the cluster's" : showValue(pin)}`;
  const there = live && group && (pin === undefined ? !laggingAt(group, live) : group.labels.kube_tag === pin);
  return [
    there ? { effect: "in place", pool, what } : { ...roll(situation, { what, uncertain: isUnknown(pin) }), write },
  ];
}

function planFixed(seen: GroupSpec, wanted: GroupSpec, { pool, live }: Situation, actual?: WireGroup): MagnumChange[] {
  const inherited = live && {
    flavor_id: live.cluster.flavor_id,
    image_id: live.template.image_id,
    role: "worker",
    labels: live.cluster.labels,
  };
  const advice = "cannot be changed. Give the group a new name: the new one is then ready before the old one goes.";
  return fixedDifferences(GROUP_FIXED, seen, wanted, actual && inherited && { actual, inherited })
    .filter((difference) => !isKubeTag(difference))
    .map(({ what, moot, uncertain }): MagnumChange => {
      if (uncertain) return { effect: "in place", pool, what: `${what}, refused if it differs`, uncertain };
      return moot ? { effect: "in place", pool, what } : { effect: "refused", pool, what: `${what} ${advice}` };
    });
}

export function planGroup(seen: GroupSpec | undefined, wanted: GroupSpec | undefined, at: Situation): MagnumChange[] {
  const { pool, size, live } = at;
  const group = live && ourGroup(live, pool);
  const absent = live !== undefined && !group;
  const refusal = (what: string): MagnumChange[] => [{ effect: "refused", pool, what }];
  if (!wanted) {
    if (absent) return [{ effect: "in place", pool, what: "removed, and is gone already" }];
    return [{ effect: "deletes", pool, what: "removed", machines: size, write: { action: "remove" } }];
  }
  if (!seen) {
    const taken = live && groupNamed(live, pool);
    return taken ? refusal("exists already, and is someone else's. Choose another name.") : [addition(pool, wanted)];
  }
  if (isUnknown(wanted)) return [{ effect: "deletes", pool, what: NOT_KNOWN, uncertain: true }];
  const changes = [
    ...planFixed(seen, wanted, at, group),
    ...planVersion(seen, wanted, at, group),
    ...planSize(seen, wanted, at),
  ];
  return absent && changes.length > 0 ? refusal("was deleted outside Pulumi. Run `pulumi refresh`.") : changes;
}
