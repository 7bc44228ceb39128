import { MASK } from "../redact";
import { type Fields, hasUnknown, isFields, keysOf, own, type Path, same } from "../values";
import { type Change, type Effect, type FieldChange, isUncertain, type Machines, type Unchecked } from "./change";
import { isInPool } from "./pool-names";

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Each effect as a fact and as a possibility. `#` is the machines; `@` is "cluster" or "pool". */
export const OUTCOMES: Record<Effect, [certain: string, possible: string]> = {
  refused: ["refused", "refused"],
  replaces: ["replaces the @, and its workloads go with it (#)", "may replace the @, and its workloads with it (#)"],
  deletes: ["deletes #", "may delete #"],
  rolls: ["replaces #", "may replace #"],
  reconfigures: ["reconfigures the control plane", "may reconfigure the control plane"],
  scales: ["adds #", "may add #"],
  "in place": ["in place", "may change in place"],
};

export const REASONS: Record<Unchecked, string> = {
  unknownInput: "an input is not known yet",
  offline: "not checked against the server",
  unpublished: "the platform does not say",
  autoscaler: "the autoscaler decides",
  hidden: "the server hides some machines",
  underWay: "machines are changing already",
  paused: "the counts are from before the pause",
  scheduled: "it starts at that time, and `up` does not wait",
  extension: "an extension may update them in place",
};

const NOT_KNOWN = "(not known yet)";
const LONGEST_DESCRIPTION = 400;

export function showValue(value: unknown): string {
  if (value === undefined || value === null) return "(none)";
  if (hasUnknown(value)) return NOT_KNOWN;
  return typeof value === "string" && /^([\w./%@+:=-]+|\[secret\])$/.test(value) ? value : JSON.stringify(value);
}

const labelOf = (path: Path, pool: string | undefined): string =>
  (isInPool(path, pool) ? path.slice(2) : path).join(".");

const isListOfObjects = (value: unknown): value is Fields[] =>
  Array.isArray(value) && value.length > 0 && value.every(isFields);

/** What differs between two lists of objects, whose whole text would hide that. */
function changesInList(name: string, before: Fields[], after: Fields[]): string[] {
  const alike = (a: Fields[], b: Fields[]): number =>
    [...a, undefined].findIndex((item, i) => !item || !same(item, b[i]));
  const start = alike(before, after);
  const end = alike(before.slice(start).toReversed(), after.slice(start).toReversed());
  const [lost, gained] = [before, after].map((items) => items.slice(start, items.length - end)) as [Fields[], Fields[]];
  if (lost.length === gained.length)
    return lost.flatMap((item, index) => changesIn(`${name}[${start + index}]`, item, gained[index]));
  const listed = (verb: string, items: Fields[]): string[] => items.map((item) => `${verb} ${showValue(item)}`);
  return [`${name} ${[...listed("loses", lost), ...listed("gains", gained)].join(", ")}`];
}

function changesIn(name: string, before: unknown, after: unknown): string[] {
  if (isListOfObjects(before) && isListOfObjects(after)) return changesInList(name, before, after);
  if (!isFields(before) || !isFields(after))
    return same(before, after) ? [] : [`${name} ${showValue(before)} -> ${showValue(after)}`];
  return keysOf(before, after).flatMap((key) => changesIn(`${name}.${key}`, own(before, key), own(after, key)));
}

function showField({ path, before, after, afterPath, label, style }: FieldChange, pool: string | undefined): string {
  const name = label ?? labelOf(path, pool);
  if (style && hasUnknown(after)) return `${name} ${NOT_KNOWN}`.trim();
  if (style === "event")
    return `${name} ${before === undefined ? "added" : after === undefined ? "removed" : "changed"}`;
  if (style === "items") {
    const [olds, news] = [[before ?? []].flat(), [after ?? []].flat()];
    const only = (verb: string, items: unknown[], others: unknown[]): string[] =>
      [...new Set(items)]
        .filter((item) => item === MASK || !others.includes(item))
        .map((item) => `${verb} ${showValue(item)}`);
    return `${name} ${[...only("loses", olds, news), ...only("gains", news, olds)].join(", ") || "changed"}`;
  }
  // Where only masked values differ, this is empty.
  const inside = isListOfObjects(before) && isListOfObjects(after) && changesInList(name, before, after).join(", ");
  return (
    inside || `${name} ${showValue(before)} -> ${afterPath ? `${labelOf(afterPath, pool)} ` : ""}${showValue(after)}`
  );
}

/** What differs, such as "replicas 2 -> 3". */
export function describe({ action, pool, fields, unchecked, note = "" }: Change): string {
  const differences = fields.map((field) => showField(field, pool)).join(", ");
  const values = fields.map(({ path, label, after }) => `${label ?? labelOf(path, pool)} ${showValue(after)}`.trim());
  const lead = {
    create: `${pool === undefined ? "created" : "added"}${values.length > 0 ? ` with ${values.join(", ")}` : ""}`,
    update: differences,
    delete: "removed",
    adopt: pool === undefined ? "adopted" : "taken over",
    handOver: "handed over",
    resume: unchecked.includes("paused") ? "resumes after the pause" : "resumes an unfinished operation",
  }[action];
  return `${lead}${/^[,;]/.test(note) ? "" : " "}${note}`.trim();
}

export const withPool = (pool: string | undefined, text: string): string =>
  pool === undefined ? text : `pool ${JSON.stringify(pool)} ${text}`;

export const subjectOf = (change: Change): string => withPool(change.pool, describe(change));

export function paceOf({ count, atATime, unavailable }: Machines): string {
  if (atATime === undefined) return "";
  const pace = atATime > 1 && atATime === count ? "all at once" : `${atATime} at a time`;
  return `, ${pace}${unavailable ? `, up to ${unavailable} unavailable` : ""}`;
}

export function outcomeOf(
  change: Pick<Change, "effect" | "pool" | "machines" | "unchecked">,
  { uncertain = isUncertain(change), pace = paceOf(change.machines ?? {}) } = {},
): string {
  const { effect, pool, machines = {}, unchecked } = change;
  const { count, atLeast } = machines;
  const outcome = OUTCOMES[effect][uncertain ? 1 : 0]
    .replace("#", count === undefined ? "machines" : `${atLeast ? "at least " : ""}${counted(count, "machine")}`)
    .replace("@", pool === undefined ? "cluster" : "pool");
  const reasons = [...new Set(unchecked)].map((reason) => REASONS[reason]).join("; ");
  return `${outcome}${pace}${reasons && ` (${reasons})`}`;
}

/** `describe` on one line of a bounded length. Mask the change first: a folded or cut secret is not recognized. */
export function summaryOf(change: Change): string {
  const text = describe(change).replace(/\s+/g, " ");
  return text.length > LONGEST_DESCRIPTION ? `${text.slice(0, LONGEST_DESCRIPTION)}…` : text;
}

/** Stands above a resource's lines, such as "3 changes (rolls, in place):". */
export const planHeading = (changes: Change[]): string =>
  `${counted(changes.length, "change")} (${[...new Set(changes.map(({ effect }) => effect))].join(", ")}):`;

/** `pcdk review` reads these lines back where it gets no records. No outcome holds ": ". */
export const planLine = (name: string, change: Change): string =>
  `${name}: ${withPool(change.pool, summaryOf(change))}: ${outcomeOf(change)}`;

/** How a warning of each kind starts. */
export const WARNING_PREFIXES = {
  unchecked: REASONS.offline,
  safeguard: "a safeguard is lowered",
  cannotFinish: "cannot finish",
  held: "held",
};
