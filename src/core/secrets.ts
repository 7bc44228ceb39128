import { formsOf, maskForms } from "./redact";
import { isFields, leavesOf, type Path } from "./values";

/** A shorter value that is only suspected would match too many of a server's own words. */
const SHORTEST_SUSPECT = 6;

/** Counts, ranges, percentages, durations, versions, times, and yes or no. */
const ORDINARY =
  /^(|true|false|\d{1,3}%?|\d{1,4}\.\.\d{1,4}|(\d{1,3}[hms]){1,3}|v?\d{1,2}(\.\d{1,3}){1,2}|\d{4}-\d\d-\d\dT[\d:]{8}Z)$/;

export const isOrdinary = (text: string): boolean => ORDINARY.test(text);

export const isUnder = (path: Path, roots: Path[]): boolean =>
  roots.some((root) => root.every((key, i) => path[i] === key));

const isScalar = (value: unknown): value is string | number => typeof value === "string" || typeof value === "number";

/** The provider gets secrets as plain values; the program tells it at which paths. */
export function secretValues(inputs: unknown, paths: Path[]): string[] {
  if (paths.length === 0) return [];
  return leavesOf(inputs).flatMap(([path, value]) => (isUnder(path, paths) && isScalar(value) ? String(value) : []));
}

/** The inputs whose keys a user makes up, at any depth. */
const FREE_FORM = /(labels|annotations|variables|selector)$/i;

/** The keys that a user made up inside secret maps. */
export function secretKeys(inputs: unknown, paths: Path[]): string[] {
  if (paths.length === 0) return [];
  const keysIn = (path: Path): Path =>
    path.filter((_key, index) => {
      const parent = path.slice(0, index);
      return isUnder(parent, paths) && parent.some((key) => FREE_FORM.test(String(key)));
    });
  return [...new Set(leavesOf(inputs).flatMap(([path]) => keysIn(path).filter((key) => typeof key === "string")))];
}

/** Which parts of a resource's inputs are not known to be plain. */
export interface SecretPaths {
  /** The program made these secret. */
  secrets: Path[];
  /** These were read from the server, and no program or state has held them in plain. */
  observed?: Path[];
}

/**
 * What one run knows of secrets. Besides credentials and secret inputs, a value on the server counts as one until a
 * program or state is seen to hold it in plain: a killed `up`, or another stack, may have put a secret there.
 */
export class Secrets implements Iterable<string> {
  /** Goes up whenever server text that was masked earlier may need more masks. */
  revision = 0;
  /** Live values under a key that matches are taken for plain. */
  plainKeys?: RegExp;
  /** Each with its forms. */
  private readonly known = new Map<string, string[]>();
  private readonly suspected = new Map<string, string[]>();
  private readonly plain = new Set<string>();

  [Symbol.iterator](): Iterator<string> {
    return this.known.keys();
  }

  add(secret: string): void {
    this.remember(this.known, secret);
  }

  /** Takes in a resource's inputs, from the program or from state. */
  addInputs(inputs: unknown, { secrets, observed = [] }: SecretPaths): void {
    // Masked everywhere, one resource's secret count would wipe out the counts of all.
    for (const value of secretValues(inputs, secrets)) if (!isOrdinary(value)) this.add(value);
    this.suspect([secretKeys(inputs, secrets), secretValues(inputs, observed)]);
    this.addPlain(inputs, [...secrets, ...observed]);
  }

  /** Takes in keys and values that Pulumi stores without encryption, apart from what is at `except`. */
  addPlain(value: unknown, except: Path[] = [], path: Path = []): void {
    if (isUnder(path, except)) return;
    if (isScalar(value)) this.plain.add(String(value));
    const entries = Array.isArray(value) ? [...value.entries()] : isFields(value) ? Object.entries(value) : [];
    for (const [key, item] of entries) {
      if (typeof key === "string") this.plain.add(key);
      this.addPlain(item, except, [...path, key]);
    }
  }

  /** Takes in values that a program may have written to the object of this name. A name is never secret. */
  suspect(values: unknown, name = ""): void {
    for (const [path, value] of leavesOf(values)) {
      const text = isScalar(value) ? String(value) : "";
      if (text.length < SHORTEST_SUSPECT || this.isPlain(text) || name.includes(text)) continue;
      if (!this.plainKeys?.test(String(path.at(-1)))) this.remember(this.suspected, text);
    }
  }

  isPlain(value: string | number): boolean {
    return this.plain.has(String(value)) || isOrdinary(String(value));
  }

  /** For our own words, which may quote an input or a credential. */
  mask(text: string): string {
    return maskForms(text, [...this.known.values()].flat());
  }

  /** For a server's words, as they arrive. A server may change a value's case, as it does a host name's. */
  maskServerText(text: string): string {
    if (text === "") return text;
    const suspects = [...this.suspected].flatMap(([value, forms]) => (this.plain.has(value) ? [] : forms));
    return maskForms(text, [...this.known.values()].flat().concat(suspects), { ignoreCase: true });
  }

  private remember(values: Map<string, string[]>, value: string): void {
    if (values.has(value)) return;
    values.set(value, formsOf(value));
    this.revision++;
  }
}
