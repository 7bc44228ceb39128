import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findingsOf } from "../../src/cli/review/findings";
import { summarize } from "../../src/cli/review/summary";
import { formatRecord, RECORD_HEADING } from "../../src/core/plan/record";
import { mapValues, UNKNOWN } from "../../src/core/values";
import { runFolder } from "../servers/client";
import type { Program, Resource, Result, Stack } from "./stack";

/** What `pcdk review --json` makes of a preview that ran in process. Pulumi prints no step for what is unchanged. */
export function reviewOf(stack: Stack, program: Program, { steps, records }: Result) {
  const ids = mapValues({ ...stack.state, ...program }, (_resource, name) => stack.state[name]?.id ?? UNKNOWN);
  const inputsOf = ({ inputs }: Resource) => (typeof inputs === "function" ? inputs(ids, true) : inputs);
  const kindOf = (name: string) => stack.state[name]?.kind ?? program[name]!.kind ?? "pcd:Cluster";
  const prefix = `urn:pulumi:${stack.name}::infra::`;
  const urnOf = (name: string) => `${prefix}pulumi-nodejs:dynamic/${kindOf(name)}::${name}`;
  const blank = { inputs: {}, outputs: {}, dependencies: [] };
  const preview = {
    steps: [
      { op: "same", urn: `${prefix}pulumi:pulumi:Stack::infra` },
      ...Object.entries(steps)
        .filter(([, op]) => op !== "same")
        .map(([name, op]) => ({
          op,
          urn: urnOf(name),
          oldState: stack.state[name] && { ...blank, ...stack.state[name] },
          newState: program[name] && {
            ...blank,
            inputs: { name, ...inputsOf(program[name]), __pcdk: { secrets: program[name].secrets ?? [] } },
          },
        })),
    ],
    diagnostics: records.map(({ resource, inStack, ...record }) => ({
      urn: urnOf(resource),
      severity: "info",
      message: `${RECORD_HEADING}\n${formatRecord({ ...record, resource: inStack })}`,
    })),
  };
  return summarize(findingsOf(preview));
}

export function reviewFile(stack: Stack, program: Program, result: Result): string {
  const file = join(runFolder(), `review-${randomUUID()}.json`);
  const shortUrn = (key: string, value: any) => (key === "urn" ? `urn:${value.split("::").at(-1)}` : value);
  writeFileSync(file, JSON.stringify(reviewOf(stack, program, result), shortUrn));
  return file;
}

/** Previews the program, and holds the stack's later commands to that review. */
export async function approve(stack: Stack, program: Program): Promise<string> {
  approveFile(stack, undefined);
  return approveFile(stack, reviewFile(stack, program, await stack.preview(program)))!;
}

export function approveFile(stack: Stack, PCDK_APPROVED: string | undefined) {
  stack.environment = { ...stack.environment, env: { ...stack.environment.env, PCDK_APPROVED } };
  return PCDK_APPROVED;
}
