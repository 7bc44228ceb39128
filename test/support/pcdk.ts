import { Readable } from "node:stream";
import { run } from "../../src/cli/run";

/** Runs a command line in process. */
export async function pcdk(args: string[], { env = {}, input = "" as string | Buffer } = {}) {
  const outcome = { code: 0, stdout: "", stderr: "" };
  outcome.code = await run(args, {
    env,
    stdin: Readable.from([Buffer.from(input)]),
    stdout: { write: (text) => (outcome.stdout += text) },
    stderr: { write: (text) => (outcome.stderr += text) },
  });
  return outcome;
}

/** What the output of `pcdk import` declares: each cluster's inputs and options, by name. */
export function declaredBy(typescript: string): Record<string, { inputs: any; options: any }> {
  const declared: ReturnType<typeof declaredBy> = {};
  function Cluster(name: string, inputs: unknown, options: unknown) {
    declared[name] = { inputs, options };
  }
  new Function("pcd", typescript.replace(/^import .*/, ""))({ Cluster });
  return declared;
}
