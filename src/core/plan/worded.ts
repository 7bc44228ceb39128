import { differences, hasUnknown } from "../values";

/** What a change does, the most harmful first. */
export const EFFECTS = ["refused", "replaces", "deletes", "rolls", "reconfigures", "scales", "in place"] as const;
export type Effect = (typeof EFFECTS)[number];

/** One named change of a plan. It becomes one line of the preview. */
export interface Change {
  effect: Effect;
  /** The pool concerned; absent when it is the cluster itself. */
  pool?: string;
  /** What differs, such as "replicas 2 -> 3". For a refusal, also the way forward. */
  what: string;
  /** How many machines are added, replaced or deleted; absent when the server does not say. */
  machines?: number;
  atATime?: number;
  /** An input is not known yet, or the platform does not say what the change does. */
  uncertain?: boolean;
  /** For "replaces": the input that causes it. */
  property?: string;
  /** For "replaces": the new resource can exist beside the old one, so it needs no `deleteBeforeReplace`. */
  alongside?: boolean;
}

const harm = (change: Change): number => EFFECTS.indexOf(change.effect) * 2 + (change.uncertain ? 1 : 0);

export const worstFirst = <C extends Change>(changes: C[]): C[] =>
  changes.toSorted((a, b) => harm(a) - harm(b) || (b.machines ?? 0) - (a.machines ?? 0));

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const NOT_KNOWN = "(not known yet)";

export function showValue(value: unknown): string {
  if (value === undefined || value === null) return "(none)";
  if (hasUnknown(value)) return NOT_KNOWN;
  return typeof value === "string" && /^[\w./%@+:=-]+$/.test(value) ? value : JSON.stringify(value);
}

/** "flavor a -> b, imageName c -> d", each path starting with `path`. */
export const showDifferences = (from: unknown, to: unknown, ...path: string[]): string =>
  differences(from, to, path)
    .map((difference) => `${difference.path.join(".")} ${showValue(difference.from)} -> ${showValue(difference.to)}`)
    .join(", ");

/** The effect of going from one number of machines to another, either of which may be unknown. */
export function resizing(from: unknown, to: unknown): Pick<Change, "effect" | "machines" | "uncertain"> {
  if (typeof from !== "number" || typeof to !== "number") return { effect: "deletes", uncertain: true };
  if (from === to) return { effect: "in place" };
  return { effect: to < from ? "deletes" : "scales", machines: Math.abs(to - from) };
}
