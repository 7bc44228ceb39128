import { leavesOf, type Path } from "./values";

export const MASK = "[secret]";
/** A shorter secret is masked only as a whole word, or "a" would wipe out the message. */
const DISTINCTIVE_LENGTH = 8;

export const isUnder = (path: Path, roots: Path[]): boolean =>
  roots.some((root) => root.every((key, i) => path[i] === key));

/** The provider gets secrets as plain values; the program tells it at which paths. */
export function secretValues(inputs: unknown, paths: Path[]): string[] {
  if (paths.length === 0) return [];
  return leavesOf(inputs)
    .filter(([path, value]) => isUnder(path, paths) && (typeof value === "string" || typeof value === "number"))
    .map(([, value]) => String(value));
}

/**
 * Whether a secret also stands at a path that Pulumi would not encrypt: its value, or a pool's override of it. A
 * refresh shows a pool's drift from a secret default as such an override.
 */
export function exposesSecret(inputs: unknown, paths: Path[], secrets: string[]): boolean {
  const overrides = (path: Path): boolean => path.length > 2 && isUnder(path.slice(2), paths);
  return leavesOf(inputs).some(
    ([path, value]) =>
      !isUnder(path, paths) && (overrides(path) || (typeof value === "string" && secrets.includes(value))),
  );
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Go's encoding/json, and so Kubernetes, also escapes these. */
const escapedByGo = (text: string): string =>
  escaped(text).replace(/[&<>\u2028\u2029]/g, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Servers quote what they refuse, sometimes twice over, and may trim it or fold its white space. */
function formsOf(secret: string): string[] {
  const once = [escaped(secret), escapedByGo(secret)];
  const twice = once.flatMap((form) => [escaped(form), escapedByGo(form)]);
  return [secret, secret.trim(), secret.trim().replace(/\s+/g, " "), ...once, ...twice];
}

const maskWord = (text: string, word: string): string =>
  text.replace(new RegExp(`(?<!\\w)${word.replace(/\W/g, "\\$&")}(?!\\w)`, "g"), MASK);

export function redact(text: string, secrets: Iterable<string>): string {
  const forms = [...new Set([...secrets].flatMap(formsOf))]
    .filter((form) => form.trim() !== "" && text.includes(form))
    .sort((a, b) => b.length - a.length);
  return forms.reduce(
    (within, form) => (form.length < DISTINCTIVE_LENGTH ? maskWord(within, form) : within.replaceAll(form, MASK)),
    text,
  );
}
