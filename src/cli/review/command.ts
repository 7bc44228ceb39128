import type { Session } from "../../core/session";
import { type Command, type Invocation, type Terminal, UsageError } from "../command";
import { readInput } from "../input";
import { jsonText } from "../text";
import { type Findings, findingsOf } from "./findings";
import { exitCodeOf, FAIL_ON, gatesIn } from "./gates";
import { markdownOf } from "./markdown";
import { type Preview, readPreview } from "./preview";
import { summarize } from "./summary";
import { warningOf } from "./workloads";

function bytesOf(file: string | undefined, terminal: Terminal): Promise<Uint8Array> {
  if (file === undefined && terminal.stdin.isTTY) {
    throw new UsageError("name a file, or pipe `pulumi preview --json` in.");
  }
  return readInput(file ?? "-", "the preview", terminal);
}

async function withDeletedWorkloads(findings: Findings, { config }: Preview, session: Session): Promise<Findings> {
  if (findings.deletions.length === 0) return findings;
  const found = await (await import("./deleted-workloads.js")).workloadsOfDeletions(findings, config, session);
  const warnings = found.filter(({ unasked }) => !unasked).map(warningOf);
  return {
    ...findings,
    workloads: [...findings.workloads, ...found],
    warnings: [...findings.warnings, ...warnings],
    preflight: [...findings.preflight, ...warnings.filter(({ kind }) => kind === "cannotFinish")],
  };
}

async function review({ switches, values, operands, terminal, session }: Invocation): Promise<number> {
  const gates = gatesIn(values);
  if (operands.length > 1) throw new UsageError("name one file. Join the effects of --fail-on with commas.");
  const preview = readPreview(await bytesOf(operands[0], terminal));
  const result = summarize(await withDeletedWorkloads(findingsOf(preview), preview, session));
  terminal.stdout.write(switches.has("json") ? jsonText(result) : markdownOf(result));
  return exitCodeOf(result, gates, "pcdk review", terminal);
}

export const command: Command = {
  usage: "[FILE] [--fail-on EFFECTS] [--json]",
  about: `Says what a preview does to machines, as Markdown for a pull request. It reads FILE or
standard input, and needs no credentials. With them it also says which workloads a deleted
cluster or NodePool takes along. Exits 2 if --fail-on matches, and 1 if the preview failed
or is malformed.

  PCDK_PLAN=json pulumi preview --json --show-replacement-steps |
    pcdk review --fail-on rolls,deletes

Without --show-replacement-steps, Pulumi hides the deletion that an unfinished replacement
still owes. Without PCDK_PLAN=json, the review reads the plan from its lines.`,
  options: {
    "fail-on": FAIL_ON,
    json: { help: "Print JSON, with nothing left out" },
  },
  run: review,
};
