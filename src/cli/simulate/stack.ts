import { execFile } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { parse } from "yaml";
import { decodeText } from "../../core/settings";
import type { Terminal } from "../command";
import { PASSPHRASE } from "./environment";

const STACK = "simulated";
/** Tells a file that a killed run left from one that the user wrote. */
const MARK = "# Made by `pcdk simulate`, which removes any file that has this line.";

function findProject(folder: string): string | undefined {
  const file = ["json", "yaml", "yml"].map((type) => join(folder, `Pulumi.${type}`)).find(existsSync);
  return file ?? (dirname(folder) === folder ? undefined : findProject(dirname(folder)));
}

function settingsFileOf(project: string): string {
  let folder: unknown;
  try {
    folder = (parse(decodeText(readFileSync(project))) as { stackConfigDir?: unknown }).stackConfigDir;
  } catch {
    // Pulumi says what is wrong with the project.
  }
  return resolve(dirname(project), typeof folder === "string" ? folder : "", `Pulumi.${STACK}${extname(project)}`);
}

const contentOf = (file: string): Buffer | undefined => (existsSync(file) ? readFileSync(file) : undefined);

/** Creates and selects the stack, if we are in a project. Resolves to what puts the project's folder back. */
export async function createStack(pulumi: string, env: Terminal["env"]): Promise<() => void> {
  const project = findProject(process.cwd());
  if (!project) return () => undefined;
  const file = settingsFileOf(project);
  const found = contentOf(file);
  const usersOwn = found?.includes(MARK) ? undefined : found;
  if (!usersOwn) rmSync(file, { force: true });
  const failure = await promisify(execFile)(
    pulumi,
    ["stack", "init", STACK, "--secrets-provider", "passphrase", "--non-interactive"],
    { env },
  ).then(
    () => undefined,
    (error: Error & { code?: unknown; stderr?: string }) => error,
  );
  const initialised = contentOf(file);
  if (!usersOwn && initialised && !file.endsWith(".json")) writeFileSync(file, `${MARK}\n${initialised.toString()}`);
  const tidy = (): void => {
    if (!usersOwn) rmSync(file, { force: true });
    // Takes back the salt that Pulumi added, but no edit that the user has made since.
    else if (initialised && contentOf(file)?.equals(initialised)) writeFileSync(file, usersOwn);
  };
  // Without Pulumi there is no use for a stack, and the command may not need one.
  if (!failure || failure.code === "ENOENT") return tidy;
  tidy();
  const reason = failure.stderr?.trim().replace(/^error: /, "") || failure.message;
  const advice = reason.includes("incorrect passphrase")
    ? `\nThe passphrase here is "${PASSPHRASE}". Remove the encryptionsalt and the secrets from ${file}.`
    : "";
  throw new Error(`cannot create the stack "${STACK}": ${reason}${advice}`);
}
