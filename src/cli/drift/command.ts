import { counted } from "../../core/plan/render";
import { hasUnknown } from "../../core/values";
import { wordsIn } from "../arguments";
import { type Command, type Invocation, UsageError } from "../command";
import { readInput } from "../input";
import { type Deployment, exportStack, readDeployment, revealed, secretPathsIn } from "../stack";
import { runFor } from "../stack-run";
import { jsonText } from "../text";
import { mayBeManaged } from "../urn";
import { clusterNameInState, compare } from "./compare";
import { type Drift, KINDS } from "./finding";
import { markdownOf } from "./markdown";

const DRIFTS = KINDS.filter((kind) => kind !== "unchecked");

function bytesOf({ operands, values, terminal }: Invocation): Promise<Uint8Array> {
  const stack = values.stack?.at(-1);
  if (operands.length > (stack ? 0 : 1)) throw new UsageError("name one file, or give --stack.");
  if (stack) return exportStack(stack, terminal, "--show-secrets");
  if (operands.length === 0 && terminal.stdin.isTTY) {
    throw new UsageError("give --stack, name a file, or pipe `pulumi stack export --show-secrets` in.");
  }
  return readInput(operands[0] ?? "-", "the state", terminal);
}

async function driftOf(deployment: Deployment, invocation: Invocation): Promise<Drift> {
  const ours = deployment.resources.filter(mayBeManaged);
  const interrupted = deployment.pending_operations.filter(({ resource }) => mayBeManaged(resource));
  const resources = new Set([...ours, ...interrupted.map(({ resource }) => resource)].map(({ urn }) => urn)).size;
  // "No drift" would hide a job that looks at the wrong stack.
  if (resources === 0) throw new Error("the stack has no cluster or pool of pulumi-pcdk");
  const encrypted = ours.filter(({ inputs }) => secretPathsIn(inputs).length > 0 && hasUnknown(revealed(inputs)));
  if (encrypted.length > 0) {
    const whose = counted(encrypted.length, "resource");
    invocation.session.warn(`the secret inputs of ${whose} are not compared. Export the stack with --show-secrets.`);
  }
  const compared = await Promise.all(
    ours.map((resource) => compare(resource, runFor(deployment, resource.provider, invocation))),
  );
  const pending = interrupted.map(({ type, resource }): Drift["findings"][number] => ({
    cluster: clusterNameInState(resource),
    urn: resource.urn,
    kind: "unfinished",
    text: `Pulumi was interrupted while ${type} it, or still is at work`,
  }));
  const findings = [...compared.flat(), ...pending].sort(
    (a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || a.cluster.localeCompare(b.cluster, "en"),
  );
  return { resources, findings };
}

async function drift(invocation: Invocation): Promise<number> {
  const { values, switches, terminal } = invocation;
  const failing = values["fail-on"] ? wordsIn(values["fail-on"], "kind of drift", DRIFTS) : DRIFTS;
  const result = await driftOf(readDeployment(await bytesOf(invocation)), invocation);
  terminal.stdout.write(switches.has("json") ? jsonText(result) : markdownOf(result));
  const unchecked = new Set(result.findings.filter(({ kind }) => kind === "unchecked").map(({ urn }) => urn)).size;
  if (unchecked > 0) throw new Error(`${unchecked} of ${counted(result.resources, "resource")} could not be compared`);
  const found = failing.filter((kind) => result.findings.some((finding) => finding.kind === kind));
  if (found.length > 0) terminal.stderr.write(`pcdk drift: found ${found.join(",")}\n`);
  return found.length > 0 ? 2 : 0;
}

export const command: Command = {
  usage: "[FILE | --stack NAME] [--fail-on KINDS] [--json]",
  about: `Compares a stack's state with the servers, and says as Markdown what has happened to its
clusters outside Pulumi. It runs no program and writes nothing. Exits 2 if there is drift,
and 1 if a resource could not be compared; the others are still reported.

  pcdk drift --stack prod
  pulumi stack export --show-secrets | pcdk drift

It connects as \`pulumi refresh\` does. No secret is printed.`,
  options: {
    stack: { value: "NAME", help: "Ask the Pulumi CLI for this stack's state" },
    "fail-on": { value: "KINDS", help: `Any of ${DRIFTS.join(",")}. Default: all` },
    json: { help: "Print JSON, with nothing left out" },
  },
  run: drift,
};
