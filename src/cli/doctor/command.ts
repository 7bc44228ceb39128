import { BACKEND_NAMES, BACKENDS } from "../backends";
import { type Command, type Invocation, UsageError } from "../command";
import { CONNECTION_HELP, TARGET_USAGE, targetOf, targetOptions } from "../connection";
import { jsonText, plainLine } from "../text";
import { version } from "../version";
import { type Check, isBlocking, Report } from "./report";

const SERVED = BACKEND_NAMES.filter((name) => BACKENDS[name].doctor);

const FAILED = 2;
const NAME_WIDTH = "MachineDeployments".length;

function linesOf({ name, status, optional, summary, detail, fix }: Check): string[] {
  const lead = `${status.padEnd("unknown".length)}  ${name.padEnd(NAME_WIDTH)}  `;
  const text = `${summary}${optional ? " (optional)" : ""}${detail ? `: ${detail}` : ""}`;
  return [lead + plainLine(text), ...(fix ? [`${" ".repeat(lead.length)}${fix}`] : [])];
}

function tally(checks: Check[]): string {
  const count = (matches: (check: Check) => unknown): number => checks.filter(matches).length;
  const counts = {
    passed: count(({ status }) => status === "pass"),
    failed: count(isBlocking),
    "failed but optional": count(({ optional }) => optional),
    unknown: count(({ status, reached }) => status === "unknown" && reached !== false),
    "not reached": count(({ reached }) => reached === false),
  };
  return `${Object.entries(counts)
    .flatMap(([what, number]) => (number > 0 ? `${number} ${what}` : []))
    .join(", ")}.`;
}

async function doctor(invocation: Invocation): Promise<number> {
  const { operands, switches, terminal, session } = invocation;
  if (operands.length > 0) throw new UsageError("it takes no operand.");
  const { backend, ...options } = targetOf(invocation, SERVED);
  const json = switches.has("json");
  const show = (check: Check): void => {
    const detail = check.detail && session.secrets.mask(check.detail);
    if (!json && check.reached !== false) terminal.stdout.write(`${linesOf({ ...check, detail }).join("\n")}\n`);
  };
  const report = new Report(show);
  await (await BACKENDS[backend].doctor!()).examine(report, session, options);

  const { checks } = report;
  const ok = !checks.some(isBlocking);
  if (json) {
    const about = { pcdk: version(), node: process.version, platform: process.platform, backend };
    terminal.stdout.write(jsonText({ ...about, ok, checks: checks.map((check) => ({ ...check, detail: undefined })) }));
  } else terminal.stdout.write(`\n${tally(checks)}\n`);
  return ok ? 0 : FAILED;
}

export const command: Command = {
  usage: `[--json] ${TARGET_USAGE}`,
  about: `Checks the way to the server, the login, its rights and what the provider assumes of the API, and
then whether each pool could replace a machine, and be drained, now.
It only reads and dry-runs. It exits with 2 if a check fails, unless that check is optional.

${CONNECTION_HELP}`,
  options: {
    json: { help: "Print JSON without secrets, hosts, names or the server's words, for a bug report" },
    ...targetOptions(SERVED),
  },
  run: doctor,
};
