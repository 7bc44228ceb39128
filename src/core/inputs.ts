import { z } from "zod";
import { formatBytes, LIMITS } from "./limits";
import { type Fields, isFields, isUnknown, own, type Path, UNKNOWN } from "./values";

export interface Problem {
  path: Path;
  message: string;
}

export const problemIf = (wrong: boolean, path: Path, message: string): Problem[] => (wrong ? [{ path, message }] : []);

export const showPath = (path: Path): string =>
  path
    .map((key) => (typeof key === "string" && /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`))
    .join("")
    .replace(/^\./, "");

export function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++)
      next.push(Math.min(next[j]! + 1, row[j + 1]! + 1, row[j]! + (a[i] === b[j] ? 0 : 1)));
    row = next;
  }
  return row[b.length]!;
}

/** The candidate that `typed` is most likely a slip for. */
export function nearest(typed: string, candidates: string[]): string | undefined {
  const plain = (text: string): string => text.slice(0, 64).toLowerCase().replace(/[_-]/g, "");
  const word = plain(typed);
  const distance = (candidate: string): number =>
    Math.min(
      editDistance(word, plain(candidate)),
      word.length >= 4 && plain(candidate).startsWith(word) ? 1 : Infinity,
    );
  return candidates
    .filter((candidate) => distance(candidate) <= Math.min(2, word.length / 3))
    .sort((a, b) => distance(a) - distance(b))[0];
}

const isDeeperThan = (value: unknown, levels: number): boolean =>
  typeof value === "object" &&
  value !== null &&
  (levels === 0 || Object.values(value).some((item) => isDeeperThan(item, levels - 1)));

function overLimit(value: unknown): string | undefined {
  if (isDeeperThan(value, LIMITS.valueDepth)) return `is nested more than ${LIMITS.valueDepth} levels deep`;
  if (Buffer.byteLength(JSON.stringify(value)) > LIMITS.valueBytes) {
    return `is larger than ${formatBytes(LIMITS.valueBytes)}`;
  }
  return undefined;
}

/**
 * Parses inputs by a zod schema, but piece by piece: zod alone would refuse Pulumi's unknown values, and return
 * nothing once any part is bad. Here an unknown passes anywhere, `null` means unset, and a bad value becomes an
 * unknown, so that rules across properties can still run and every problem is named at once.
 *
 * Objects, records and arrays are walked; checks on them belong in the backend's `rules`.
 */
export function parseInputs<T>(
  schema: z.ZodType,
  inputs: unknown,
): { spec: T; problems: Problem[]; warnings: Problem[] } {
  const problems: Problem[] = [];
  const warnings: Problem[] = [];
  const bad = (path: Path, message: string): string => {
    problems.push({ path, message });
    return UNKNOWN;
  };
  const present = (entries: [string, unknown][]): Fields =>
    Object.fromEntries(entries.filter(([, value]) => value !== undefined && value !== null));

  function parseObject(type: z.ZodObject, value: Fields, path: Path): Fields {
    const shape = type.shape as Record<string, z.ZodType>;
    const unused = Object.keys(shape).filter((key) => !Object.hasOwn(value, key));
    const others = type.def.catchall as z.ZodType | undefined;
    const parseOther = (key: string): unknown => {
      const meant = nearest(key, others ? unused : Object.keys(shape));
      // Where other keys pass through, only a near-certain slip is refused.
      if (others && (!meant || editDistance(key.toLowerCase(), meant.toLowerCase()) > 1)) {
        if (meant) warnings.push({ path: [...path, key], message: `is passed on as it is; did you mean "${meant}"?` });
        return parse(others, value[key], [...path, key]);
      }
      bad(
        [...path, key],
        `is not an input; ${meant ? `did you mean "${meant}"?` : `use ${Object.keys(shape).join(", ")}`}`,
      );
      return undefined;
    };
    const keys = [...new Set([...Object.keys(shape), ...Object.keys(value)])];
    return present(
      keys.map((key) => [key, own(shape, key) ? parse(shape[key]!, own(value, key), [...path, key]) : parseOther(key)]),
    );
  }

  function parse(type: z.ZodType, value: unknown, path: Path): unknown {
    const unset = value === undefined || value === null;
    if (type instanceof z.ZodOptional) return unset ? undefined : parse(type.unwrap() as z.ZodType, value, path);
    if (unset) return bad(path, "is required");
    if (isUnknown(value)) return value;
    if (type instanceof z.ZodObject || type instanceof z.ZodRecord) {
      if (!isFields(value)) return bad(path, "must be an object");
      const given = present(Object.entries(value));
      if (type instanceof z.ZodObject) return parseObject(type, given, path);
      const entries = Object.entries(given).map(([key, item]): [string, unknown] => {
        const keyProblem = (type.keyType as z.ZodType).safeParse(key).error?.issues[0];
        if (keyProblem) bad([...path, key], keyProblem.message);
        return [key, parse(type.valueType as z.ZodType, item, [...path, key])];
      });
      return present(entries);
    }
    if (type instanceof z.ZodArray) {
      if (!Array.isArray(value)) return bad(path, "must be a list");
      return value.map((item, index) => parse(type.element as z.ZodType, item, [...path, index]));
    }
    const excess = overLimit(value);
    if (excess) return bad(path, excess);
    const result = type.safeParse(value);
    return result.success ? result.data : bad(path, result.error.issues[0]!.message);
  }

  return { spec: parse(schema, inputs, []) as T, problems, warnings };
}
