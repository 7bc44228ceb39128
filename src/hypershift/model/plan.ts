import { change, type Change, type FieldChange, fieldChanges, uncheckedIf } from "../../core/plan/change";
import { applyTable, type EffectTable, type FieldOutcome, startsWith } from "../../core/plan/fields";
import { type Fields, isUnknown, overlay, same, valueAt } from "../../core/values";
import { minorsBetween } from "../../core/version";
import { namespaceOf } from "../id";
import type { ObjectSpec } from "../spec";
import { asDeclared, declaredFields, type Edit, isZeroValue, liveFields, withEdit } from "./manifest";
import { isPaused, isStopped, versionIn, type WireObject } from "./wire";

/** A line of the preview, with the fields that it writes. */
export type ObjectChange = Change<Edit[]>;

export const IN_PLACE: FieldOutcome = { effect: "in place" };
const ALREADY_SET: FieldOutcome = { effect: "in place", note: "(the server has this already)" };

export interface Comparison {
  fields: FieldChange[];
  /** The write that each field needs. A field whose value is in effect already has none. */
  edits: Map<FieldChange, Edit>;
  /** All the object's fields, as they are and as they will be. */
  current: Fields;
  next: Fields;
}

/** Which inputs changed. The live object only tells that the server has a value already. */
export function compare(
  olds: Fields,
  news: Fields,
  { defaults, immutable, object }: { defaults: Fields; immutable: string[]; object?: WireObject },
): Comparison {
  const current = object ? liveFields(object, news) : overlay(defaults, declaredFields(olds));
  const fields = fieldChanges(declaredFields(olds), declaredFields(news), []);
  const edits = new Map<FieldChange, Edit>();
  for (const field of fields) {
    const path = field.path as string[];
    const [from, to] = [valueAt(current, path), field.after ?? valueAt(defaults, path)];
    // What is newly declared may leave out parts that the server filled in.
    const isSet = same(field.before === undefined && from && to ? asDeclared(from, to) : from, to);
    // An absent list is an empty one, and `fips: false` is no reason for a new cluster.
    const isFixed = immutable.some((dotted) => startsWith(path, dotted.split(".")));
    const isNothing = [from, to].every(isZeroValue) && (isFixed || Array.isArray(from ?? to));
    if (!isSet && !isNothing) edits.set(field, { path, to });
  }
  const next = [...edits.values()].reduce<unknown>((draft, { path, to }) => withEdit(draft, path, to), current);
  return { fields, edits, current, next: next as Fields };
}

export function changesIn({ fields, edits }: Comparison, table: EffectTable, pool?: string): ObjectChange[] {
  const except = (field: FieldChange): FieldOutcome | undefined => (edits.has(field) ? undefined : ALREADY_SET);
  return applyTable(fields, table, { pool, except }).map((line) => ({
    ...line,
    edit: line.fields.flatMap((field) => edits.get(field) ?? []),
  }));
}

/** A replacement, if an input that says where the object lives has changed. */
export function moved(input: string, before: string, after: string, replaces: Partial<ObjectChange>): ObjectChange[] {
  if (before === after) return [];
  const unchecked = uncheckedIf(isUnknown(after), "unknownInput");
  return [change({ ...replaces, effect: "replaces", fields: [{ path: [input], before, after }], unchecked })];
}

type Located = ObjectSpec & { name: string };

export const relocation = (olds: Located, news: Located, replaces: Partial<ObjectChange>): ObjectChange[] => [
  ...moved("name", olds.name, news.name, { ...replaces, alongside: true }),
  ...moved("namespace", namespaceOf(olds), namespaceOf(news), { ...replaces, alongside: true }),
];

const uncertain = ({ machines, unchecked = [] }: FieldOutcome): Pick<Change, "machines" | "unchecked"> => ({
  machines: machines?.atLeast ? undefined : machines,
  unchecked: [...unchecked, "unpublished"],
});

/** A roll as a mere possibility, where HyperShift does not show whether it applies. */
export const possibly = (outcome: FieldOutcome): FieldOutcome =>
  outcome.effect === "rolls" ? { ...outcome, ...uncertain(outcome) } : outcome;

/** The end of a pause sets off whatever was changed during it, which no longer shows as a difference. */
export const unpausing = ({ current, next }: Comparison, rolls: FieldOutcome): Record<string, FieldOutcome> =>
  isPaused(current) && next.pausedUntil !== "true" ? { pausedUntil: possibly(rolls) } : {};

const PAUSED = "it is paused (`pausedUntil`), so the change takes effect only when the pause ends.";

/** While an object is paused, no machine moves. `pausedUntil` may be a time, which can pass during `up`. */
export function unlessPaused(
  changes: ObjectChange[],
  { current, next }: Comparison,
  news: ObjectSpec,
  object?: WireObject,
): ObjectChange[] {
  const hasExpired =
    object && !isStopped(object) && next.pausedUntil !== "true" && current.pausedUntil === next.pausedUntil;
  if (!isPaused(next) || isUnknown(next.pausedUntil) || hasExpired) return changes;
  if (
    news.pausedUntil === undefined &&
    news.waitFor !== "none" &&
    changes.some(({ fields }) => fields.some(({ path }) => path[0] !== "metadata"))
  ) {
    const note =
      'someone has paused it (`pausedUntil`), so no change can finish. End the pause, or set `waitFor: "none"`.';
    return [change({ effect: "refused", note })];
  }
  return changes.map((line) =>
    ["deletes", "rolls", "reconfigures", "scales"].includes(line.effect)
      ? { ...line, ...uncertain(line), warnings: [...(line.warnings ?? []), PAUSED] }
      : line,
  );
}

/** Measured from what runs, not from the last spec, so that a rejected upgrade can be taken back. */
export function downgrade(running: unknown, image: string | undefined): Record<string, FieldOutcome> {
  const isOlder = minorsBetween(running, versionIn(image ?? "")) < 0;
  if (!isOlder) return {};
  const note = `(it runs ${String(running)}, and cannot go back to an older minor version)`;
  return { release: { effect: "refused", note } };
}
