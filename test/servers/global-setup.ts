import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launcherSocket, runFolder } from "./client";

/** Jest shares only globals between set-up and teardown. */
export const shared = globalThis as { stopServers?: () => Promise<void> };

/** Starts no server yet: it listens for test files that ask for one by name, and answers with its address. */
export default async function startLauncher(): Promise<void> {
  process.env.PCDK_TEST_RUN = mkdtempSync(join(tmpdir(), "pcdk-run-"));
  const children: ChildProcess[] = [];
  const answers = new Map<string, Promise<unknown>>();

  function launch(name: string): Promise<unknown> {
    const child = fork(join(__dirname, "main.ts"), [name], { execArgv: ["--import", "tsx"], cwd: __dirname });
    children.push(child);
    return new Promise((resolve) => {
      child.once("message", resolve);
      child.once("exit", () => resolve({ error: `the server "${name}" did not start: see its output above` }));
    });
  }

  const launcher = createServer({ allowHalfOpen: true }, (socket) => {
    let name = "";
    socket.on("error", () => socket.destroy());
    socket.on("data", (text) => (name += text));
    socket.on("end", async () => {
      if (!answers.has(name)) answers.set(name, launch(name));
      socket.end(JSON.stringify(await answers.get(name)));
    });
  });
  await once(launcher.listen(launcherSocket()), "listening");

  shared.stopServers = async () => {
    launcher.close();
    await Promise.all(children.map((child) => child.kill() && once(child, "exit")));
    rmSync(runFolder(), { recursive: true, force: true });
  };
}
