import { type Fields, hasUnknown, isFields, keysOf, mapValues, own, same } from "../../core/values";
import type { ClassPatch, ClusterClass, TemplatePatch, VariableSchema } from "./cluster";
import { inputsOf, render, valueAt } from "./templates";

// Cluster API renders a pool's templates through the class's patches, and rolls the pool if the result differs.

/** The variables with the defaults that the server stores on every write. */
export function withDefaults(value: unknown, schema: VariableSchema | undefined): unknown {
  const filled = value ?? schema?.default;
  if (Array.isArray(filled)) return filled.map((item) => withDefaults(item, schema?.items));
  if (!isFields(filled)) return filled;
  const all = { ...mapValues(schema?.properties ?? {}, () => undefined), ...filled };
  return mapValues(all, (item, key) =>
    withDefaults(item, own(schema?.properties, key) ?? schema?.additionalProperties),
  );
}

/** Whether the rendered templates differ: for certain, or perhaps because of this patch. */
export type TemplateChange = { certain: true } | { certain: false; patch: string };

type Definition = ClassPatch["definitions"][number];

/** What one JSON Patch operation writes before and after. `undefined` where that cannot be worked out. */
interface Write {
  patch: string;
  target: string;
  /** Nothing that it reads has changed. */
  steady: boolean;
  sides: [unknown, unknown];
}

const SKIPPED = { skipped: true };

function writeOf(patch: ClassPatch, type: string, operation: TemplatePatch, sides: [Fields, Fields]): Write {
  const { enabledIf = "true" } = patch;
  const { variable, template = "" } = operation;
  const written = (variables: Fields): unknown => {
    const enabled = render(enabledIf, variables);
    if (enabled !== "true") return enabled === undefined ? undefined : SKIPPED;
    const value = variable ? valueAt(variables, variable) : render(template, variables);
    return value === undefined || hasUnknown(value) ? undefined : { value };
  };
  const [before, after] = sides.map((variables) => [
    inputsOf(enabledIf, variables),
    variable ? valueAt(variables, variable) : inputsOf(template, variables),
  ]);
  const target = `${type} ${operation.path}/`;
  return { patch: patch.name, target, steady: same(before, after), sides: [written(sides[0]), written(sides[1])] };
}

function templateChange(
  { patches }: ClusterClass,
  applies: (definition: Definition) => boolean,
  sides: [Fields, Fields],
): TemplateChange | undefined {
  const writes = patches.flatMap((patch) =>
    patch.definitions
      .filter(applies)
      .flatMap(({ type, patches: operations }) =>
        operations.map((operation) => writeOf(patch, type, operation, sides)),
      ),
  );
  const differing = writes.filter(({ steady, sides }) => !steady && (sides.includes(undefined) || !same(...sides)));
  // A later patch may write over it, or an earlier one may have written the same. Appending to a list does neither.
  const standsAlone = (write: Write): boolean =>
    write.target.endsWith("/-/") ||
    !writes
      .slice(write.sides.includes(SKIPPED) ? 0 : writes.indexOf(write))
      .some(
        (other) =>
          other !== write && write.target.startsWith(other.target) && other.sides.some((side) => side !== SKIPPED),
      );
  if (differing.some((write) => !write.sides.includes(undefined) && standsAlone(write))) return { certain: true };
  const changed = keysOf(...sides).filter((name) => !same(own(sides[0], name), own(sides[1], name)));
  const patch =
    differing[0]?.patch ?? patches.find(({ external }) => external?.some((name) => changed.includes(name)))?.name;
  return patch === undefined ? undefined : { certain: false, patch };
}

const matches = (pattern: string, name: string): boolean =>
  pattern === name ||
  (pattern.startsWith("*") && name.endsWith(pattern.slice(1))) ||
  (pattern.endsWith("*") && name.startsWith(pattern.slice(0, -1)));

export function poolTemplateChange(
  clusterClass: ClusterClass,
  poolClass: string,
  sides: [Fields, Fields],
): TemplateChange | undefined {
  const templates = clusterClass.pools.find(({ name }) => name === poolClass)?.templates ?? [];
  const applies = ({ type, poolClasses }: Definition): boolean =>
    templates.some((template) => template.type === type) && poolClasses.some((pattern) => matches(pattern, poolClass));
  return templateChange(clusterClass, applies, sides);
}

export const controlPlaneTemplateChange = (
  clusterClass: ClusterClass,
  sides: [Fields, Fields],
): TemplateChange | undefined => templateChange(clusterClass, ({ controlPlane }) => controlPlane, sides);
