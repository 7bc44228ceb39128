import { awaitReplacement, deleteMachine, readReplacementFacts } from "../../capi/client/replacement";
import { askWorkloadsOfMachine } from "../../capi/client/workloads";
import { judgeReplacement } from "../../capi/model/replacement";
import type { Replacement, ReplacementFacts } from "../../capi/model/replacement/facts";
import { messageOf, Refusal } from "../../core/errors";
import { hangsForEver, withTitle, type WorkloadFinding } from "../../core/plan/workloads";
import { cannotFinish, preflightMode, stopsChange } from "../../core/preflight";
import { Denial } from "../../core/safety/authorize";
import { authorizeMachineDelete } from "../../core/safety/machine";
import { formatDuration, parseDuration } from "../../core/time";
import { unknownWord } from "../arguments";
import { type Command, type Invocation, UsageError } from "../command";
import { TARGET_USAGE, targetOptions } from "../connection";
import { plainLine } from "../text";
import { findMachine, type Found, SERVED } from "./find";
import { planLines } from "./plan";
import { confirm } from "./question";

const REFUSED = 2;

function say({ terminal, session }: Invocation, stream: "stdout" | "stderr", ...lines: string[]): void {
  for (const line of lines) terminal[stream].write(`${plainLine(session.secrets.mask(line))}\n`);
}

function nameIn({ operands: [action, name, ...rest] }: Invocation): string {
  if (action === undefined) throw new UsageError("say `replace NAME`.");
  if (action !== "replace") throw unknownWord("command", action, ["replace"]);
  if (!name || rest.length > 0) throw new UsageError("name one machine. `pcdk status --machines` lists them.");
  return name;
}

function timeoutOf({ values, switches }: Invocation): number {
  const typed = values.timeout?.at(-1);
  if (typed && switches.has("no-wait")) throw new UsageError("give --timeout or --no-wait, but not both.");
  const timeout = parseDuration(typed ?? "60m");
  if (!timeout) throw new UsageError('--timeout must be a duration such as "30m".');
  return timeout;
}

/** A roll that cannot drain can be taken back, and a delete cannot. So unlike `up`, this stops by default. */
async function checkedWorkloads({ connection }: Found, facts: ReplacementFacts): Promise<WorkloadFinding[]> {
  const findings = await askWorkloadsOfMachine(connection, facts);
  const blocking = findings.filter(hangsForEver).map((finding) => withTitle(finding).text);
  if (blocking.length > 0 && stopsChange(preflightMode(connection.settings), { preview: false }))
    throw cannotFinish(blocking, connection.settings);
  return findings;
}

async function follow(
  { connection }: Found,
  deleted: ReplacementFacts,
  { delayed }: Replacement,
  invocation: Invocation,
): Promise<void> {
  const { clock, timing } = invocation.session;
  const [name, timeout] = [deleted.machine.metadata.name, timeoutOf(invocation)];
  const options = ["backend", "namespace", "connection", "stack", "state"].flatMap((option) =>
    (invocation.values[option] ?? []).slice(-1).map((value) => ` --${option} ${value}`),
  );
  const watch = `Follow it with \`pcdk status ${deleted.live.cluster.metadata.name} --machines --watch${options.join("")}\`.`;
  if (delayed || invocation.switches.has("no-wait"))
    return say(invocation, "stdout", `Machine "${name}" is being deleted. ${watch}`);
  say(invocation, "stderr", `Machine "${name}" is being deleted. That goes on if you stop waiting.`);
  const successors = await awaitReplacement(connection, deleted, {
    clock,
    timing,
    deadline: clock.now() + timeout,
    allowed: formatDuration(timeout),
    report: (status) => say(invocation, "stderr", status),
  }).catch((error: unknown) => {
    throw new Error(`the delete of "${name}" stands, but it is not replaced: ${messageOf(error)}\n${watch}`, {
      cause: error,
    });
  });
  const ready = successors.find(({ stage }) => stage === "running");
  say(invocation, "stdout", `Machine "${name}" is replaced${ready ? ` by "${ready.metadata.name}"` : ""}.`);
}

async function replace(found: Found, invocation: Invocation): Promise<number> {
  const [{ connection, machine }, { switches, terminal, session }] = [found, invocation];
  const facts = await readReplacementFacts(connection, machine);
  const verdict = judgeReplacement(facts);
  if ("refusal" in verdict) throw new Refusal(verdict.refusal);
  say(invocation, "stdout", ...planLines(facts, verdict, await checkedWorkloads(found, facts), session.clock.now()));
  if (switches.has("dry-run")) return 0;
  if (!switches.has("yes")) {
    if (!terminal.stdin.isTTY) throw new UsageError("not deleted: there is no terminal to ask on. Pass --yes.");
    if (!(await confirm("Replace it?", terminal))) throw new Error("not deleted: the answer was not yes.");
    await checkedWorkloads(found, await readReplacementFacts(connection, machine));
  }
  const deleted = await deleteMachine(connection, machine, (fresh) => {
    const answer = authorizeMachineDelete(verdict, judgeReplacement(fresh));
    if (answer instanceof Denial) throw answer;
    return answer;
  });
  await follow(found, deleted, verdict, invocation);
  return 0;
}

async function run(invocation: Invocation): Promise<number> {
  const name = nameIn(invocation);
  // A bad value must not come to light after the delete.
  timeoutOf(invocation);
  const found = await findMachine(name, invocation);
  return replace(found, invocation).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    say(invocation, "stderr", ...`pcdk machine: "${name}" is not deleted: ${error.message}`.split("\n"));
    return REFUSED;
  });
}

export const command: Command = {
  usage: `replace NAME [--yes] [--dry-run] [--no-wait] [--timeout TIME] [--stack NAME] ${TARGET_USAGE}`,
  about: `Deletes one machine, and waits until Cluster API has made another. It says what that does, and asks
first. Exits 2 if it refuses: the loss would break the pool's pace or etcd's quorum, the drain would
never finish, nothing would recreate the machine, or the server does not show enough to tell.

The connection comes from the environment: PCD_ENDPOINT and PCD_TOKEN or an openrc file's login for
pcd, KUBECONFIG for capi. With --stack or --state it connects as \`pulumi refresh\` does.`,
  options: {
    yes: { help: "Do not ask. Required without a terminal. It overrides no refusal" },
    "dry-run": { help: "Say what would happen, and delete nothing" },
    "no-wait": { help: "Return once the delete is accepted" },
    timeout: { value: "TIME", help: "How long to wait for the new machine. Default: 60m" },
    stack: { value: "NAME", help: "Take servers and secrets from this stack's state. It runs the Pulumi CLI" },
    state: { value: "FILE", help: "The same, from the output of `pulumi stack export`" },
    ...targetOptions(SERVED),
    namespace: { value: "NAME", help: "The cluster's namespace" },
  },
  run,
};
