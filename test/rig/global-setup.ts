import { type ChildProcess, fork } from "node:child_process";
import { join } from "node:path";
import { rigVariable } from "./address";

/** Jest shares only globals between set-up and teardown. */
export const started = globalThis as { rigProcess?: ChildProcess };

export default async function startRig(): Promise<void> {
  if (process.env[rigVariable]) return;
  const rig = fork(join(__dirname, "main.ts"), { execArgv: ["--import", "tsx"], cwd: __dirname });
  started.rigProcess = rig;
  process.env[rigVariable] = await new Promise<string>((resolve, reject) => {
    rig.once("message", resolve);
    rig.once("exit", () => reject(new Error("the conformance rig did not start: see its output above")));
  });
}
