import type { Declaration, Importer } from "../../core/import/importer";
import { jsonOf } from "../../core/text";
import { copy, type Fields, isFields, type Path, valueAt } from "../../core/values";
import { plainLine } from "../text";

type Module = Pick<Importer, "alias" | "module">;

/** A constant or a call, printed as it is. */
class Constant {
  constructor(readonly name: string) {}
}

const WIDTH = 120;
/** Each of their entries gets a line of its own. */
const POOL_MAPS = ["pools: ", "nodeGroups: ", "nodePools: "];

const CONFIG = `import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
`;

const header = ({ alias, module }: Module, readsConfig: boolean): string => `import * as ${alias} from "${module}";
${readsConfig ? CONFIG : ""}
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
  if (value instanceof Constant) return undefined;
  if (Array.isArray(value)) return value.map((item) => ["", item]);
  return isFields(value) ? Object.entries(value).map(([key, item]) => [`${keyOf(key)}: `, item]) : undefined;
}

function oneLine(value: unknown): string {
  const items = itemsOf(value)?.map(([key, item]) => key + oneLine(item));
  if (!items) return value instanceof Constant ? value.name : jsonOf(value);
  if (Array.isArray(value)) return `[${items.join(", ")}]`;
  return items.length > 0 ? `{ ${items.join(", ")} }` : "{}";
}

/** `key: value,` on one line if it fits and is not `spread`, else with each item on its own. */
function lines(indent: string, key: string, value: unknown, { spread = false } = {}): string {
  const line = `${indent}${key}${oneLine(value)},`;
  const items = itemsOf(value);
  if (!items?.length || (!spread && line.length <= WIDTH)) return line;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const inner = items.map(([name, item]) =>
    lines(`${indent}  `, name, item, { spread: spread && key === "" && POOL_MAPS.includes(name) }),
  );
  return [`${indent}${key}${open}`, ...inner, `${indent}${close},`].join("\n");
}

const configKey = (name: string, path: Path): string => [name, ...path].join(".");

/** The keys of stack config that a resource's inputs read. */
export const configKeys = ({ name, fromConfig = [] }: Declaration): string[] =>
  fromConfig.map(({ path }) => configKey(name, path));

function inputsOf({ name, inputs, fromConfig = [] }: Declaration): Fields {
  const printed = copy(inputs);
  for (const { path, isText } of fromConfig) {
    const read = `config.${isText ? "requireSecret" : "requireSecretObject"}(${jsonOf(configKey(name, path))})`;
    (valueAt(printed, path.slice(0, -1)) as Fields)[path.at(-1)!] = new Constant(read);
  }
  return printed;
}

function statement(
  alias: string,
  { type, name, inputs, leftOut, warnings = [] }: Declaration,
  constant?: Constant,
): string {
  return [
    ...warnings.map((warning) => `// Warning: ${plainLine(warning)}`),
    ...leftOut.map((note) => `// Left out: ${plainLine(note)}`),
    `${constant ? `const ${constant.name} = ` : ""}new ${alias}.${type}(`,
    lines("  ", "", name),
    lines("  ", "", inputs, { spread: true }),
    lines("  ", "", { protect: true }),
    ");\n",
  ].join("\n");
}

export function programOf(module: Module, clusters: Declaration[]): string {
  const statements = clusters.flatMap((declaration) => {
    const { name, pools = [] } = declaration;
    // The name is a DNS label, so this is distinct, and no keyword.
    const cluster = pools.length > 0 ? new Constant(`cluster_${name.replace(/\W/g, "_")}`) : undefined;
    return [
      statement(module.alias, { ...declaration, inputs: inputsOf(declaration) }, cluster),
      ...pools.map((pool) => statement(module.alias, { ...pool, inputs: { cluster, ...inputsOf(pool) } })),
    ];
  });
  const readsConfig = clusters.flatMap((cluster) => [cluster, ...(cluster.pools ?? [])]).flatMap(configKeys).length > 0;
  return [header(module, readsConfig), ...statements].join("\n");
}
