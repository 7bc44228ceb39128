import { parseDuration } from "../../core/time";
import { copy, type Fields, isFields, mapValues, own, valueAt } from "../../core/values";
import type { AwsTag } from "../spec";
import type { WireObject } from "./wire";

// "Fields" are an object as a program writes it: those of its spec, and `metadata` beside them.

/** Sets one field, or removes it. */
export interface Edit {
  path: string[];
  to: unknown;
}

/** The inputs that are no field of the object. */
const NOT_FIELDS = [
  "name",
  "namespace",
  "cluster",
  "clusterUid",
  "adopt",
  "forceDestroy",
  "connection",
  "waitFor",
  "timeouts",
];

export const declaredFields = (spec: Fields): Fields =>
  Object.fromEntries(Object.entries(spec).filter(([key]) => !NOT_FIELDS.includes(key)));

/** A removal also removes each parent that it empties, which would otherwise lack its required fields. */
export function withEdit(parent: unknown, [key, ...rest]: string[], to: unknown): unknown {
  if (key === undefined) return to;
  const fields = isFields(parent) ? parent : {};
  const edited = { ...fields, [key]: withEdit(own(fields, key), rest, to) };
  return Object.values(edited).some((value) => value !== undefined) ? edited : undefined;
}

const TAGS = ["platform", "aws", "resourceTags"];

function tagsIn(fields: Fields): AwsTag[] {
  const tags = valueAt(fields, TAGS);
  return Array.isArray(tags) ? (tags as AwsTag[]) : [];
}

/** The tag that the operator appends to a cluster on AWS, if `spec` has it and `others` has not. */
function operatorTag(spec: Fields, others: Fields): AwsTag | undefined {
  const isIt = ({ key }: AwsTag): boolean => key === `kubernetes.io/cluster/${String(spec.infraID)}`;
  return tagsIn(others).some(isIt) ? undefined : tagsIn(spec).find(isIt);
}

/** The operator's tag is left out, unless `declared` names it. */
export function liveFields({ spec, metadata: { labels, annotations } }: WireObject, declared: Fields = {}): Fields {
  const [fields, added] = [{ ...spec, metadata: { labels, annotations } }, operatorTag(spec, declared)];
  if (!added) return fields;
  const tags = tagsIn(spec).filter((tag) => tag !== added);
  return withEdit(fields, TAGS, tags.length > 0 ? tags : undefined) as Fields;
}

/** The object with the edits made. */
export function edited<T extends { spec: Fields }>(object: T, edits: Edit[]): T {
  let result = edits.reduce(
    (draft, { path, to }) => withEdit(draft, path[0] === "metadata" ? path : ["spec", ...path], to) as T,
    object,
  );
  const dropped = operatorTag(object.spec, result.spec);
  if (dropped) result = withEdit(result, ["spec", ...TAGS], [...tagsIn(result.spec), dropped]) as T;
  // The default strategy's settings are refused beside the other strategy.
  const replace = ["spec", "management", "replace"];
  const onDelete = valueAt(result, [...replace, "strategy"]) === "OnDelete";
  return copy(onDelete ? withEdit(result, [...replace, "rollingUpdate"], undefined) : result) as T;
}

/** What Go leaves out when the operator writes the object back. */
export const isZeroValue = (value: unknown): boolean =>
  Array.isArray(value) ? value.length === 0 : isFields(value) ? Object.values(value).every(isZeroValue) : !value;

const millisecondsIn = (value: unknown): number =>
  typeof value !== "string" ? NaN : /^0[smh]?$/.test(value) ? 0 : (parseDuration(value) ?? NaN);

/**
 * The part of `live` that `declared` speaks of. The operator drops empty values and respells "5m" as "5m0s";
 * neither is drift.
 */
export function asDeclared(live: unknown, declared: unknown): unknown {
  if (live === undefined) return isZeroValue(declared) ? declared : undefined;
  if (Array.isArray(live) && Array.isArray(declared) && live.length === declared.length) {
    return live.map((item, index) => asDeclared(item, declared[index]));
  }
  if (!isFields(live) || !isFields(declared))
    return declared === null || millisecondsIn(live) === millisecondsIn(declared) ? declared : live;
  return mapValues(declared, (value, key) => asDeclared(own(live, key), value));
}

/** `declared`, with the live value of each field in it. */
export function observedSpec<Spec extends Fields>(object: WireObject, declared: Spec): Spec {
  return copy({ ...declared, ...(asDeclared(liveFields(object, declared), declaredFields(declared)) as Fields) });
}
