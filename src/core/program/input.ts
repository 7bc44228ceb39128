import * as pulumi from "@pulumi/pulumi";
import { type Fields, isFields, keysOf, own, type Path } from "../values";

/**
 * `T`, where any value at any depth may be a Pulumi `Input`. It names `OutputInstance`, since `Output<T>` has the fields
 * of `T` too, and the compiler would report a mistake against those.
 */
export type DeepInput<T> = pulumi.Input<Nested<T>> | pulumi.OutputInstance<T>;
type Nested<T> = T extends readonly (infer Item)[] ? readonly DeepInput<Item>[] : T extends object ? Inputs<T> : T;
/** The properties of `T`, each a `DeepInput`. */
export type Inputs<T> = { [Key in keyof T]: DeepInput<T[Key]> };

export const isDeferred = (value: unknown): boolean => pulumi.Output.isInstance(value) || value instanceof Promise;

export const isPlain = (value: unknown): value is Fields => isFields(value) && !isDeferred(value);

/**
 * Calls `use` at once if it can. Going through an Output when none was given would let one unknown or secret
 * value inside make the whole result unknown or secret.
 */
export function withInputs(values: unknown[], use: (...values: never[]) => unknown): unknown {
  const call = (known: unknown[]): unknown => use(...(known as never[]));
  return values.some(isDeferred) ? pulumi.all(values).apply(call) : call(values);
}

/** Maps merge and anything else replaces, so `null` unsets. `exclusive` keys replace each other. */
export function mergeInputs(base: unknown, top: unknown, exclusive: string[] = []): unknown {
  if (base === undefined || top === undefined) return top === undefined ? base : top;
  if (!isPlain(top) && !isDeferred(top)) return top;
  return withInputs([base, top], (under: unknown, over: unknown) => {
    if (!isFields(under) || !isFields(over)) return over === undefined ? under : over;
    const chosen = exclusive.some((key) => own(over, key) != null);
    const inherited = (key: string): unknown => (chosen && exclusive.includes(key) ? undefined : own(under, key));
    return Object.fromEntries(
      keysOf(under, over).map((key) => [key, mergeInputs(inherited(key), own(over, key), exclusive)]),
    );
  });
}

/** A list or an object literal, and so neither an Output, a promise, a resource nor an asset. */
export const isData = (value: unknown): value is object =>
  Array.isArray(value) || (isFields(value) && Object.getPrototypeOf(value) === Object.prototype);

/** Holds nothing to wait for. Most inputs do not, and a promise for each of their parts would slow every preview. */
const isImmediate = (value: unknown): boolean =>
  isData(value) ? Object.values(value).every(isImmediate) : typeof value !== "object" || value === null;

export async function secretPaths(value: unknown, path: Path = []): Promise<Path[]> {
  if (isImmediate(value) || pulumi.Resource.isInstance(value)) return [];
  if (pulumi.Output.isInstance(value)) return (await pulumi.isSecret(value)) ? [path] : [];
  if (value instanceof Promise) return secretPaths(await value, path);
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value as object);
  return (await Promise.all(entries.map(([key, item]) => secretPaths(item, [...path, key])))).flat();
}

async function serialized(value: unknown): Promise<unknown> {
  if (isImmediate(value)) return value;
  if (value instanceof Promise) return serialized(await value);
  if (!isData(value)) return (await pulumi.runtime.serializeProperties("inputs", { value })).value;
  const items = await Promise.all(Object.values(value).map(serialized));
  return Array.isArray(value) ? items : Object.fromEntries(Object.keys(value).map((key, index) => [key, items[index]]));
}

/** The inputs as the provider would get them, in JSON, with `null` for each secret. It depends on no resource. */
export async function plainJson(inputs: Fields): Promise<string> {
  const withoutSecret = (_key: string, value: unknown): unknown => (pulumi.runtime.isRpcSecret(value) ? null : value);
  return JSON.stringify(await serialized(inputs), withoutSecret);
}
