import type * as pulumi from "@pulumi/pulumi";
import type { Refused } from "../common";
import type { DeepInput } from "./input";
import type { NumberText } from "./number-text";

// What a program may write for a spec. The shapes here decide where the compiler reports a mistake, and their names are
// what its messages show. test/e2e/type-errors.test.ts holds both.

/**
 * The arguments for the spec `T`, as `parseInputs` takes them: any value at any depth may be a Pulumi `Input`, a number
 * or a boolean may be text, and `null` unsets whatever is optional.
 */
export type Args<T> = { [Key in keyof T]: Field<T, Key> };

/** A class's variables go to the server as they are, so text does not stand in for their numbers. */
type Field<T, Key extends keyof T> = Key extends "variables"
  ? DeepInput<Variables<Value<T, Key>>>
  : ArgFor<Value<T, Key>>;

type Variables<T> = T extends object ? { [Key in keyof T]: Value<T, Key> } : T;

/** An entry of a map is optional too. */
type Value<T, Key extends keyof T> = Record<never, never> extends Pick<T, Key> ? T[Key] | null | undefined : T[Key];

type ArgFor<T, Given = Exclude<T, null | undefined>> = [Given] extends [never]
  ? T
  : [Given] extends [Refused<infer Why>]
    ? Why | null | undefined
    : [Given] extends [readonly unknown[]]
      ? Arg<T>
      : [Given] extends [object]
        ? ObjectArg<T, Given, RequiredKey<Given>>
        : Arg<T>;

type ObjectArg<T, Given, Keys> =
  true extends IsUnion<Given> ? OneOf<Given, Keys> : [Keys] extends [never] ? Arg<T> : Needs<Keys, T>;

type IsUnion<T, All = T> = T extends unknown ? ([All] extends [T] ? false : true) : never;

type RequiredKey<T> = T extends unknown
  ? { [Key in keyof T]-?: Record<never, never> extends Pick<T, Key> ? never : Key }[keyof T]
  : never;

export type Arg<T> = Plain<T> | Deferred<T>;

/** The same, with the required keys in its name: of `{}` the compiler says only that it is not assignable. */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- messages show it
type Needs<_Keys, T> = Plain<T> | Deferred<T>;

/** It names `OutputInstance`, since `Output<T>` has the fields of `T` too, and a mistake would be reported against those. */
type Deferred<T> = Promise<Plain<T>> | pulumi.OutputInstance<Plain<T>>;

type Plain<T> = T extends number
  ? T | NumberText
  : T extends boolean
    ? T | "true" | "false"
    : T extends readonly (infer Item)[]
      ? readonly ArgFor<Item>[]
      : T extends object
        ? Args<T>
        : T;

/**
 * For an object with exclusive fields, which is a union. The compiler drops the members that refuse a given field, and
 * reports a mistake at its field only if all that are left have that field. So here the deferred members have the fields
 * too, as an `Output` does. A missing field is reported against the member that was created last, which is a `Literal`.
 */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- messages show it
type OneOf<T, _Keys> = DeferredWithFields<T, T> | Literal<T> | null | undefined;

type DeferredWithFields<T, All> = T extends unknown ? PromiseOf<T, All> | OutputOf<T, All> : never;
type PromiseOf<T, All> = Promise<Plain<All> | null | undefined> & { [Key in keyof T]?: Field<T, Key> };
/** An `Output` has an `Output` even for a field that it leaves out. */
type OutputOf<T, All> = pulumi.OutputInstance<Plain<All> | null | undefined> & {
  [Key in keyof T]?: NonNullable<T[Key]> extends Refused<string>
    ? pulumi.OutputInstance<Field<T, Key>> & FieldsIfUnion<NonNullable<T[Key]>>
    : Extract<Field<T, Key>, pulumi.OutputInstance<unknown>>;
};
/** For a refused field that is a `OneOf` in another member, since the compiler may look at both together. */
type FieldsIfUnion<T> = true extends IsUnion<T> ? Partial<Record<keyof T, never>> : unknown;
type Literal<T> = { [Key in keyof T]: Field<T, Key> };

/**
 * A call such as `config.requireObject("pools")` takes its type from the argument that it is in, at a time when the
 * constructor's type parameters are still `never`. `Before` must not depend on them.
 */
export type OnceInferred<Parameter, Then, Before> = [Parameter] extends [never] ? Before : Then;

// eslint-disable-next-line @typescript-eslint/no-unused-vars -- only its type exists
declare const unattainable: unique symbol;

/**
 * For a constructor's arguments that are a union. If all members have a field, the compiler checks it against them all,
 * and so cannot tell which field is refused. No program has a value of the added member.
 */
export type Narrowed<Union> = Union | typeof unattainable;

/**
 * Pools by name. The first member admits pools whose type has two exclusive fields, both optional, as those of a program's
 * own table do. A literal that sets both is still refused, since that member does not know the field `Second`.
 * `object` lets that be a pool's only field.
 */
export type PoolMap<Pool, Rule, Second extends keyof Pool> =
  | Record<
      string,
      (Args<Without<Pool, Second>> & object) | Deferred<(Pool & Rule) | null | undefined> | null | undefined
    >
  | Arg<Record<string, Pool & Rule> | null | undefined>;

type Without<T, Key extends keyof T> = T extends unknown ? Omit<T, Key> : never;
