import { type Fields, own } from "../../../core/values";
import { format, scalarType } from "./format";
import type { GoFunction, GoFunctions } from "./signature";
import { textsOf } from "./sprig-text";
import { byBytes, cannotTell, fail, isMap, isNil, isTrue, Special, STRING_MAPS } from "./values";

/** What `keys` gives for several keys: Go shuffles them. */
class Unordered extends Special {
  constructor(readonly keys: string[]) {
    super();
  }

  field = cannotTell;
}

function listOf(value: unknown): unknown[] {
  if (value instanceof Special) cannotTell();
  return Array.isArray(value) ? value : fail("a function for lists gets what is not one");
}

/** A text that is equal for the values that Go's `DeepEqual` finds equal. */
const identity = (value: unknown): string =>
  isNil(value) ? "" : `${scalarType(value) ?? cannotTell()} ${format(value)}`;

function without(list: unknown, ...unwanted: unknown[]): unknown[] {
  const identities = new Set(unwanted.map(identity));
  return listOf(list).filter((item) => !identities.has(identity(item)));
}

function dict(...pairs: unknown[]): Fields {
  const keys = pairs.filter((_item, index) => index % 2 === 0).map(format);
  return Object.fromEntries(keys.map((key, index) => [key, 2 * index + 1 < pairs.length ? pairs[2 * index + 1] : ""]));
}

function dig(...given: unknown[]): unknown {
  let value = given.at(-1);
  for (const key of given.slice(0, -2)) {
    if (typeof key !== "string" || !isMap(value) || STRING_MAPS.has(value)) cannotTell();
    if (!Object.hasOwn(value, key)) return given.at(-2);
    value = value[key];
  }
  return value;
}

function kindOf(value: unknown): string {
  if (isNil(value)) return "invalid";
  return Array.isArray(value) ? "slice" : isMap(value) ? "map" : (scalarType(value) ?? cannotTell());
}

const someKeys = (kept: boolean): GoFunction => [
  "ms*",
  (map: Fields, ...keys: string[]) =>
    Object.fromEntries(Object.entries(map).filter(([key]) => keys.includes(key) === kept)),
];

function keysOf(...maps: Fields[]): unknown {
  const keys = maps.flatMap((map) => Object.keys(map));
  return keys.length > 1 ? new Unordered(keys) : keys;
}

/** Without any item the result is a nil slice, which is `null` in JSON. */
function concat(...lists: unknown[]): unknown[] {
  const items = lists.flatMap(listOf);
  return items.length > 0 ? items : cannotTell();
}

const sortAlpha = (list: unknown): string[] =>
  textsOf(list instanceof Unordered ? list.keys : Array.isArray(list) ? list : cannotTell()).sort(byBytes);

export const COLLECTION_FUNCTIONS: GoFunctions = {
  default: ["aa*", (fallback: unknown, given: unknown) => (isTrue(given) ? given : fallback)],
  empty: ["a", (value: unknown) => !isTrue(value)],
  coalesce: ["a*", (...values: unknown[]) => values.find(isTrue) ?? null],
  all: ["a*", (...values: unknown[]) => values.every(isTrue)],
  any: ["a*", (...values: unknown[]) => values.some(isTrue)],
  ternary: ["aab", (ifTrue: unknown, ifFalse: unknown, condition: boolean) => (condition ? ifTrue : ifFalse)],
  kindIs: ["sa", (kind: string, value: unknown) => kindOf(value) === kind],
  list: ["a*", (...items: unknown[]) => items],
  first: ["a", (list: unknown) => listOf(list)[0] ?? null],
  last: ["a", (list: unknown) => listOf(list).at(-1) ?? null],
  append: ["aa", (list: unknown, item: unknown) => [...listOf(list), item]],
  prepend: ["aa", (list: unknown, item: unknown) => [item, ...listOf(list)]],
  concat: ["a*", concat],
  compact: ["a", (list: unknown) => listOf(list).filter(isTrue)],
  uniq: ["a", (list: unknown) => [...new Map(listOf(list).map((item) => [identity(item), item])).values()]],
  without: ["aa*", without],
  has: ["aa", (item: unknown, list: unknown) => !isNil(list) && without(list, item).length < listOf(list).length],
  sortAlpha: ["a", sortAlpha],
  dict: ["a*", dict],
  get: ["ms", (map: Fields, key: string) => (Object.hasOwn(map, key) ? own(map, key) : "")],
  hasKey: ["ms", (map: Fields, key: string) => Object.hasOwn(map, key)],
  keys: ["m*", keysOf],
  pick: someKeys(true),
  omit: someKeys(false),
  dig: ["aaaa*", dig],
};
