import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import type { Terminal } from "../command";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** As a shell reports it. */
const exitCodeOf = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

/** Until it is closed, signals go to the child and not to us, so that we live to clean up. */
export class Supervisor {
  private child?: ChildProcess;
  private early?: NodeJS.Signals;

  constructor(private readonly stderr: Terminal["stderr"]) {
    for (const signal of SIGNALS) process.on(signal, this.pass);
  }

  private readonly pass = (signal: NodeJS.Signals): void => {
    // A terminal sends its keys' signals to the child too, and Pulumi takes a second Ctrl-C as "stop at any cost".
    const fromKeyboard = (signal === "SIGINT" || signal === "SIGQUIT") && [0, 1, 2].some((stream) => isatty(stream));
    if (!this.child) this.early = signal;
    else if (!fromKeyboard) this.child.kill(signal);
  };

  run(program: string, args: string[], env: Terminal["env"]): Promise<number> {
    if (this.early) return Promise.resolve(exitCodeOf(this.early));
    return new Promise((resolve) => {
      this.child = spawn(program, args, { env, stdio: "inherit" })
        .on("exit", (code, signal) => resolve(code ?? exitCodeOf(signal!)))
        .on("error", ({ code, message }: NodeJS.ErrnoException) => {
          const missing = code === "ENOENT";
          this.stderr.write(`pcdk simulate: cannot run "${program}": ${missing ? "it was not found" : message}\n`);
          resolve(missing ? 127 : 126);
        });
    });
  }

  close(): void {
    for (const signal of SIGNALS) process.off(signal, this.pass);
  }
}
