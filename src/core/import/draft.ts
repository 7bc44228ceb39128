import {
  entriesOf,
  type Fields,
  isEmpty,
  isFields,
  keysOf,
  leavesOf,
  mapValues,
  own,
  type Path,
  same,
} from "../values";

/** A live object as a program would declare it. */
export interface Draft {
  inputs: Fields;
  /** What someone set and the inputs lack, each with the reason. What the platform sets is not listed. */
  leftOut: string[];
  /** Required inputs whose values may not be printed, so that the program reads them from stack config. */
  fromConfig?: { path: Path; isText: boolean }[];
}

export const NO_INPUT = "there is no input for it";
export const MAY_BE_SECRET = "it may hold a secret";

const SECRET_WORD = "passw|passphrase|secret|token|credential|(private|api|access).?key";
const SECRET_NAME = new RegExp(SECRET_WORD, "i");
/** A private key, a URL with a password, a JSON Web Token, or a setting inside a text, as in `--token=x`. */
const SECRET_TEXT = new RegExp(
  String.raw`PRIVATE KEY-----|://[^/\s:]*:[^/\s]+@|\beyJ[\w-]+\.eyJ|(${SECRET_WORD})[\w-]{0,40}( ?=|: |":)`,
  "i",
);

/** A reference to a Kubernetes Secret holds only names. */
const NAMES_A_SECRET =
  /secret(name|namespace)$|(secret|ref)\.(name|namespace)$|(ref|from\.secret)\.(key|kind)$|secretref$/i;

export const isSecretText = (value: unknown): boolean => typeof value === "string" && SECRET_TEXT.test(value);

/** The output is source code, which is no place for a password. */
export const looksSecret = (name: string, value: unknown): boolean =>
  leavesOf(value, [name]).some(([path, leaf]) => {
    if (typeof leaf !== "string" || /^(true|false)$/i.test(leaf)) return false;
    // A list may hold pairs such as `{ name: "DB_PASSWORD", value: "…" }`.
    const isPairName = typeof path.at(-2) === "number" && path.at(-1) === "name";
    if (NAMES_A_SECRET.test(path.join("."))) return isSecretText(leaf);
    return SECRET_NAME.test(isPairName ? [...path, leaf].join(".") : path.join(".")) || isSecretText(leaf);
  });

/** The entries that pass, sorted by key. */
export const filtered = (map: unknown, keep: (key: string, value: unknown) => boolean): Fields =>
  Object.fromEntries(
    keysOf(map)
      .map((key) => [key, own(map as Fields, key)] as const)
      .filter(([key, value]) => keep(key, value)),
  );

/** For inputs where an empty list or map means the same as none. */
export const withoutEmpties = (fields: Fields): Fields =>
  Object.fromEntries(entriesOf(fields).filter(([, value]) => !isEmpty(value)));

/** Those of `keys` that the map has, in that order. */
export const picked = (map: unknown, keys: readonly string[]): Fields =>
  withoutEmpties(Object.fromEntries(keys.map((key) => [key, own(map as Fields, key)])));

/** Without each field, at any depth, that has its default. */
export function withoutDefaults(fields: Fields, defaults: unknown): Fields {
  const rest = (value: unknown, key: string): unknown => {
    const usual = own(defaults as Fields, key);
    if (!isFields(value) || !isFields(usual)) return same(value, usual) ? undefined : value;
    const inner = withoutDefaults(value, usual);
    return isEmpty(inner) ? undefined : inner;
  };
  return Object.fromEntries(entriesOf(mapValues(fields, rest)).filter(([, value]) => value !== undefined));
}

/** For a map whose keys a user chose. It adds a note to `leftOut` for each entry that it takes out. */
export function withoutSecrets(map: unknown, path: string, leftOut: string[]): Fields {
  const secret = keysOf(filtered(map, looksSecret));
  leftOut.push(...secret.map((key) => `${path}.${key}: ${MAY_BE_SECRET}`));
  return filtered(map, (key) => !secret.includes(key));
}

export const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);
