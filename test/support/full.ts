/** `FULL=1`, which `.ci/run --full` sets, adds the tests and sizes that are too slow for every run. */
export const FULL = process.env.FULL === "1";

/** Other runs list it as skipped. */
export const fullTest = (...args: Parameters<typeof test>) => (FULL ? test : test.skip)(...args);
