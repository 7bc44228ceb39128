import { type Fields, hasUnknown, isFields, own } from "../../core/values";

// As much of Go's templates as can be decided without running them.

export const valueAt = (root: unknown, path: string): unknown =>
  (path.match(/[^.[\]]+/g) ?? []).reduce(
    (value, key) => (Array.isArray(value) ? (value[Number(key)] as unknown) : own(value as Fields, key)),
    root,
  );

const ACTION = /\{\{-?\s*([^]*?)\s*-?\}\}/g;
const STRING = /"(?:[^"\\]|\\.)*"|`[^`]*`/g;
const PATH = String.raw`\$?\.([A-Za-z_][\w.]*)`;

/** The values that a template reads. One that takes the whole root, as `index . $key` does, reads them all. */
export function inputsOf(template: string, variables: Fields): unknown {
  let depth = 0;
  const scopes: boolean[] = [];
  const inputs: unknown[] = [];
  for (const [, text = ""] of template.matchAll(ACTION)) {
    const action = text.replace(/^\/\*[^]*/, "").replace(STRING, '""');
    // Inside `range` and `with`, a bare dot is a part of what their own action read.
    if (/(^|[\s(|])\$($|[\s)|])/.test(action) || (depth === 0 && /(^|[\s(|])\.($|[\s)|])/.test(action)))
      return variables;
    for (const [, path] of action.matchAll(new RegExp(`(?<![\\w)])${PATH}`, "g")))
      inputs.push(valueAt(variables, path!));
    const keyword = /^\w+/.exec(action)?.[0] ?? "";
    if (["if", "range", "with", "define", "block"].includes(keyword)) scopes.push(["range", "with"].includes(keyword));
    if (keyword === "else" && scopes.length > 0) scopes[scopes.length - 1] = false;
    if (keyword === "end") scopes.pop();
    depth = scopes.filter(Boolean).length;
  }
  return inputs;
}

const isScalar = (value: unknown): boolean => ["string", "number", "boolean"].includes(typeof value);

const isTrue = (value: unknown): boolean =>
  Array.isArray(value) || isFields(value) ? Object.keys(value).length > 0 : Boolean(value);

function evaluate(expression: string, variables: Fields): { value: unknown } | undefined {
  const match = (pattern: string): string[] | undefined => new RegExp(`^${pattern}$`).exec(expression)?.slice(1);
  const test = (inner: string, holds: (value: unknown) => boolean): { value: unknown } | undefined => {
    const result = evaluate(inner.replace(/^\((.*)\)$/, "$1"), variables);
    return result && { value: holds(result.value) };
  };
  const [path] = match(PATH) ?? [];
  if (path) {
    const value = valueAt(variables, path);
    // Of the built-in variables we know only those that a change can alter.
    return hasUnknown(value) || (value === undefined && /^builtin\b/.test(path)) ? undefined : { value };
  }
  const [negated] = match(String.raw`(?:not|empty) (.+)`) ?? [];
  if (negated) return test(negated, (value) => !isTrue(value));
  const [operator, operand, literal] = match(String.raw`(eq|ne) (\S+) ("[^"\\]*"|true|false)`) ?? [];
  return operand ? test(operand, (value) => (value === JSON.parse(literal!)) === (operator === "eq")) : undefined;
}

/** What a template of plain values and `if` blocks gives. `undefined` for any other, which only Go can decide. */
export function render(template: string, variables: Fields): string | undefined {
  const conditions: boolean[] = [];
  let output = "";
  const trimmed = template.replace(/\s*\{\{-\s/g, "{{ ").replace(/\s-\}\}\s*/g, " }}");
  for (const [index, part] of trimmed.split(ACTION).entries()) {
    const active = conditions.every(Boolean);
    if (index % 2 === 0) output += active ? part : "";
    else if (part === "end") conditions.pop();
    else if (part === "else") conditions.push(!conditions.pop());
    else {
      const isCondition = part.startsWith("if ");
      const result = evaluate(isCondition ? part.slice(3).trim() : part.replace(/\s*\|\s*quote$/, ""), variables);
      if (!result || (active && !isCondition && !isScalar(result.value))) return undefined;
      if (isCondition) conditions.push(isTrue(result.value));
      else if (active) output += /\|\s*quote$/.test(part) ? JSON.stringify(String(result.value)) : String(result.value);
    }
  }
  return output.trim();
}
