import { type Command, type Invocation, type Terminal, UsageError } from "../command";
import { readInput } from "../input";
import { jsonText } from "../text";
import { findingsOf } from "./findings";
import { exitCodeOf, FAIL_ON, gatesIn } from "./gates";
import { markdownOf } from "./markdown";
import { readPreview } from "./preview";
import { summarize } from "./summary";

function bytesOf(file: string | undefined, terminal: Terminal): Promise<Uint8Array> {
  if (file === undefined && terminal.stdin.isTTY) {
    throw new UsageError("name a file, or pipe `pulumi preview --json` in.");
  }
  return readInput(file ?? "-", "the preview", terminal);
}

async function review({ switches, values, operands, terminal }: Invocation): Promise<number> {
  const gates = gatesIn(values);
  if (operands.length > 1) throw new UsageError("name one file. Join the effects of --fail-on with commas.");
  const result = summarize(findingsOf(readPreview(await bytesOf(operands[0], terminal))));
  terminal.stdout.write(switches.has("json") ? jsonText(result) : markdownOf(result));
  return exitCodeOf(result, gates, "pcdk review", terminal);
}

export const command: Command = {
  usage: "[FILE] [--fail-on EFFECTS] [--json]",
  about: `Says what a preview does to machines, as Markdown for a pull request. It reads FILE or
standard input, and needs no credentials. Exits 2 if --fail-on matches, and 1 if the
preview failed or is malformed.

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
