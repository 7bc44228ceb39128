/** The row of `scripts/suites.mjs` that this file runs under. */
export const suite = (globalThis as { SUITE?: string }).SUITE;

/** How many steps, draws or faults a seeded test takes: `usual` ones, or `long` ones in the suite for that. */
export const seeds = (usual: number, long: number) => (suite === "long-seeds" ? long : usual);

/** Declares tests as `define` does if `runs`. Otherwise they are skipped, and the run's report lists the reason. */
export function onlyIf<Args extends [name: string, ...unknown[]]>(
  runs: boolean,
  reason: string,
  define: (...args: Args) => void,
): (...args: Args) => void {
  return runs ? define : (...[name]) => test.skip(`${name} [skipped: ${reason}]`, () => {});
}

/** For a test that shares its file with those of other suites. */
export const inSuite = <Args extends [name: string, ...unknown[]]>(name: string, define: (...args: Args) => void) =>
  onlyIf(suite === name, `it belongs to the suite ${name}`, define);
