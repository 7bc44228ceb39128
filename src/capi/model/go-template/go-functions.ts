import { own } from "../../../core/values";
import { format, scalarType, sprint, sprintf } from "./format";
import type { GoFunctions } from "./signature";
import { byBytes, cannotTell, fail, Integer, isMap, isNil, isTrue, joined, Special, STRING_MAPS } from "./values";

// The functions of text/template itself.

const kindOf = (value: unknown): string | undefined => (value instanceof Integer ? "integer" : scalarType(value));

const plain = (value: unknown): unknown => (value instanceof Integer ? value.value : value);

const INCOMPATIBLE = "it compares values of different types; a variable's number is a float, as 1.0 is";

function equal(a: unknown, b: unknown): boolean {
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  if (!kindOf(a) && !kindOf(b)) cannotTell();
  return kindOf(a) === kindOf(b) ? plain(a) === plain(b) : fail(INCOMPATIBLE);
}

function order(a: unknown, b: unknown): number {
  if (isNil(a) || isNil(b)) fail("it compares a variable that has no value");
  if (!kindOf(a) || kindOf(a) === "bool" || kindOf(a) !== kindOf(b)) fail(INCOMPATIBLE);
  return typeof a === "string" ? byBytes(a, b as string) : (plain(a) as number) - (plain(b) as number);
}

function itemAt(holder: unknown, key: unknown): unknown {
  if (Array.isArray(holder)) {
    if (!(key instanceof Integer)) fail("index needs an integer for a list");
    return key.value >= 0 && key.value < holder.length ? holder[key.value] : fail("index is past the end of a list");
  }
  if (isMap(holder)) {
    if (typeof key !== "string") fail("index needs a string for an object");
    return own(holder, key) ?? (STRING_MAPS.has(holder) ? "" : null);
  }
  return isNil(holder) ? fail("index gets no value") : cannotTell();
}

function length(value: unknown): Integer {
  if (typeof value === "string") return new Integer(Buffer.byteLength(value));
  if (Array.isArray(value) || isMap(value)) return new Integer(Object.keys(value).length);
  return value instanceof Special ? cannotTell() : fail("len needs a string, a list or an object");
}

export const GO_FUNCTIONS: GoFunctions = {
  not: ["a", (value: unknown) => !isTrue(value)],
  eq: ["aaa*", (a: unknown, ...others: unknown[]) => others.some((b) => equal(a, b))],
  ne: ["aa", (a: unknown, b: unknown) => !equal(a, b)],
  lt: ["aa", (a: unknown, b: unknown) => order(a, b) < 0],
  le: ["aa", (a: unknown, b: unknown) => order(a, b) <= 0],
  gt: ["aa", (a: unknown, b: unknown) => order(a, b) > 0],
  ge: ["aa", (a: unknown, b: unknown) => order(a, b) >= 0],
  len: ["a", length],
  index: ["aa*", (holder: unknown, ...keys: unknown[]) => keys.reduce(itemAt, holder ?? fail("index gets no value"))],
  print: ["a*", (...values: unknown[]) => sprint(values)],
  println: ["a*", (...values: unknown[]) => `${joined(values.map(format), " ")}\n`],
  printf: ["sa*", (pattern: string, ...values: unknown[]) => sprintf(pattern, values)],
};
