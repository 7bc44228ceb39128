import { sum } from "../../../core/values";
import type { GoFunction, GoFunctions } from "./signature";
import { cannotTell, fail, Integer, TEMPLATE_LIMITS } from "./values";

/** Sprig makes 0 of what is no number. A text that starts like one may be one in a notation that is not read here. */
function numberOf(value: unknown): number {
  if (value instanceof Integer) return value.value;
  if (typeof value === "number" || typeof value === "boolean") return +value;
  if (typeof value !== "string") return 0;
  if (/^(0|-?[1-9]\d{0,14})$/.test(value)) return +value;
  return /^[-+]?([\d.]|inf|nan)/i.test(value) ? cannotTell() : 0;
}

const wholeOf = (value: unknown): number => new Integer(Math.trunc(numberOf(value))).value;

const arithmetic = (parameters: string, compute: (...numbers: number[]) => number): GoFunction => [
  parameters,
  (...values: unknown[]) => new Integer(compute(...values.map(wholeOf)), "int64"),
];

const divisor = (number: number): number => number || fail("it divides by zero");

function until(count: number): Integer[] {
  if (count < 0 || count > TEMPLATE_LIMITS.steps) cannotTell();
  return Array.from({ length: count }, (_item, index) => new Integer(index));
}

export const NUMBER_FUNCTIONS: GoFunctions = {
  int: ["a", (value: unknown) => new Integer(wholeOf(value))],
  atoi: ["s", (text: string) => new Integer(wholeOf(text))],
  int64: arithmetic("a", (number) => number),
  float64: ["a", (value: unknown) => numberOf(value) || 0],
  add: arithmetic("a*", (...numbers) => sum(numbers)),
  add1: arithmetic("a", (number) => number + 1),
  sub: arithmetic("aa", (a, b) => a - b),
  mul: arithmetic("aa*", (...numbers) => numbers.reduce((a, b) => a * b)),
  div: arithmetic("aa", (a, b) => Math.trunc(a / divisor(b))),
  mod: arithmetic("aa", (a, b) => a % divisor(b)),
  max: arithmetic("aa*", Math.max),
  min: arithmetic("aa*", Math.min),
  until: ["i", until],
};
