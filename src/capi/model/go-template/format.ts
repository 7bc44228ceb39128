import { assertFits, cannotTell, Integer, isMap, isNil, joined, sortedEntries, Special } from "./values";

// How Go's fmt and encoding/json write a value.

function formatFloat(value: number): string {
  const [digits, exponent] = value.toExponential().split("e") as [string, string];
  const power = Number(exponent);
  return power < -4 || power >= 6 ? `${digits}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}` : String(value);
}

/** As `%v`. */
export function format(value: unknown): string {
  if (isNil(value)) return "<nil>";
  if (value instanceof Integer) return String(value.value);
  if (value instanceof Special) return value.field("String") as string;
  if (Array.isArray(value)) return `[${joined(value.map(format), " ")}]`;
  if (isMap(value)) {
    const entries = sortedEntries(value).map(([key, item]) => `${key}:${format(item)}`);
    return `map[${joined(entries, " ")}]`;
  }
  return typeof value === "number" ? formatFloat(value) : `${value as string | boolean}`;
}

/** As `%q`, which differs from JSON only in how it writes what cannot be printed. */
export const quoted = (text: string): string =>
  /^[ \n\r\t\p{L}\p{M}\p{N}\p{P}\p{S}]*$/u.test(text) ? JSON.stringify(text) : cannotTell();

/** As `fmt.Sprint`, which puts a space between two values unless one is a string. */
export function sprint(values: unknown[]): string {
  const isApart = (index: number): boolean =>
    index > 0 && typeof values[index - 1] !== "string" && typeof values[index] !== "string";
  return joined(
    values.map((value, index) => (isApart(index) ? " " : "") + format(value)),
    "",
  );
}

const VERB_OF: Record<string, RegExp> = { string: /[sq]/, bool: /t/, float64: /f/ };

export function scalarType(value: unknown): string | undefined {
  if (value instanceof Integer) return value.type;
  return ({ string: "string", boolean: "bool", number: "float64" } as Record<string, string>)[typeof value];
}

function formatAs(verb: string, value: unknown): string {
  if (verb === "v") return format(value);
  if (isNil(value)) return `%!${verb}(<nil>)`;
  const type = scalarType(value) ?? cannotTell();
  if (verb === "q" && value instanceof Integer) cannotTell();
  if (!(VERB_OF[type] ?? /d/).test(verb)) return `%!${verb}(${type}=${format(value)})`;
  return verb === "q" ? quoted(value as string) : verb === "f" ? cannotTell() : format(value);
}

function formatDirective(directive: string, value: unknown): string {
  if (/^%[vsqdtf]$/.test(directive)) return formatAs(directive[1]!, value);
  const [, zero, width] = /^%(0?)([1-9])d$/.exec(directive) ?? [];
  if (width && value instanceof Integer && value.value >= 0) return format(value).padStart(+width, zero || " ");
  // The two languages round a half differently.
  const [, decimals] = /^%\.(\d)f$/.exec(directive) ?? [];
  return decimals && Number.isSafeInteger(value) ? (value as number).toFixed(+decimals) : cannotTell();
}

export function sprintf(pattern: string, values: unknown[]): string {
  const left = [...values];
  const parts = pattern.split(/(%[^a-zA-Z%]*[a-zA-Z%]?)/).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part === "%%") return "%";
    return left.length > 0 ? formatDirective(part, left.shift()) : cannotTell();
  });
  return left.length > 0 ? cannotTell() : joined(parts, "");
}

function compactJson(value: unknown): string {
  if (value instanceof Special) cannotTell();
  if (Array.isArray(value)) return `[${joined(value.map(compactJson), ",")}]`;
  if (!isMap(value)) return JSON.stringify(value instanceof Integer ? value.value : (value ?? null));
  const entries = sortedEntries(value).map(([key, item]) => `${JSON.stringify(key)}:${compactJson(item)}`);
  return `{${joined(entries, ",")}}`;
}

export function toJson(value: unknown, escapesHtml: boolean): string {
  const json = compactJson(value).replace(
    escapesHtml ? /[<>&\u2028\u2029]/g : /[\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  assertFits(json.length);
  return json;
}
