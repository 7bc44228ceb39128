import { fstatSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import type { Resource } from "@pulumi/pulumi";
import * as log from "@pulumi/pulumi/log";
import * as settings from "@pulumi/pulumi/runtime/settings";
import { type Log, Run } from "./run";

// The quirks of the process that Pulumi runs dynamic providers in.

const ALREADY_REPORTED = "[reported to the engine]";

/** The host prints every error with its stack before the engine reports it properly. Ours opt out of that. */
export function withoutStack(error: unknown): unknown {
  return error instanceof Error ? Object.assign(error, { stack: "", toString: () => ALREADY_REPORTED }) : error;
}

function skipReportedErrors(): void {
  const print = console.error;
  console.error = (...parts: unknown[]) => {
    if (typeof parts[0] !== "string" || !parts[0].startsWith(ALREADY_REPORTED)) print(...parts);
  };
}

/** After a SIGKILL of the CLI, nothing would record what we went on doing. */
function exitWithEngine(): void {
  const stdin = fstatSync(0);
  if (stdin.isFIFO() || stdin.isSocket()) process.stdin.on("end", () => process.exit(1)).resume();
}

/** The host never connects the SDK to the engine, whose address is its first argument. */
function engineLog(): Log {
  const address = process.argv.slice(2).find((argument) => /^[\w.[\]:-]+:\d+$/.test(argument));
  if (address && !settings.hasEngine()) {
    const organization = process.env.PULUMI_NODEJS_ORGANIZATION ?? "organization";
    settings.resetOptions(
      settings.getProject(),
      settings.getStack(),
      0,
      address,
      "",
      settings.isDryRun(),
      organization,
    );
  }
  return (level, urn, message) => {
    const resource = { urn: { promise: () => Promise.resolve(urn) } } as unknown as Resource;
    return (level === "warning" ? log.warn : log.info)(message, resource, undefined, level === "status");
  };
}

/** This process mostly waits. V8 would spend 35 MB optimizing undici's parser, and let garbage quadruple the heap. */
function favourMemory(): void {
  setFlagsFromString("--liftoff-only");
  setFlagsFromString("--heap-growing-percent=25");
}

export function startRun(config: (key: string) => unknown): Run {
  favourMemory();
  skipReportedErrors();
  exitWithEngine();
  return new Run({ env: process.env, config }, engineLog());
}
