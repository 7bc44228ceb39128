import { applyOperation, JsonPatchError, type Operation, unescapePathComponent } from "fast-json-patch";
import { startsWith } from "../../../core/plan/fields";
import { copy, type Fields, hasUnknown, isFields, isUnknown, own } from "../../../core/values";
import type { ClassPatch, PartKind, PatchDefinition, PatchOperation, Template } from "../cluster-class";
import { type Evaluation, renderValue } from "../go-template";

/** A write whose result is not known. */
export interface Doubt {
  /** Absent if the doubt is about the template itself. */
  patch?: string;
  /** Below the template's `spec`. */
  path: string[];
  /** Two writes with the same inputs have the same result. */
  inputs: unknown;
}

export interface Rendered extends Omit<Template, "unsure"> {
  /** That of its class. */
  namespace?: string;
  doubts: Doubt[];
  /** One failure stops the whole topology. */
  failure?: string;
}

export interface Target {
  kind: PartKind;
  /** The name of the part's class. */
  className: string;
  namespace?: string;
  /** The variables in effect, and `builtin`. */
  data: Fields;
  /** What an extension is given of `builtin`, without the annotations in which we keep our own records. */
  builtinForExtensions: () => unknown;
}

const matches = (pattern: string, name: string): boolean =>
  pattern === name ||
  (pattern.startsWith("*") && name.endsWith(pattern.slice(1))) ||
  (pattern.endsWith("*") && name.startsWith(pattern.slice(0, -1)));

const selects = (definition: PatchDefinition, template: Template, { kind, className }: Target): boolean =>
  definition.apiVersion === template.apiVersion &&
  definition.kind === template.kind &&
  definition.selects[kind].some((pattern) => matches(pattern, className));

export const overlaps = (a: string[], b: string[]): boolean => startsWith(a, b) || startsWith(b, a);

function variableAt(data: Fields, path: string): Evaluation<unknown> {
  const step = (value: unknown, key: string): unknown => {
    if (isUnknown(value)) return value;
    if (!key.startsWith("[")) return own(value as Fields, key);
    return Array.isArray(value) ? value[Number(key.slice(1, -1))] : undefined;
  };
  const value = (path.match(/\[\d+\]|[^.[]+/g) ?? []).reduce(step, data);
  if (value === undefined) return { state: "failed", cause: `it needs the variable ${path}, which has no value` };
  return hasUnknown(value) ? { state: "cannot tell", inputs: value } : { state: "known", value };
}

function valueOf({ op, value, variable, template }: PatchOperation, data: Fields): Evaluation<unknown> {
  if (op !== "remove" && variable) return variableAt(data, variable);
  return op !== "remove" && template ? renderValue(template, data) : { state: "known", value: value ?? null };
}

/** An item that is added to a list moves the others, so a path ends at the list. */
function pathOf({ path }: PatchOperation): string[] {
  const keys = path.split("/").slice(2).map(unescapePathComponent);
  const index = keys.findIndex((key) => /^(-|\d+)$/.test(key));
  return index < 0 ? keys : keys.slice(0, index);
}

/** Whether the operation applies. `undefined` for a path such as "__proto__", which the library will not follow. */
function applies(template: Rendered, { op, path }: PatchOperation, value: unknown): boolean | undefined {
  if (!/^\/spec(\/|$)/.test(path)) return undefined;
  try {
    applyOperation(template, { op, path, value: copy(value) } as Operation, true);
    return true;
  } catch (error) {
    return error instanceof JsonPatchError ? false : undefined;
  }
}

/** Writes into `rendered`, and returns why Cluster API would fail to, if it would. */
function write(rendered: Rendered, patch: string, operation: PatchOperation, data: Fields): string | undefined {
  const { spec, doubts, kind } = rendered;
  const [evaluation, path] = [valueOf(operation, data), pathOf(operation)];
  if (evaluation.state === "failed") return evaluation.cause;
  // Some releases carry out a write to the metadata, and others discard it.
  const isSure = evaluation.state === "known" && spec && path[1] !== "metadata";
  const applied = isSure ? applies(rendered, operation, evaluation.value) : undefined;
  if (applied === false && !doubts.some((doubt) => overlaps(doubt.path, path)))
    return `it cannot ${operation.op} ${operation.path}, a path that the ${kind} lacks`;
  // A write that follows a doubtful one is a part of what the result depends on.
  if (!applied || doubts.some((doubt) => overlaps(doubt.path, path)))
    doubts.push({ patch, path, inputs: [operation.op, operation.path, evaluation] });
  return undefined;
}

function applyPatch(rendered: Rendered, patch: ClassPatch, target: Target): string | undefined {
  const { name, enabledIf, external, definitions } = patch;
  const { data } = target;
  if (external) {
    const inputs = [
      name,
      patch.extension,
      external.map((variable) => own(data, variable)),
      target.builtinForExtensions(),
    ];
    return void rendered.doubts.push({ patch: name, path: [], inputs });
  }
  const operations = definitions.filter((each) => selects(each, rendered, target)).flatMap((each) => each.operations);
  if (operations.length === 0) return undefined;
  const enabled: Evaluation<unknown> = enabledIf ? renderValue(enabledIf, data) : { state: "known", value: true };
  if (enabled.state === "failed") return `in its enabledIf, ${enabled.cause}`;
  if (enabled.state === "known" && enabled.value !== true) return undefined;
  for (const operation of operations) {
    if (enabled.state === "known") {
      const failure = write(rendered, name, operation, data);
      if (failure) return failure;
    } else {
      const inputs = [enabled, operation.op, operation.path, valueOf(operation, data)];
      rendered.doubts.push({ patch: name, path: pathOf(operation), inputs });
    }
  }
  return undefined;
}

/** The API server stores no field that is null. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isFields(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutNulls(item)]));
}

export function applyPatches({ unsure = [], ...template }: Template, patches: ClassPatch[], target: Target): Rendered {
  const doubts = unsure.map((path) => ({ path, inputs: path }));
  const rendered: Rendered = { ...template, namespace: target.namespace, spec: copy(template.spec), doubts };
  for (const patch of patches) {
    const cause = applyPatch(rendered, patch, target);
    if (cause) return { ...rendered, spec: undefined, failure: `the class's patch "${patch.name}" fails: ${cause}` };
  }
  return { ...rendered, spec: withoutNulls(rendered.spec) as Fields | undefined };
}
