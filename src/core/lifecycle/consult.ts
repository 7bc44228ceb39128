import type { AnyLive, Remote } from "../backend";
import { messageOf, Refusal } from "../errors";
import type { Change } from "../plan/change";
import { type Fields, hasUnknown } from "../values";
import type { ProviderCall } from "./call";
import { checkWorkloads } from "./workloads";

// What is asked of the server before any write.

const UNKNOWN_INPUTS = "some inputs are not known yet";

/** Only a refusal stops a preview. Without an answer it goes on, and shows the plan from state. */
export async function consult<T>(call: ProviderCall, ask: (remote: Remote) => Promise<T>): Promise<T | undefined> {
  if (hasUnknown([call.spec.connection, ...call.backend.address(call.spec)])) {
    await call.warn(UNKNOWN_INPUTS, "unchecked");
    return undefined;
  }
  try {
    return await ask(await call.connect());
  } catch (error) {
    if (error instanceof Refusal) throw error;
    await call.warn(messageOf(error), "unchecked");
    return undefined;
  }
}

export async function dryRun(
  call: ProviderCall,
  remote: Remote,
  live: AnyLive | undefined,
  changes: Change[],
  claim = "preview",
): Promise<void> {
  if (!remote.dryRun) return;
  if (hasUnknown(call.spec)) return call.warn(UNKNOWN_INPUTS, "unchecked");
  for (const warning of await remote.dryRun(live, changes, call.spec, call.ownerWith(claim))) await call.warn(warning);
}

interface PreflightOptions {
  preview: boolean;
  replacing?: AnyLive;
}

async function askCloud(
  call: ProviderCall,
  remote: Remote,
  live: AnyLive | undefined,
  changes: Change[],
  options: PreflightOptions,
): Promise<void> {
  if (!remote.preflight) return;
  const { context, spec, urn, run } = call;
  try {
    const found = await remote.preflight(live, changes, {
      ...context,
      ...options,
      spec,
      key: urn,
      finished: run.slots.finished(urn),
      warn: (message, kind) => call.warn(message, kind),
    });
    const mask = (_key: string, value: unknown): unknown => (typeof value === "string" ? call.safe(value) : value);
    if (found) await call.record({ preflight: JSON.parse(JSON.stringify(found), mask) as Fields });
  } catch (error) {
    if (error instanceof Refusal) throw error;
    await call.warn(`the cloud could not be asked whether this can finish: ${messageOf(error)}`);
  }
}

/** Asks the cloud and the workload cluster at once. Both have their say, even if one of them stops the change. */
export async function preflight(
  call: ProviderCall,
  remote: Remote,
  live: AnyLive | undefined,
  changes: Change[],
  options: PreflightOptions,
): Promise<void> {
  if (live && changes.length === 0) return;
  const answers = await Promise.allSettled([
    askCloud(call, remote, live, changes, options),
    live && checkWorkloads(call, remote, live, changes, options),
  ]);
  const errors = answers.flatMap((answer): unknown => (answer.status === "rejected" ? answer.reason : []));
  if (errors.length === 1) throw errors[0];
  if (errors.length > 1) throw new Refusal([...new Set(errors.map((error) => call.messageOf(error)))].join("\n"));
}
