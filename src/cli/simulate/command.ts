import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { type SimulatedRequest, startSimulator } from "../../simulator";
import { type Command, type Invocation, UsageError } from "../command";
import { Supervisor } from "./child";
import { throwawayEnvironment } from "./environment";
import { readApiVersions, readOpenStack, readStall } from "./options";
import { createStack } from "./stack";

/** A write as --verbose prints it, and nothing for a read or a dry run. */
export function showWrite({ method, path, body, status }: SimulatedRequest): string {
  const { pathname, searchParams } = new URL(path, "http://simulator");
  const options = body as { dryRun?: unknown[] } | null | undefined;
  if (pathname.startsWith("/keystone/")) return "";
  if (method === "GET" || searchParams.has("dryRun") || (method === "DELETE" && options?.dryRun?.length)) return "";
  const lines = Array.isArray(body)
    ? body.map((operation) => JSON.stringify(operation))
    : (JSON.stringify(body, undefined, 2)?.split("\n") ?? []);
  const target = pathname.replace(/^.*?\/namespaces\//, "");
  return [`simulator: ${method} ${target} -> ${status}`, ...lines].join("\n  ") + "\n";
}

async function simulate({ switches, values, operands: [program, ...args], terminal }: Invocation): Promise<number> {
  if (!program) throw new UsageError("name a command to run, as in `pcdk simulate -- pulumi up`.");
  const apiVersions = readApiVersions(values["api-versions"]);
  const stalls = values.stall?.map(readStall);
  const openstack = await readOpenStack(values.openstack?.at(-1));
  const supervisor = new Supervisor(terminal.stderr);
  const cleanups: (() => unknown)[] = [() => supervisor.close()];
  try {
    const scratch = mkdtempSync(join(tmpdir(), "pcdk-simulate-"));
    cleanups.unshift(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
    const simulator = await startSimulator({
      apiVersions,
      stalls,
      openstack,
      documentedOnly: switches.has("documented-only"),
      onRequest: switches.has("verbose") ? (request) => void terminal.stderr.write(showWrite(request)) : undefined,
    });
    cleanups.unshift(() => simulator.close());
    const env = { ...throwawayEnvironment(terminal.env, scratch), ...simulator.env };
    cleanups.unshift(await createStack(parse(program).name === "pulumi" ? program : "pulumi", env));
    return await supervisor.run(program, args, env);
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

export const command: Command = {
  usage: "[OPTIONS] -- COMMAND...",
  about: `Starts a simulated PCD-K on loopback and runs COMMAND against it, with a throwaway
state backend, a stack named "simulated", and none of your credential variables.
Other providers in the program are not simulated. Exits as COMMAND does.

  pcdk simulate -- pulumi up
  pcdk simulate -- sh -c 'pulumi up --yes && pulumi destroy --yes'`,
  options: {
    "api-versions": { value: "LIST", help: "Serve v1beta1 (the default), v1beta2, or v1beta1,v1beta2" },
    "documented-only": { help: "Serve only what Platform9's API reference documents" },
    openstack: { value: "FILE", help: "Simulate the flavors, images, networks and quota in this YAML file" },
    stall: { value: "CAUSE", help: "Simulate a stall, as in refused or neverBoots,pool=gpu; may be repeated" },
    verbose: { help: "Print each write, with its body, to standard error" },
  },
  wraps: true,
  run: simulate,
};
