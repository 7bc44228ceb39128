import { spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = dirname(dirname(fileURLToPath(import.meta.url)));

export const announce = (step) => console.error(`==> ${step}`);

/** Runs a set-up step. Its output goes to stderr, which leaves stdout to the task itself. */
export function run(command, args, options = {}) {
  const { status, signal, error, stdout } = spawnSync(command, args, {
    stdio: ["ignore", 2, 2],
    encoding: "utf8",
    ...options,
  });
  if (status === 0) return stdout;
  throw new Error(`\`${command} ${args.join(" ")}\` failed: ${error?.message ?? signal ?? `exit code ${status}`}`);
}

export function findOnPath(program) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, program)).find(isExecutable);
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export function exitWithMessage(error) {
  console.error(`error: ${error.message}`);
  process.exit(1);
}
