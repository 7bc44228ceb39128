import { durationOf, secondsOf } from "../duration";
import { clusterApi, isEmpty, isFields, timestamp, type KubeObject } from "../objects";
import type { Call } from "./call";
import { invalidValue, required, unsupported, type Cause } from "./errors";
import { clusterShapes, type Shape } from "./schema";

export interface Decoded {
  /** A copy without unknown fields, nulls and empty lists or maps. It has this type only if nothing was wrong. */
  cluster: KubeObject;
  unknownFields: string[];
  /** A sentence for each value of the wrong JSON type. */
  wrongTypes: string[];
  causes: Cause[];
}

type Findings = Omit<Decoded, "cluster"> & { refusesEmpty: boolean };

export function decodeCluster(body: unknown, { apiVersion, versions }: Call): Decoded {
  const isV1beta2 = apiVersion !== clusterApi;
  const shape = clusterShapes[isV1beta2 ? "v1beta2" : versions.hasV1beta2 ? "convertedV1beta1" : "v1beta1"];
  const findings: Findings = { unknownFields: [], wrongTypes: [], causes: [], refusesEmpty: isV1beta2 };
  return { cluster: decode(body, shape, "", findings) as KubeObject, ...findings };
}

function decode(value: unknown, shape: Shape, path: string, findings: Findings): unknown {
  const refuse = (shown: unknown, rule: string): number =>
    findings.causes.push(invalidValue(path, shown, `${path} in body should ${rule}`));
  // A variable's value, labels and annotations may be empty in any version.
  if (findings.refusesEmpty && isEmpty(value) && /^spec\.(?!.*\.(value|labels|annotations)$)/.test(path)) {
    refuse(0, `have at least 1 ${Array.isArray(value) ? "items" : "properties"}`);
  }
  if (shape === "any") return structuredClone(value);
  const [actual, expected] = [typeOf(value), typeFor(shape)];
  if (actual !== expected) {
    findings.wrongTypes.push(`cannot unmarshal ${actual} into field ${path} of type ${expected}`);
    return value;
  }
  if (shape === "duration") {
    const seconds = secondsOf(value as string);
    if (Number.isNaN(seconds)) findings.wrongTypes.push(`time: invalid duration ${JSON.stringify(value)}`);
    return durationOf(seconds);
  }
  if (shape === "time") {
    const time = /^\d{4}-\d\d-\d\dT.*(Z|[-+]\d\d:\d\d)$/.test(value as string) ? Date.parse(value as string) : NaN;
    if (!Number.isNaN(time)) return timestamp(time);
    findings.wrongTypes.push(`parsing time ${JSON.stringify(value)} as "2006-01-02T15:04:05Z07:00"`);
  }
  if (shape === "count" && (value as number) < 0) refuse(value, "be greater than or equal to 0");
  if (typeof shape === "string") return value;
  if ("pattern" in shape) {
    if (!shape.pattern.test(value as string)) refuse(value, `match '${shape.pattern.source}'`);
    return value;
  }
  if ("oneOf" in shape) {
    if (!shape.oneOf.includes(value as string)) findings.causes.push(unsupported(path, value, shape.oneOf));
    return value;
  }
  if ("listOf" in shape) {
    const items = (value as unknown[]).map((item, at) => decode(item, shape.listOf, `${path}[${at}]`, findings));
    findings.causes.push(...duplicates(items, path));
    return items.length ? items : undefined;
  }

  const pathTo = (key: string): string => (path ? `${path}.${key}` : key);
  const entries = Object.entries(value as object).flatMap(([key, field]): [string, unknown][] => {
    const inner = "mapOf" in shape ? shape.mapOf : Object.hasOwn(shape.fields, key) ? shape.fields[key] : undefined;
    if (!inner) findings.unknownFields.push(pathTo(key));
    const decoded =
      inner && field !== null && field !== undefined ? decode(field, inner, pathTo(key), findings) : undefined;
    return decoded === undefined ? [] : [[key, decoded]];
  });
  const fields = Object.fromEntries(entries);
  if ("mapOf" in shape) return entries.length ? fields : undefined;
  for (const key of shape.required ?? []) if (!(key in fields)) findings.causes.push(required(pathTo(key)));
  return fields;
}

function duplicates(items: unknown[], path: string): Cause[] {
  // Taints are keyed by key and effect, and every other list by name.
  const keys = items.map((item) =>
    isFields(item) ? JSON.stringify({ name: item.name, key: item.key, effect: item.effect }) : "{}",
  );
  return keys.flatMap((key, at) =>
    key === "{}" || keys.indexOf(key) === at
      ? []
      : {
          field: `${path}[${at}]`,
          reason: "FieldValueDuplicate",
          message: `Duplicate value: ${key}`,
        },
  );
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}

function typeFor(shape: Shape): string {
  if (typeof shape === "string")
    return shape === "count" ? "integer" : shape === "duration" || shape === "time" ? "string" : shape;
  return "oneOf" in shape || "pattern" in shape ? "string" : "listOf" in shape ? "array" : "object";
}
