/**
 * A function's parameters, a letter each: `s` string, `i` int, `b` bool, `m` map, `a` anything. A final `*` lets the
 * last one come any number of times. An `int` arrives as a number, and a missing map as an empty one.
 */
export type GoFunction = [parameters: string, run: (...values: never[]) => unknown];

export type GoFunctions = Record<string, GoFunction>;
