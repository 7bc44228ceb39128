import type { AnyLive, Outputs } from "../backend";
import type { Change } from "../plan/change";
import { type ShownLabels, shownLabels } from "../plan/labels";
import { machinesIn } from "../plan/record";
import { copy, mapValues, own } from "../values";
import type { ProviderCall } from "./call";
import { poolsOf } from "./pools";

// What a review needs beside the plan, and Pulumi's own JSON does not show.

function labelsOf(call: ProviderCall): ShownLabels | undefined {
  const { labelsAt } = call.backend;
  const labels = labelsAt && shownLabels(copy(call.spec), labelsAt, call.secretPaths);
  return labels && mapValues(labels, (value) => (value !== null && call.safe(value) === value ? value : null));
}

/** Pulumi prints no step for a resource that does not change. */
export async function recordResource(call: ProviderCall, id: string): Promise<void> {
  if (!call.printsRecords) return;
  const { caller, spec } = call;
  const connection = spec.connection && call.safe(spec.connection);
  await call.record({ resource: { id, organization: caller.organization, connection, labels: labelsOf(call) } });
}

/** The sizes of the pools that change. `outputs` are those of `live`. */
export async function recordPoolSizes(
  call: ProviderCall,
  changes: Change[],
  live: AnyLive,
  outputs: Outputs,
): Promise<void> {
  const changing = changes.flatMap(({ pool }) => pool ?? []);
  if (!call.printsRecords || changing.length === 0) return;
  const all = poolsOf(call, live);
  function sizeOf(name: string): number | undefined {
    const ours = own(outputs.poolStatus, name);
    if (ours) return machinesIn(ours);
    const found = all?.find(({ pool }) => pool === name);
    return all && !found ? 0 : found?.desired;
  }
  await call.record({ poolSizes: Object.fromEntries(changing.map((pool) => [pool, sizeOf(pool) ?? null])) });
}
