import { fstatSync } from "node:fs";

// What a dynamic provider has to do about the process that Pulumi runs it in.

const ALREADY_REPORTED = "[reported to the engine]";

/**
 * Pulumi's provider host prints each error with its stack, and then the engine prints it again. This marks an error
 * so that `skipReportedErrors` drops the first copy. Other providers' errors are printed as before.
 */
export function withoutStack(error: unknown): unknown {
  return error instanceof Error ? Object.assign(error, { stack: "", toString: () => ALREADY_REPORTED }) : error;
}

export function skipReportedErrors(): void {
  const print = console.error;
  console.error = (...parts: unknown[]) => {
    if (typeof parts[0] !== "string" || !parts[0].startsWith(ALREADY_REPORTED)) print(...parts);
  };
}

/** If the CLI is killed, our stdin closes. We exit too, because nobody would record any further write in state. */
export function exitWithEngine(): void {
  const stdin = fstatSync(0);
  if (stdin.isFIFO() || stdin.isSocket()) process.stdin.on("end", () => process.exit(1)).resume();
}
