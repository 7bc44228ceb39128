import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { EndToEnd } from "./end-to-end";
import { pcdk } from "./pcdk";
import { CHECKOUT } from "./project";
import type { Scenario } from "./scenario";
import type { Program } from "./stack";

const PAGE = readFileSync(join(CHECKOUT, "docs/guides/runbooks.md"), "utf8");

/** Runs a command line of the page, with this as the program. */
type Shell = (command: string, source: string, env: object) => Promise<{ ok: boolean; output: string }>;

const blocksIn = (text: string) =>
  [...text.matchAll(/^ *```(\w+)\n([^]*?)^ *```/gm)].map(([, language, body]) => ({
    language: language!,
    lines: body!
      .replaceAll("\\\n", "")
      .trimEnd()
      .split("\n")
      .map((line) => line.trim()),
  }));

function applyDiff(source: string, diff: string[]): string {
  const without = (sign: string) =>
    diff.flatMap((line) => (line.startsWith(sign) ? [] : line.replace(/^[+-] */, ""))).join("\n");
  expect(source).toContain(without("+"));
  return source.replace(without("+"), () => without("-"));
}

const asJavaScript = (source: string) =>
  source.replace(/^import \* as (\w+) from (".*");/gm, "const $1 = require($2);");

export function programIn(source: string): Program {
  const program: Program = {};
  function Cluster(name: string, inputs: object) {
    program[name] = { inputs };
  }
  new Function("require", asJavaScript(source))(() => ({ Cluster }));
  return program;
}

/** `pulumi` and `pcdk` in process, and any other command in a real shell. */
export const inProcess =
  ({ stack, env: settings }: Scenario): Shell =>
  async (command, source, more) => {
    const [env, [tool, verb, ...args]] = [{ ...settings, ...more }, command.split(" ")];
    try {
      if (tool === "pulumi") {
        const { lines, warnings } = await stack[verb as "preview" | "up" | "refresh"](programIn(source));
        return { ok: true, output: [...lines, ...warnings].join("\n") };
      }
      if (verb !== "pcdk") {
        const options = { env: { ...env, PATH: process.env.PATH } };
        return { ok: true, output: (await promisify(execFile)("sh", ["-c", command], options)).stdout };
      }
      const { code, stdout, stderr } = await pcdk(args, { env });
      return { ok: code === 0, output: stdout + stderr };
    } catch (error) {
      return { ok: false, output: (error as Error).message };
    }
  };

export const withCli =
  ({ project }: EndToEnd): Shell =>
  async (command, source, env) => {
    project.write("index.js", asJavaScript(source));
    Object.assign(project.env, env, { PULUMI_SKIP_CONFIRMATIONS: "true" });
    const npx = 'npx() { shift; node node_modules/pulumi-pcdk/dist/cli/main.js "$@"; }';
    const { code, output } = await project.start("bash", ["-o", "pipefail", "-c", `${npx}; ${command}`]).done;
    return { ok: code === 0, output };
  };

/** One section of docs/guides/runbooks.md. A step applies its diffs, runs its commands, and looks for the text that it shows. */
export class Runbook {
  source = blocksIn(PAGE)[0]!.lines.join("\n");
  private readonly steps: string[];

  private constructor(
    title: string,
    private readonly shell: Shell,
  ) {
    const section = PAGE.split(/^#+ /m).find((text) => text.startsWith(`${title}\n`))!;
    this.steps = section.split(/^\d+\. /m).slice(1);
  }

  /** Deploys the page's program, and fails unless `follow` takes every step. */
  static async follow(title: string, shell: Shell, follow: (runbook: Runbook) => Promise<void>): Promise<void> {
    const runbook = new Runbook(title, shell);
    await runbook.run("pulumi up");
    await follow(runbook);
    expect(runbook.steps).toEqual([]);
  }

  async run(command: string, { fails = false, env = {} } = {}): Promise<string> {
    const { ok, output } = await this.shell(command, this.source, env);
    if (ok === fails) throw new Error(`\`${command}\` ${ok ? "succeeded" : "failed"}:\n${output}`);
    return output;
  }

  /** `swap` replaces an example value, such as a date. */
  async step({ swap = ["", ""], ...options }: { fails?: boolean; env?: object; swap?: [string, string] } = {}) {
    let output = "";
    for (const { language, lines } of blocksIn(this.steps.shift()!.replace(...swap))) {
      if (language === "diff") this.source = applyDiff(this.source, lines);
      for (const line of language === "sh" ? lines : []) output += `${await this.run(line, options)}\n`;
      for (const line of language === "text" ? lines : []) {
        const pattern = line.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/ ?… ?/g, ".*");
        expect(output).toMatch(new RegExp(pattern));
      }
    }
    return output;
  }
}

/** It needs the simulator, for a server that OpenStack refuses. */
export const getOutOfStuckRoll = ({ platform }: Scenario, shell: Shell) =>
  Runbook.follow("Get out of a stuck roll", shell, async (runbook) => {
    const before = await platform.machines("shop");
    const message = "Flavor's memory is too small for requested image.";
    await platform.stall!([{ cause: "refused", imageName: "ub24-k8s-133", message }]);
    await runbook.step({ fails: true });
    expect(await platform.machines("shop")).toEqual([...before, expect.objectContaining({ ready: false })]);
    await runbook.step();
    const after = await platform.machines("shop");
    expect(after.map(({ ready, imageName }) => [ready, imageName])).toEqual(Array(2).fill([true, "ub22-k8s-133"]));
  });
