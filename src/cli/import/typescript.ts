import { isFields } from "../../core/values";
import { jsonOf, plainLine } from "../text";
import type { Draft } from "./inputs";

const WIDTH = 120;

const HEADER = `import * as pcd from "pulumi-pcdk";

// Left out of every cluster: the server's defaults, its system flags, and the labels, annotations and variables
// that the platform sets. Whatever is left out stays on the cluster, and Pulumi does not manage it.
`;

function keyOf(key: string): string {
  // In any other form, this key would set the object's prototype.
  if (key === "__proto__") return `[${jsonOf(key)}]`;
  return /^[a-z_$][\w$]*$/i.test(key) ? key : jsonOf(key);
}

/** The items of a list or a map, each with what stands before it. */
function itemsOf(value: unknown): [string, unknown][] | undefined {
  if (Array.isArray(value)) return value.map((item) => ["", item]);
  return isFields(value) ? Object.entries(value).map(([key, item]) => [`${keyOf(key)}: `, item]) : undefined;
}

function oneLine(value: unknown): string {
  const items = itemsOf(value)?.map(([key, item]) => key + oneLine(item));
  if (!items) return jsonOf(value);
  return Array.isArray(value) ? `[${items.join(", ")}]` : items.length > 0 ? `{ ${items.join(", ")} }` : "{}";
}

/** `key: value,` on one line if it fits and is not `spread`, else with each item on its own. */
function lines(indent: string, key: string, value: unknown, spread = false): string {
  const [line, items] = [`${indent}${key}${oneLine(value)},`, itemsOf(value)];
  if (!items?.length || (!spread && line.length <= WIDTH)) return line;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const inner = items.map(([name, item]) =>
    lines(`${indent}  `, name, item, spread && key === "" && name === "pools: "),
  );
  return [`${indent}${key}${open}`, ...inner, `${indent}${close},`].join("\n");
}

function declaration([name, { inputs, leftOut }]: [string, Draft]): string {
  return [
    ...leftOut.map((note) => `// Left out: ${plainLine(note)}`),
    "new pcd.Cluster(",
    lines("  ", "", name),
    lines("  ", "", inputs, true),
    lines("  ", "", { protect: true }),
    ");\n",
  ].join("\n");
}

export const programOf = (clusters: [name: string, draft: Draft][]): string =>
  [HEADER, ...clusters.map(declaration)].join("\n");
