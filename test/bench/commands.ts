import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export interface Place {
  folder: string;
  env: NodeJS.ProcessEnv;
}

/** Runs commands, each in a process group of its own, so that its plugins end with it. */
export class Commands {
  private readonly groups = new Set<number>();
  closed = false;

  constructor(private readonly timeoutSeconds: number) {}

  /** The standard output of a command that must succeed. */
  async run({ folder, env }: Place, [command, ...args]: string[], onLine?: (line: string) => void): Promise<string> {
    if (this.closed) throw new Error("the benchmark has stopped");
    const child = spawn(command!, args, { cwd: folder, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    await once(child, "spawn");
    const group = child.pid!;
    this.groups.add(group);
    let [stdout, stderr] = ["", ""];
    createInterface({ input: child.stdout }).on("line", (line) => {
      onLine?.(line);
      stdout += `${line}\n`;
    });
    child.stderr.on("data", (text) => (stderr += text));
    try {
      const [code] = await once(child, "close", { signal: AbortSignal.timeout(1000 * this.timeoutSeconds) }).catch(
        () => [`no exit within ${this.timeoutSeconds} s`],
      );
      if (code === 0) return stdout;
      throw new Error(`${command} ${args.join(" ")} failed (${code}):\n${stdout.slice(-2000)}${stderr.slice(-2000)}`);
    } finally {
      this.kill(group);
    }
  }

  killAll(): void {
    this.groups.forEach((group) => this.kill(group));
  }

  close(): void {
    this.closed = true;
    this.killAll();
  }

  private kill(group: number): void {
    if (!this.groups.delete(group)) return;
    try {
      process.kill(-group, "SIGKILL");
    } catch {
      // All its processes have ended by themselves.
    }
  }
}
