import { MASK } from "../redact";
import { isFields, mapValues, valueAt } from "../values";
import { type Change, obtainsObject } from "./change";
import { possiblePoolPaths } from "./pool-names";
import { bounded, type ChangeRecord } from "./record";

// The line of a create names few inputs. Its record has them all, so that an approval binds them.

/** Each long text as its digest. One with a secret in it has none that could be compared. */
export function digested(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(digested);
  if (isFields(value)) return mapValues(value, digested);
  return typeof value === "string" && value.includes(MASK) ? MASK : bounded(value);
}

interface Resource {
  spec: unknown;
  /** Set if the resource is a pool. */
  pool: string | undefined;
  mask(change: Change): Change;
}

/** The masked inputs of what a line creates, if it creates anything. */
export function declaredBy(resource: Resource, line: Change): ChangeRecord["declared"] {
  if (line.action !== "create") return undefined;
  const paths = obtainsObject(line, resource.pool !== undefined) ? [[]] : possiblePoolPaths(line.pool!);
  const whole = paths
    .map((path) => ({ path, before: undefined, after: valueAt(resource.spec, path) }))
    .filter(({ after }) => after !== undefined);
  const [field] = resource.mask({ ...line, fields: whole }).fields;
  return field && { path: field.path, inputs: digested(field.after) };
}
