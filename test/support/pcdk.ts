import { Readable } from "node:stream";
import { run } from "../../src/cli/run";
import type { Environment } from "../../src/core/session";
import { DEFAULT_TIMING, type Stack } from "./stack";

/** Runs a command line in process. `outcome` fills while it runs, and `stop` closes its output. `answer` gives it a terminal. */
export function startPcdk(
  args: string[],
  {
    env = {},
    input = "" as string | Buffer,
    environment = {} as Partial<Environment>,
    answer = undefined as (() => Promise<string>) | undefined,
  } = {},
) {
  const [outcome, reader] = [{ code: 0, stdout: "", stderr: "" }, new AbortController()];
  async function* typed() {
    yield Buffer.from(await answer!());
  }
  const done = run(
    args,
    {
      env,
      stdin: answer ? Object.assign(typed(), { isTTY: true }) : Readable.from([Buffer.from(input)]),
      stdout: { write: (text) => (outcome.stdout += text) },
      stderr: { write: (text) => (outcome.stderr += text) },
      signal: reader.signal,
    },
    environment,
  ).then((code) => ({ ...outcome, code }));
  return { outcome, done, stop: () => (reader.abort(), done) };
}

export const pcdk = (...args: Parameters<typeof startPcdk>) => startPcdk(...args).done;

const SECRET = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };

/** The stack as `pulumi stack export` prints it, with or without --show-secrets. */
export function exportOf({ state }: Pick<Stack, "state">, showSecrets = true): string {
  const seal = (value: unknown) => ({
    ...SECRET,
    ...(showSecrets ? { plaintext: JSON.stringify(value) } : { ciphertext: "v1:AAAA" }),
  });
  const resources = Object.entries(structuredClone(state)).map(([name, entry]) => {
    const { kind, id, inputs, outputs, failed, encrypted } = entry;
    for (const path of encrypted ?? inputs.__pcdk.secrets) {
      const holder = path.slice(0, -1).reduce((inner: any, key: string) => inner[key], inputs);
      holder[path.at(-1)] = seal(holder[path.at(-1)]);
    }
    const urn = `urn:pulumi:test::infra::pulumi-nodejs:dynamic/${kind}::${name}`;
    // Only the harness gives a test's own resources this input.
    if (kind.startsWith("test:")) delete inputs.__pcdk;
    const initErrors = failed ? ["it failed"] : undefined;
    return { urn, id, inputs, outputs: { ...outputs, __state: seal(outputs.__state) }, initErrors };
  });
  return JSON.stringify({ version: 3, deployment: { resources } });
}

/** What `pcdk drift` finds, each as "cluster kind pool: text". */
export async function driftOf(stack: Stack, showSecrets = true): Promise<string[]> {
  const input = exportOf(stack, showSecrets);
  const { stdout, stderr } = await pcdk(["drift", "--json"], { env: stack.environment.env, input });
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout).findings.map(
    ({ cluster, kind, pool, text }: any) => `${[cluster, kind, pool].filter(Boolean).join(" ")}: ${text}`,
  );
}

/** What the output of `pcdk import` declares: each resource's kind, inputs and options, by name. */
export function declaredBy(typescript: string): Record<string, { kind: string; inputs: any; options: any }> {
  const declared: ReturnType<typeof declaredBy> = {};
  const [, alias] = /^import \* as (\w+) .*/.exec(typescript)!;
  const classOf = (type: string) =>
    function (name: string, inputs: unknown, options: unknown) {
      return Object.assign((declared[name] = { kind: `${alias}:${type}`, inputs, options }), { name });
    };
  const classes = Object.fromEntries(["Cluster", "HostedCluster", "NodePool"].map((type) => [type, classOf(type)]));
  const read = (key: string) => `config ${key}`;
  const pulumi = {
    Config: class {
      requireSecret = read;
      requireSecretObject = read;
    },
  };
  new Function(alias!, "pulumi", typescript.replace(/^import .*/gm, ""))(classes, pulumi);
  return declared;
}

/** Runs `pcdk doctor --json`, and names the checks of each status. */
export async function diagnose(env: Record<string, string>, ...args: string[]) {
  const timing = { ...DEFAULT_TIMING, preflight: 120_000 };
  const { code, stdout } = await pcdk(["doctor", "--json", ...args], { env, environment: { timing } });
  const { checks } = JSON.parse(stdout);
  const named = (status: string) => checks.flatMap((check: any) => (check.status === status ? check.name : []));
  return { code, stdout, checks, passed: named("pass"), failed: named("fail"), unknown: named("unknown") };
}
