import { waitUntil } from "../rig/processes";

/** A time that has come, and that is later than any that Kubernetes has stored so far: it keeps whole seconds. */
export async function nextSecond(): Promise<string> {
  const next = (Math.floor(Date.now() / 1000) + 1) * 1000;
  await waitUntil("the next second has begun", async () => Date.now() > next);
  return new Date(next).toISOString().replace(".000", "");
}
