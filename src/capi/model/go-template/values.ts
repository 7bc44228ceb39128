import { type Fields, isFields, keysOf, own } from "../../../core/values";

// Go's values inside a template. A JSON number is a float64 there, so every `number` is one. `null` is a nil in a map
// or a list, and `undefined` is what a missing key gives.

/** Go is certain to fail. The message quotes no value, since that may be a secret. */
export class TemplateError extends Error {}

/** Only Go can say what happens. */
export class CannotTell extends Error {}

/** docs/reference/capi.md states them. */
export const TEMPLATE_LIMITS = { source: 64 * 1024, depth: 50, steps: 50_000, text: 1024 * 1024 };

export function cannotTell(): never {
  throw new CannotTell();
}

export function fail(cause: string): never {
  throw new TemplateError(cause);
}

/** Go converts no integer type to another when it calls a function. */
export class Integer {
  constructor(
    readonly value: number,
    readonly type: "int" | "int64" | "uint64" = "int",
  ) {
    if (!Number.isSafeInteger(value)) cannotTell();
  }
}

/** A Go value that has methods, or an order that changes from run to run. Only the functions that know it take it. */
export abstract class Special {
  abstract field(name: string): unknown;
}

/** The maps that `split` makes, whose type is not that of any other map. */
export const STRING_MAPS = new WeakSet<object>();

export const isNil = (value: unknown): value is null | undefined => value === null || value === undefined;

export const isMap = (value: unknown): value is Fields =>
  isFields(value) && !(value instanceof Integer) && !(value instanceof Special);

/** Go sorts by UTF-8 bytes, and JavaScript by UTF-16 units. */
export const byBytes = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

export const sortedEntries = (map: Fields): [string, unknown][] =>
  keysOf(map)
    .sort(byBytes)
    .map((key) => [key, own(map, key)]);

export function isTrue(value: unknown): boolean {
  if (value instanceof Special) cannotTell();
  if (value instanceof Integer) return value.value !== 0;
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

/** Asked before a text is made, so that no template can fill the memory. */
export function assertFits(length: number): void {
  if (length > TEMPLATE_LIMITS.text) cannotTell();
}

export function joined(parts: string[], separator: string): string {
  assertFits(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}

/** For a function that counts bytes, or that follows Go's own tables of Unicode. */
export const ascii = (text: string): string => (/^\p{ASCII}*$/u.test(text) ? text : cannotTell());
