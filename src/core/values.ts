/** What Pulumi sends, whatever the type, for a value that is not known yet. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export type Path = (string | number)[];
export type Fields = Record<string, unknown>;

export const isUnknown = (value: unknown): boolean => value === UNKNOWN;

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Looks up a key that a user chose: "constructor" is a valid pool name. */
export const own = <T>(map: Record<string, T> | undefined, key: string): T | undefined =>
  isFields(map) && Object.hasOwn(map, key) ? map[key] : undefined;

/** The entries of a map, or none if it is absent or unknown. */
export const entriesOf = <T>(map: Record<string, T> | undefined): [string, T][] =>
  isFields(map) ? Object.entries(map) : [];

/** The keys of all the maps, sorted, so that no result depends on the order in which a user wrote them. */
export const keysOf = (...maps: unknown[]): string[] =>
  [...new Set(maps.filter(isFields).flatMap((map) => Object.keys(map)))].sort();

export function mapValues<T, R>(map: Record<string, T>, convert: (value: T, key: string) => R): Record<string, R> {
  // A spread makes each key the copy's own, so even "__proto__" can be assigned.
  const converted: Fields = { ...map };
  for (const key of Object.keys(map)) converted[key] = convert(map[key]!, key);
  return converted as Record<string, R>;
}

/** Adds to the list under `key`, which it starts if there is none. */
export function addTo<Key, T>(
  lists: Pick<Map<Key, T[]>, "get"> & { set(key: Key, list: T[]): unknown },
  key: Key,
  item: T,
): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** The items that have equal keys, in the order in which each key first occurs. */
export function groupsOf<T>(items: T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) addTo<string, T>(groups, JSON.stringify(keyOf(item)), item);
  return [...groups.values()];
}

export const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** A deep copy without `undefined`, which Pulumi cannot store. */
export const copy = <T>(value: T): T => (value === undefined ? value : (JSON.parse(JSON.stringify(value)) as T));

/** `undefined` if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Absent, or a list or a map without a value. */
export const isEmpty = (value: unknown): boolean =>
  value == null || (typeof value === "object" && Object.values(value).every((item) => item === undefined));

export const valueAt = (value: unknown, path: Path): unknown =>
  path.reduce((inner, key) => (Array.isArray(inner) ? inner[key as number] : own(inner as Fields, String(key))), value);

/** Whether the path leads into an unknown, where `valueAt` finds nothing although there may be a value. */
export const isInsideUnknown = (value: unknown, path: Path): boolean =>
  path.some((_key, end) => isUnknown(valueAt(value, path.slice(0, end))));

/** A copy of `holder` that has `value` at the path. */
export function withValue<T>(holder: T, [key, ...rest]: Path, value: unknown): T {
  if (key === undefined) return value as T;
  const fields: Fields = isFields(holder) ? holder : {};
  return { ...fields, [key]: withValue(own(fields, String(key)), rest, value) } as T;
}

export function leavesOf(value: unknown, path: Path = []): [Path, unknown][] {
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  if (isFields(value)) return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key]));
  return [[path, value]];
}

export const hasUnknown = (value: unknown): boolean =>
  typeof value === "object" && value !== null ? Object.values(value).some(hasUnknown) : isUnknown(value);

/** Deep equality that ignores key order and `undefined`. An unknown equals nothing. */
export function same(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => same(item, b[i]));
  if (!isFields(a) || !isFields(b)) return a === b && !isUnknown(a);
  const isAlsoInA = (key: string): boolean => b[key] === undefined || Object.hasOwn(a, key);
  return Object.keys(a).every((key) => same(a[key], own(b, key))) && Object.keys(b).every(isAlsoInA);
}

export interface Difference {
  path: string[];
  from: unknown;
  to: unknown;
}

/** Where two values differ, field by field. A list counts as one value. */
export function differences(from: unknown, to: unknown, path: string[] = []): Difference[] {
  const [before, after] = [from ?? {}, to ?? {}];
  if (!isFields(before) || !isFields(after)) return same(from, to) ? [] : [{ path, from, to }];
  return keysOf(before, after).flatMap((key) => differences(own(before, key), own(after, key), [...path, key]));
}

/** Maps merge; anything else in `top` replaces what is in `base`. */
export function overlay<T>(base: T, top: T): T {
  if (!isFields(base) || !isFields(top)) return top === undefined ? base : top;
  return Object.fromEntries(keysOf(base, top).map((key) => [key, overlay(own(base, key), own(top, key))])) as T;
}

/** The part of `live` that `declared` speaks of, so that what a server adds is never drift. */
export function declaredPart<T>(live: unknown, declared: T): T | undefined {
  if (declared === undefined) return undefined;
  if (Array.isArray(live) && Array.isArray(declared) && live.length === declared.length) {
    return live.map((item, index) => declaredPart<unknown>(item, declared[index])) as T;
  }
  if (!isFields(live) || !isFields(declared)) return live as T | undefined;
  return copy(mapValues(declared, (value, key) => declaredPart(own(live, key), value))) as T;
}

/** Makes in `live` the edit that turned `from` into `to`, and leaves the rest of it alone. */
export function threeWayMerge(live: unknown, from: unknown, to: unknown): unknown {
  if (same(from, to)) return live;
  const [before, after] = [isFields(from) ? from : {}, to === undefined && isFields(from) ? {} : to];
  if (!isFields(live) || !isFields(after)) return to;
  const merged = keysOf(live, after)
    .map((key) => [key, threeWayMerge(own(live, key), own(before, key), own(after, key))] as const)
    .filter(([, value]) => value !== undefined);
  return to === undefined && merged.length === 0 ? undefined : Object.fromEntries(merged);
}
