import { isFields, type Cluster } from "../objects";
import { required, unsupported, type Cause } from "./errors";

type Shape =
  | "string"
  | "integer"
  | "boolean"
  | "any"
  | { oneOf: string[] }
  | { listOf: Shape }
  | { mapOf: Shape }
  | { fields: Record<string, Shape>; required?: string[] };

const anyOf = (...names: string[]): Record<string, Shape> => Object.fromEntries(names.map((name) => [name, "any"]));
const tags: Record<string, Shape> = { labels: { mapOf: "string" }, annotations: { mapOf: "string" } };
const variables: Shape = { listOf: { fields: { name: "string", value: "any" }, required: ["name", "value"] } };

const pool: Shape = {
  required: ["class", "name"],
  fields: {
    name: "string",
    class: "string",
    replicas: "integer",
    failureDomain: "string",
    metadata: { fields: tags },
    variables: { fields: { overrides: variables } },
    strategy: {
      fields: {
        type: { oneOf: ["RollingUpdate", "OnDelete"] },
        rollingUpdate: { fields: anyOf("maxSurge", "maxUnavailable", "deletePolicy") },
        remediation: "any",
      },
    },
    ...anyOf("machineHealthCheck", "minReadySeconds", "readinessGates"),
    ...anyOf("nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout"),
  },
};

const topology: Shape = {
  required: ["version"],
  fields: {
    version: "string",
    class: "string",
    classNamespace: "string",
    variables,
    workers: { fields: { machineDeployments: { listOf: pool }, machinePools: "any" } },
    ...anyOf("controlPlane", "rolloutAfter"),
  },
};

const cluster: Shape = {
  required: ["metadata", "spec"],
  fields: {
    ...anyOf("apiVersion", "kind", "status"),
    metadata: {
      required: ["name"],
      fields: {
        name: "string",
        finalizers: { listOf: "string" },
        ...tags,
        ...anyOf("namespace", "uid", "resourceVersion", "generation", "ownerReferences", "managedFields"),
        ...anyOf("creationTimestamp", "deletionTimestamp"),
      },
    },
    spec: {
      required: ["topology"],
      fields: {
        topology,
        paused: "boolean",
        controlPlaneEndpoint: { fields: { host: "string", port: "integer" } },
        ...anyOf("clusterNetwork", "controlPlaneRef", "infrastructureRef", "availabilityGates"),
      },
    },
  },
};

export interface Decoded {
  /** A copy without unknown fields, nulls and empty lists or maps. It has this type only if nothing was wrong. */
  cluster: Cluster;
  unknownFields: string[];
  /** A sentence for each value of the wrong JSON type. */
  wrongTypes: string[];
  causes: Cause[];
}

export function decodeCluster(body: unknown): Decoded {
  const findings: Omit<Decoded, "cluster"> = { unknownFields: [], wrongTypes: [], causes: [] };
  return { cluster: decode(body, cluster, "", findings) as Cluster, ...findings };
}

function decode(value: unknown, shape: Shape, path: string, findings: Omit<Decoded, "cluster">): unknown {
  if (shape === "any") return structuredClone(value);
  const [actual, expected] = [typeOf(value), typeFor(shape)];
  if (actual !== expected) {
    findings.wrongTypes.push(`cannot unmarshal ${actual} into field ${path} of type ${expected}`);
    return value;
  }
  if (typeof shape === "string") return value;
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
  const names = items.map((item) => (isFields(item) ? item.name : undefined));
  return names.flatMap((name, at) =>
    name === undefined || names.indexOf(name) === at
      ? []
      : {
          field: `${path}[${at}]`,
          reason: "FieldValueDuplicate",
          message: `Duplicate value: ${JSON.stringify({ name })}`,
        },
  );
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}

function typeFor(shape: Shape): string {
  if (typeof shape === "string") return shape;
  return "oneOf" in shape ? "string" : "listOf" in shape ? "array" : "object";
}
