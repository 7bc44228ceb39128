import { parseDuration } from "../../core/time";
import { copy, type Fields, isFields, mapValues, own } from "../../core/values";
import type { WireObject } from "./wire";

// "Fields" are an object as a program writes it: those of its spec, and `metadata` beside them.

/** Sets one field, or removes it. */
export interface Edit {
  path: string[];
  to: unknown;
}

const STEERING = ["name", "namespace", "cluster", "clusterUid", "adopt", "connection", "waitFor", "timeouts"];

export const declaredFields = (spec: Fields): Fields =>
  Object.fromEntries(Object.entries(spec).filter(([key]) => !STEERING.includes(key)));

export const liveFields = ({ spec, metadata: { labels, annotations } }: WireObject): Fields => ({
  ...spec,
  metadata: { labels, annotations },
});

export const valueAt = (value: unknown, path: string[]): unknown =>
  path.reduce((parent, key) => own(parent as Fields, key), value) ?? undefined;

/** A removal takes along each parent that it empties, which would otherwise fail its own required fields. */
function withValue(parent: unknown, [key, ...rest]: string[], to: unknown): unknown {
  if (key === undefined) return to;
  const fields = isFields(parent) ? parent : {};
  const edited = { ...fields, [key]: withValue(own(fields, key), rest, to) };
  return Object.values(edited).some((value) => value !== undefined) ? edited : undefined;
}

/** The object with the edits made. */
export function edited<T extends { spec: Fields }>(object: T, edits: Edit[]): T {
  const result = edits.reduce<unknown>(
    (draft, { path, to }) => withValue(draft, path[0] === "metadata" ? path : ["spec", ...path], to),
    object,
  );
  // The default strategy's settings are refused beside the other strategy.
  const replace = ["spec", "management", "replace"];
  const onDelete = valueAt(result, [...replace, "strategy"]) === "OnDelete";
  return copy(onDelete ? withValue(result, [...replace, "rollingUpdate"], undefined) : result) as T;
}

/** What Go leaves out when the operator writes the object back. */
export const isEmpty = (value: unknown): boolean =>
  Array.isArray(value) ? value.length === 0 : isFields(value) ? Object.values(value).every(isEmpty) : !value;

const millisecondsIn = (value: unknown): number =>
  typeof value !== "string" ? NaN : /^0[smh]?$/.test(value) ? 0 : (parseDuration(value) ?? NaN);

/**
 * The part of `live` that `declared` speaks of. The operator drops empty values and respells "5m" as "5m0s";
 * neither is drift.
 */
export function asDeclared(live: unknown, declared: unknown): unknown {
  if (live === undefined) return isEmpty(declared) ? declared : undefined;
  if (Array.isArray(live) && Array.isArray(declared) && live.length === declared.length) {
    return live.map((item, index) => asDeclared(item, declared[index]));
  }
  if (!isFields(live) || !isFields(declared))
    return declared === null || millisecondsIn(live) === millisecondsIn(declared) ? declared : live;
  return mapValues(declared, (value, key) => asDeclared(own(live, key), value));
}

/** `declared`, with the live value of each field in it. */
export function observedSpec<Spec extends Fields>(object: WireObject, declared: Spec): Spec {
  return copy({ ...declared, ...(asDeclared(liveFields(object), declaredFields(declared)) as Fields) });
}
