import { ModuleKind, ScriptTarget, transpile } from "typescript";
import type { EndToEnd } from "./end-to-end";
import { applyDiff, type Backend, blocksFor, programOf, read, sectionsIn } from "./markdown";
import { pcdk } from "./pcdk";
import type { Scenario } from "./scenario";
import type { Program, Stack } from "./stack";

/** Runs a command line of the page, with this as the program. */
type Shell = (command: string, source: string) => Promise<{ ok: boolean; output: string }>;

const asJavaScript = (source: string) =>
  transpile(source, { module: ModuleKind.CommonJS, target: ScriptTarget.ES2022 });

export function programIn(source: string): Program {
  const program: Program = {};
  const load = (entry: string) => ({
    __esModule: true,
    Cluster: function (name: string, inputs: object) {
      program[name] = { kind: entry.endsWith("/capi") ? "capi:Cluster" : "pcd:Cluster", inputs };
    },
    getKubeconfig: () => undefined,
  });
  new Function("require", "exports", asJavaScript(source))(load, {});
  return program;
}

/** `pulumi` and `pcdk` in process. */
export const inProcess =
  ({ stack, env }: { stack: Stack; env: object }): Shell =>
  async (command, source) => {
    const [tool, verb, ...args] = command.split(" ");
    try {
      if (tool === "pulumi") {
        const { lines, warnings } = await stack[verb as "preview" | "up" | "refresh"](programIn(source));
        return { ok: true, output: [...lines, ...warnings].join("\n") };
      }
      expect(verb).toBe("pcdk");
      const { code, stdout, stderr } = await pcdk(args, { env });
      return { ok: code === 0, output: stdout + stderr };
    } catch (error) {
      return { ok: false, output: (error as Error).message };
    }
  };

export const withCli =
  ({ project }: Pick<EndToEnd, "project">): Shell =>
  async (command, source) => {
    project.write("index.js", asJavaScript(source));
    Object.assign(project.env, { PULUMI_SKIP_CONFIRMATIONS: "true" });
    const npx = 'npx() { shift; node node_modules/pulumi-pcdk/dist/cli/main.js "$@"; }';
    const { code, output } = await project.start("bash", ["-o", "pipefail", "-c", `${npx}; ${command}`]).done;
    return { ok: code === 0, output };
  };

export interface Reader {
  /** In docs/guides. Default: "runbooks". */
  page?: string;
  /** Default: "pcd". */
  backend?: Backend;
  /** Puts the reader's own values, such as a namespace, in a program or a command. */
  adapt?: (text: string) => string;
}

/** One section of a guide. A step applies its diffs, runs its commands, and looks for the text that it shows. */
export class Runbook {
  source: string;
  private readonly backend: Backend;
  private readonly page: string;
  private steps: string[] = [];

  private constructor(
    private readonly shell: Shell,
    private readonly reader: Reader,
  ) {
    this.backend = reader.backend ?? "pcd";
    this.page = read(`docs/guides/${reader.page ?? "runbooks"}.md`);
    const [sample] = blocksFor(this.backend, this.page).filter(({ language }) => language === "ts");
    this.source = programOf(sample ?? { language: "ts", lines: ['new Cluster("shop", inputs);'] }, this.backend);
  }

  /** Deploys the page's program, or one cluster if it has none, and fails unless `follow` takes every step. */
  static async follow(title: string, shell: Shell, follow: (runbook: Runbook) => Promise<void>, reader: Reader = {}) {
    const runbook = new Runbook(shell, reader);
    runbook.turnTo(title);
    await runbook.run("pulumi up");
    await follow(runbook);
    expect(runbook.steps).toEqual([]);
  }

  /** Goes on in another section, with the program as it is. */
  turnTo(title: string): void {
    const section = sectionsIn(this.page).find((text) => text.startsWith(`${title}\n`))!;
    this.steps = section.split(/^\d+\. /m).slice(1);
  }

  async run(command: string, { fails = false } = {}): Promise<string> {
    const { adapt = (text: string) => text } = this.reader;
    const { ok, output } = await this.shell(adapt(command), adapt(this.source));
    if (ok === fails) throw new Error(`\`${command}\` ${ok ? "succeeded" : "failed"}:\n${output}`);
    return output;
  }

  /** `swap` replaces an example value, such as a date. */
  async step({ swap = ["", ""], ...options }: { fails?: boolean; swap?: [string, string] } = {}) {
    let output = "";
    for (const { language, lines } of blocksFor(this.backend, this.steps.shift()!.replace(...swap))) {
      if (language === "ts") this.source = programOf({ language, lines }, this.backend);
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
