import { formatDuration, parseDuration } from "../../core/time";
import { type Fields, isEmpty, own, valueAt } from "../../core/values";

/** A value that the wire holds in another form. */
export interface Codec {
  at: string;
  encode(value: never): unknown;
  decode(value: never): unknown;
}

/** Where a value lives on the wire: a dotted path, that with a conversion, or a location for each of its fields. */
export type Location = string | Codec | { fields: Locations };
export type Locations = Record<string, Location>;

export const at = (object: unknown, path: string): unknown => valueAt(object, path.split(".")) ?? undefined;

function put(object: Fields, [key, ...rest]: string[], value: unknown): void {
  if (rest.length === 0) object[key!] = value;
  else put((object[key!] ??= {}) as Fields, rest, value);
}

/** An empty list or map is left out, since v1beta2 refuses them. */
export function encode(locations: Locations, values: object | undefined, wire: Fields = {}): Fields {
  for (const [name, location] of Object.entries(locations)) {
    const value = own(values as Fields, name);
    if (isEmpty(value)) continue;
    if (typeof location === "string") put(wire, location.split("."), value);
    else if ("fields" in location) encode(location.fields, value as Fields, wire);
    else put(wire, location.at.split("."), location.encode(value as never));
  }
  return wire;
}

export function decode<T = Fields>(locations: Locations, wire: unknown): T {
  const values: Fields = {};
  for (const [name, location] of Object.entries(locations)) {
    const raw =
      typeof location !== "string" && "fields" in location
        ? decode(location.fields, wire)
        : at(wire, typeof location === "string" ? location : location.at);
    const value =
      typeof location !== "string" && "at" in location && !isEmpty(raw) ? location.decode(raw as never) : raw;
    if (!isEmpty(value)) values[name] = value;
  }
  return values as T;
}

export const listOf = (path: string, fields: Locations, constants: Fields = {}): Codec => ({
  at: path,
  encode: (items: Fields[]) => items.map((item) => ({ ...constants, ...encode(fields, item) })),
  decode: (items: unknown[]) =>
    items.map((item) =>
      Object.fromEntries(Object.entries(decode(fields, item)).filter(([key, value]) => constants[key] !== value)),
    ),
});

/** Go writes "10m" as "10m0s". */
export const duration = (path: string): Codec => ({
  at: path,
  encode: (text: string) => text,
  decode: (text: string) => formatDuration(parseDuration(text) ?? 0),
});

export const seconds = (path: string): Codec => ({
  at: path,
  encode: (text: string) => (parseDuration(text) ?? 0) / 1000,
  decode: (count: number) => formatDuration(count * 1000),
});

export const version = (path: string): Codec => ({
  at: path,
  encode: (text: string) => text,
  decode: (text: string) => text.replace(/^v/, ""),
});
