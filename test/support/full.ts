/** `FULL=1`, which `.ci/run --full` sets, adds the tests and sizes that are too slow for every run. */
export const FULL = process.env.FULL === "1";
