import { type Action, EFFECTS, isUncertain } from "../plan/change";
import { startsWith } from "../plan/fields";
import { leadsToPool } from "../plan/pool-names";
import type { ChangeRecord } from "../plan/record";
import { MASK } from "../redact";
import { isFields, isUnknown, keysOf, own, same, sum, valueAt } from "../values";

// Whether a plan does no more than an earlier one: what `diff` announced, or what a review lists. Each line must be
// listed there, with the same inputs, and be no worse, in effect and in machines.

/** A change as data. Its `what` has no secret. */
export interface Line extends ChangeRecord {
  /** It writes nothing itself: its fields only name the cause, which has a line of its own. */
  follows?: boolean;
}

/** The size that a program gives a pool. Both ends are equal unless the pool is autoscaled. */
export interface Size {
  min: number;
  max: number;
}

type Field = Line["fields"][number];

/** What an earlier line may have called the same change. */
const EARLIER_ACTIONS: Partial<Record<Action, Action[]>> = {
  create: ["create"],
  adopt: ["adopt"],
  delete: ["delete"],
  handOver: ["delete", "handOver"],
};

const hasUnknownInput = ({ unchecked }: Line): boolean => unchecked.includes("unknownInput");

/** The line's pool, or all pools, were not known at all. They may turn out as anything. */
const leavesPoolOpen = (earlier: Line, { pool }: Line): boolean =>
  hasUnknownInput(earlier) && earlier.fields.some(({ path }) => path.length <= 2 && leadsToPool(path, pool));

/** Of a cluster's own lines, only its create and a possible roll speak of its pools. */
const speaksOf = (earlier: Line, line: Line): boolean =>
  earlier.pool === line.pool ||
  leavesPoolOpen(earlier, line) ||
  (earlier.pool === undefined &&
    (earlier.action === "create" || (earlier.effect === "rolls" && line.effect === "rolls" && isUncertain(earlier))));

const isHidden = (value: unknown): boolean => isUnknown(value) || (typeof value === "string" && value.includes(MASK));

/** Equal wherever the earlier value shows. */
export function agree(earlier: unknown, now: unknown): boolean {
  if (isHidden(earlier)) return true;
  if (Array.isArray(earlier) && Array.isArray(now))
    return earlier.length === now.length && earlier.every((item, index) => agree(item, now[index]));
  if (isFields(earlier) && isFields(now))
    return keysOf(earlier, now).every((key) => agree(own(earlier, key), own(now, key)));
  return same(earlier ?? undefined, now ?? undefined);
}

function isBetween(value: unknown, { before = 0, after }: Field): boolean {
  if (typeof value !== "number" || typeof before !== "number" || typeof after !== "number") return false;
  return value >= Math.min(before, after) && value <= Math.max(before, after);
}

function namesField(earlier: Field, field: Field, { effect }: Line): boolean {
  if (!startsWith(field.path, earlier.path)) return false;
  // Some lines say only that an input changes.
  if (isHidden(earlier.after) || (earlier.before === undefined && earlier.after === undefined)) return true;
  const below = field.path.slice(earlier.path.length);
  if (below.length > 0) return agree(valueAt(earlier.after, below), field.after);
  // For a list of flags, `before` holds those that go.
  if (Array.isArray(field.before) && !agree(earlier.before ?? [], field.before)) return false;
  const resizes = effect === "scales" || effect === "deletes";
  return agree(earlier.after, field.after) || (resizes && isBetween(field.after, earlier));
}

function isListed(line: Line, earlier: Line[]): boolean {
  const about = earlier.filter((other) => speaksOf(other, line));
  if (line.follows || about.some((other) => leavesPoolOpen(other, line))) return true;
  const hasFields = (others: Line[]): boolean =>
    line.fields.every((field) => others.some(({ fields }) => fields.some((other) => namesField(other, field, line))));
  const actions = EARLIER_ACTIONS[line.action];
  if (actions) {
    // A cluster's create includes its pools, whose inputs its line leaves out.
    const matches = (other: Line): boolean => other.pool !== line.pool || hasUnknownInput(other) || hasFields([other]);
    return about.some((other) => actions.includes(other.action) && matches(other));
  }
  // An API may finish a create with updates. Only the server knows what an adoption has to change.
  const includes = (other: Line): boolean =>
    other.action === "create" || (other.action === "adopt" && isUncertain(other));
  return hasFields(earlier) || (line.effect !== "replaces" && about.some(includes));
}

export const sharesField = (a: Pick<Line, "fields">, b: Pick<Line, "fields">): boolean =>
  a.fields.some(({ path }) => b.fields.some((other) => startsWith(path, other.path) || startsWith(other.path, path)));

/** How many machines an earlier line allows this one, or `undefined` if it does not allow its effect. */
function allowance(earlier: Line, line: Line, autoscaled: Record<string, Size>): number | undefined {
  if (!speaksOf(earlier, line)) return undefined;
  const bounds = earlier.pool === undefined ? undefined : own(autoscaled, earlier.pool);
  const [allowed, harm] = [earlier, line].map(({ effect }) => EFFECTS.indexOf(effect)) as [number, number];
  if (harm < allowed) {
    // A new image is "in place" while the autoscaler keeps its pool empty.
    const wasEmpty = bounds?.min === 0 && earlier.effect === "in place" && line.effect === "rolls";
    return wasEmpty && sharesField(earlier, line) ? bounds.max : undefined;
  }
  // The surge machines of a roll under way counted as there. Once it has ended, a scale-up has to add them.
  const followsRoll = earlier.action === "resume" && line.effect === "scales";
  if (harm > allowed && !followsRoll) {
    if (!sharesField(earlier, line) && !leavesPoolOpen(earlier, line)) return undefined;
    if (hasUnknownInput(earlier)) return Infinity;
  }
  const { count, atLeast } = earlier.machines ?? {};
  if (count === undefined || atLeast) return Infinity;
  if (earlier.action === "create") return count;
  if (earlier.pool !== undefined) return Math.max(count, bounds?.max ?? 0);
  return count + sum(Object.values(autoscaled).map(({ min, max }) => max - min));
}

/** The lines with a worse effect, or more machines, than the earlier plan has. The autoscaler may move within bounds. */
export function worseThan(lines: Line[], earlier: Line[], autoscaled: Record<string, Size>): Line[] {
  // Pools share the count of a line about the whole cluster.
  const shares = new Map(earlier.map((other) => [other, new Map<string | undefined, number>()]));
  const poolsFirst = earlier.toSorted((a, b) => Number(a.pool === undefined) - Number(b.pool === undefined));
  function fits(line: Line, other: Line): boolean {
    const most = allowance(other, line, autoscaled);
    if (most === undefined) return false;
    const count = line.effect === "reconfigures" ? 0 : (line.machines?.count ?? Infinity);
    const share = new Map(shares.get(other));
    share.set(line.pool, Math.max(count, share.get(line.pool) ?? 0));
    if (sum([...share.values()]) > most) return false;
    shares.set(other, share);
    return true;
  }
  return lines.filter((line) => line.effect !== "in place" && !poolsFirst.some((other) => fits(line, other)));
}

/** The lines that the earlier plan lacks, or that do more than it said. */
export function beyond(lines: Line[], earlier: Line[], autoscaled: Record<string, Size>): Line[] {
  const worse = worseThan(lines, earlier, autoscaled);
  return lines.filter((line) => worse.includes(line) || !isListed(line, earlier));
}
