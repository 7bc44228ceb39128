import type { ClusterClass, VariableSchema } from "../../capi/model/cluster-class";
import { jsonOf } from "../../core/text";
import { entriesOf } from "../../core/values";
import { plainLine } from "../text";

const SCALARS: Record<string, string | undefined> = {
  string: "string",
  boolean: "boolean",
  number: "number",
  integer: "number",
};

const union = (values: unknown[]): string => values.map((value) => jsonOf(value)).join(" | ") || "never";

/** A description is somebody else's text, which must not end its comment or act as a compiler's directive. */
function docComment({ description = "", default: usual }: VariableSchema, indent: string): string {
  const lines = [...String(description).split(/\r?\n/), ...(usual === undefined ? [] : [`Default: ${jsonOf(usual)}`])]
    .map((line) =>
      plainLine(line)
        .replaceAll("*/", "*\\/")
        .replace(/@(?=ts-|internal)/g, "\\@"),
    )
    .filter(Boolean);
  if (lines.length <= 1) return lines.map((line) => `${indent}/** ${line} */\n`).join("");
  return `${indent}/**\n${lines.map((line) => `${indent} * ${line}\n`).join("")}${indent} */\n`;
}

function objectType(schema: VariableSchema, indent: string): string {
  const { properties, required = [], additionalProperties } = schema;
  const isOpen = schema["x-kubernetes-preserve-unknown-fields"] === true;
  if (entriesOf(properties).length === 0) {
    if (additionalProperties) return `Record<string, ${typeOf(additionalProperties, indent)}>`;
    return `Record<string, ${isOpen ? "unknown" : "never"}>`;
  }
  const inner = `${indent}  `;
  const fields = entriesOf(properties).map(([name, field]) => {
    const key = /^[a-z_$][\w$]*$/i.test(name) ? name : jsonOf(name);
    // The server fills in a default before it asks for what is required.
    const optional = required.includes(name) && field.default === undefined ? "" : "?";
    return `${docComment(field, inner)}${inner}${key}${optional}: ${typeOf(field, inner)};\n`;
  });
  return `{\n${fields.join("")}${isOpen ? `${inner}[key: string]: unknown;\n` : ""}${indent}}`;
}

function typeOf(schema: VariableSchema, indent: string): string {
  const { type = "", enum: values, items = {} } = schema;
  if (values?.every((value) => typeof value !== "object")) return union(values);
  if (schema["x-kubernetes-int-or-string"]) return "number | string";
  if (type === "array") return `Array<${typeOf(items, indent)}>`;
  return type === "object" ? objectType(schema, indent) : (SCALARS[type] ?? "unknown");
}

/** "quick-start" becomes QuickStart. It must be an identifier, and hide no type that the file uses. */
function typeName(name: string): string {
  const words = (name.match(/[a-z\d]+/gi) ?? []).map((word) => word[0]!.toUpperCase() + word.slice(1)).join("");
  return /^(\d|(Array|Record)?$)/.test(words) ? `Class${words}` : words;
}

export function typesOf({
  metadata: { name },
  variables,
  requiredVariables,
  pools,
  machinePools,
}: ClusterClass): string {
  return `// Printed by \`pcdk class types\`. Run that again when the class changes.

/** Use it as in \`new capi.Cluster<${typeName(name)}>(name, args)\`. */
export interface ${typeName(name)} {
  class: ${jsonOf(name)};
  poolClass: ${union(pools.map((pool) => pool.name))};
  machinePoolClass: ${union(machinePools.map((pool) => pool.name))};
  variables: ${objectType({ properties: variables, required: requiredVariables }, "  ")};
}
`;
}
