import { approvalOf } from "../approval";
import type { PoolState } from "../backend";
import { type Change, isOurDoing, isUncertain, obtainsObject } from "../plan/change";
import { recordOf } from "../plan/record";
import { MASK } from "../redact";
import type { Line, Size } from "../safety/lines";
import { own, valueAt } from "../values";
import type { ProviderCall } from "./call";
import type { State } from "./state";

// A resource's changes, and those of an approved review, as lines that can be compared.

/** The line of a create or an adoption does not have the name, which decides what object it is about. */
export function lineOf(call: ProviderCall, change: Change): Line {
  const line = recordOf(call.mask(change));
  const isNamed = obtainsObject(line, call.pool !== undefined);
  return isNamed ? { ...line, fields: [...line.fields, { path: ["name"], after: call.spec.name }] } : line;
}

/** Every line of a pool's resource is about that pool, even if its name was not known at the time. */
export const ofResource = ({ pool, name }: ProviderCall, lines: Line[]): Line[] =>
  pool === undefined ? lines : lines.map((line) => ({ ...line, pool: name }));

/** What we do. Machines that move whatever we write are left out, and so is finding our own object again. */
export function ownLines(call: ProviderCall, changes: Change[], pools: PoolState[]): Line[] {
  const ours = changes.filter((change) => isOurDoing(change) && !change.recovers);
  const lines = ours.map((change): Line => {
    const { pool, action, effect, edit, machines } = change;
    // Where the server hides a pool's machines, its size is what can be compared.
    const count = machines?.count ?? pools.find((each) => each.pool === pool)?.desired;
    const line = lineOf(call, { ...change, machines: { ...machines, count } });
    // A value that is masked now may have been plain in the review. Fields are compared, and never shown.
    const fields = line.fields.map((field) =>
      typeof field.after === "string" && field.after.includes(MASK)
        ? { ...field, after: valueAt(call.spec, field.path) ?? field.after }
        : field,
    );
    return {
      ...line,
      fields,
      follows: pool !== undefined && edit === undefined && action === "update" && effect !== "replaces",
    };
  });
  return ofResource(call, lines);
}

/** `undefined` without an approval. */
export function approvedLines(call: ProviderCall, state: State | undefined): Line[] | undefined {
  const lines = approvalOf(call.run.session)?.changesOf(call.urn);
  if (!lines) return undefined;
  const existing = state && call.backend.sizes(state.spec);
  // A create that is over must not go on allowing changes.
  const isOver = ({ action, pool }: Line): boolean =>
    action === "create" &&
    !!state &&
    !state.unfinished &&
    (pool === undefined || call.pool !== undefined || !!own(existing, pool));
  // The preview of "may replace" has no line for the create.
  const creates = (line: Line): Line[] =>
    !state && call.run.replacements.of(call.urn) && line.effect === "replaces" && isUncertain(line)
      ? [{ ...line, action: "create", effect: "scales", machines: undefined, unchecked: ["unknownInput"] }]
      : [];
  return ofResource(call, [...lines.filter((line) => !isOver(line)), ...lines.flatMap(creates)]);
}

/** The pools to which the review gives more machines than the program does now. */
export const droppedGrowth = (approved: Line[], sizes: Record<string, Size>): string[] =>
  approved.flatMap(({ pool, effect, action, fields: [field] }) => {
    const size = pool === undefined ? undefined : own(sizes, pool);
    const isLess = size ? typeof field?.after === "number" && size.min < field.after : action === "create";
    return pool !== undefined && !pool.includes(MASK) && effect === "scales" && action !== "resume" && isLess
      ? [`pool "${pool}"`]
      : [];
  });
