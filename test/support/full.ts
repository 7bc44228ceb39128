/** `FULL=1`, which `.ci/run --full` sets, adds the tests and sizes that are too slow for every run. */
export const FULL = process.env.FULL === "1";

/** Declares tests as `define` does, but only with `FULL=1`. Other runs list them as skipped. */
export const inFull = <Args extends [string, ...unknown[]]>(define: (...args: Args) => void) =>
  FULL ? define : (...[name]: Args) => test.skip(name, () => {});

export const fullTest = (...args: Parameters<typeof test>) => inFull(test)(...args);
