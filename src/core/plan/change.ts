import { Refusal } from "../errors";
import { differences, hasUnknown, type Path } from "../values";

/** What a change does, the most harmful first. */
export const EFFECTS = ["refused", "replaces", "deletes", "rolls", "reconfigures", "scales", "in place"] as const;
export type Effect = (typeof EFFECTS)[number];

export const ACTIONS = ["create", "update", "delete", "adopt", "handOver", "resume"] as const;
export type Action = (typeof ACTIONS)[number];

/** Why a change's effect or count is not exact. */
export const UNCHECKED = [
  "unknownInput",
  "offline",
  "unpublished",
  "autoscaler",
  "hidden",
  "underWay",
  "paused",
  "scheduled",
  "extension",
] as const;
export type Unchecked = (typeof UNCHECKED)[number];

export interface FieldChange {
  /** The input, as the program writes it. */
  path: Path;
  before: unknown;
  after: unknown;
  /** The input that supplies the value where `path` is unset. A secret there is a secret here. */
  defaultFrom?: Path;
  /** The input that holds `after`, if it is not `path`: `replicas 2 -> autoscale 1..3`. */
  afterPath?: Path;
  /** What the line calls the input. Default: its path, from the pool on. */
  label?: string;
  /** "items" shows what a list gains and loses; "event" shows no value. Default: both values. */
  style?: "items" | "event";
}

export interface Machines {
  /** How many are added, replaced or deleted. Under "may" it is the most that can be. */
  count?: number;
  /** `count` is the fewest, and the effect is certain. */
  atLeast?: boolean;
  atATime?: number;
  /** How many machines a roll may run above the pool's size, and how many may be missing from it. */
  surge?: number;
  unavailable?: number;
}

/** One step of a plan. It becomes one line of the preview. */
export interface Change<Edit = unknown> {
  action: Action;
  /** The pool concerned; absent when it is the cluster itself. */
  pool?: string;
  fields: FieldChange[];
  effect: Effect;
  machines?: Machines;
  /** Empty promises that the effect and the count are exact. */
  unchecked: Unchecked[];
  /** Follows the fields in the line. For a refusal, the way forward. No code reads it. */
  note?: string;
  /** What someone who approves this change should know. */
  warnings?: string[];
  /** For "replaces": the new resource can exist beside the old one, so it needs no `deleteBeforeReplace`. */
  alongside?: boolean;
  /** For "resume": this plan sets the movement off, by ending a pause. Otherwise it is under way whatever we do. */
  released?: boolean;
  /** Though it may replace none, it changes what machines or Nodes are like, or adds a new kind of machine. */
  ofMachines?: boolean;
  /** For "adopt": the resource finds its own object again, as after a kill. */
  recovers?: boolean;
  /** For the delete that an unfinished replacement still owes: the old resource's id. */
  id?: string;
  /** What the backend writes for it. */
  edit?: Edit;
}

/** What a change does to machines, apart from its cause. */
export type Outcome = Pick<Change, "effect" | "machines"> & Partial<Pick<Change, "unchecked" | "note" | "warnings">>;

/** Fills in what most changes have in common: an update that is exact. */
export const change = <Edit = never>(parts: Partial<Change<Edit>> & Pick<Change, "effect">): Change<Edit> => ({
  ...parts,
  action: parts.action ?? "update",
  fields: parts.fields ?? [],
  unchecked: parts.unchecked ?? [],
});

/** Where two values of the input at `path` differ, field by field. */
export const fieldChanges = (before: unknown, after: unknown, path: Path): FieldChange[] =>
  differences(before, after).map((found) => ({ path: [...path, ...found.path], before: found.from, after: found.to }));

export const isKnown = ({ after }: FieldChange): boolean => !hasUnknown(after);

export const uncheckedIf = (condition: boolean, reason: Unchecked): Unchecked[] => (condition ? [reason] : []);

/** Whether the line says "may". */
export const isUncertain = ({ unchecked = [], machines }: Outcome): boolean =>
  unchecked.length > 0 && !machines?.atLeast;

export const isReplacement = (change: Change): boolean => change.effect === "replaces" && !isUncertain(change);

export const movesMachines = ({ effect }: Outcome): boolean =>
  ["replaces", "deletes", "rolls", "scales"].includes(effect);

/** Whether it may take a machine from its workloads. A maintenance window holds these. */
export const disrupts = ({ effect }: Outcome): boolean => ["replaces", "deletes", "rolls"].includes(effect);

/** Whether a canary could show it to be bad. More machines of the present kind are not. */
export const touchesMachines = (change: Change): boolean =>
  change.ofMachines === true || !["scales", "in place"].includes(change.effect);

/** Some machines move whatever we write. */
export const isOurDoing = ({ action, edit, released }: Change): boolean =>
  action !== "resume" || edit !== undefined || released === true;

const harm = (outcome: Outcome): number => EFFECTS.indexOf(outcome.effect) * 2 + (isUncertain(outcome) ? 1 : 0);

const isOfControlPlane = ({ pool, effect }: Pick<Change, "pool" | "effect">): boolean =>
  pool === undefined && effect === "rolls";

/** Among equals the control plane comes first, as it does in an upgrade, and then the largest pool. */
export const worstFirst = <C extends Outcome & Pick<Change, "pool">>(changes: C[]): C[] =>
  changes.toSorted(
    (a, b) =>
      harm(a) - harm(b) ||
      Number(isOfControlPlane(b)) - Number(isOfControlPlane(a)) ||
      (b.machines?.count ?? 0) - (a.machines?.count ?? 0),
  );

/** Going from one number of machines to another. `from` may be hidden by the server, and `to` not known yet. */
export function resizing(from: unknown, to: unknown): Outcome {
  if (typeof from !== "number") return { effect: "deletes", unchecked: ["hidden"] };
  if (typeof to !== "number") return { effect: "deletes", unchecked: ["unknownInput"] };
  if (from === to) return { effect: "in place" };
  return { effect: to < from ? "deletes" : "scales", machines: { count: Math.abs(to - from) } };
}

/** The lines, where each roll also counts the machines that `first` add to its pool. */
export function afterScaleUps<C extends Outcome & Pick<Change, "pool">>(lines: C[], first: C[]): C[] {
  return lines.map((line) => {
    const { pool, effect, machines } = line;
    const added = first.find((other) => other.pool === pool && other.effect === "scales")?.machines?.count;
    if (effect !== "rolls" || !added || machines?.count === undefined) return line;
    return { ...line, machines: { ...machines, count: machines.count + added } };
  });
}

/** A pool that is not known yet may as well have a new image as fewer machines. */
export const withPossibleRoll = <C extends Change>(unknown: C): C[] =>
  unknown.effect === "deletes" ? [unknown, { ...unknown, effect: "rolls" }] : [unknown];

/** Changes that cannot be made. The lifecycle words them, since only it knows which inputs are secret. */
export class RefusedChanges extends Refusal {
  constructor(readonly changes: Change[]) {
    super("the change is refused");
  }
}

/** For a plan that must run in place. */
export function refuseImpossible<C extends Change>(changes: C[]): C[] {
  const refused = changes.filter(({ effect }) => effect === "refused");
  if (refused.length > 0) throw new RefusedChanges(refused);
  const replacing = changes
    .filter(isReplacement)
    .map((change) => ({ ...change, note: `${change.note ?? ""} cannot be changed in place.`.trim() }));
  if (replacing.length > 0) throw new RefusedChanges(replacing);
  return changes;
}

/** Whether a line creates or adopts the resource's own object, and not one of a cluster's `pools`. */
export const obtainsObject = ({ action, pool }: Pick<Change, "action" | "pool">, isPoolResource: boolean): boolean =>
  (action === "create" || action === "adopt") && (pool === undefined || isPoolResource);
