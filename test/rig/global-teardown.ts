import { once } from "node:events";
import { rigVariable } from "./address";
import { started } from "./global-setup";

export default async function stopRig(): Promise<void> {
  const rig = started.rigProcess;
  if (!rig) return;
  // In watch mode, the next run starts its own.
  delete process.env[rigVariable];
  if (rig.kill()) await once(rig, "exit");
}
