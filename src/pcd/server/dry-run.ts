import { counted } from "../../core/plan/worded";
import { Refusal } from "../../core/errors";
import { hasStatus } from "../../core/http/error";
import { sum } from "../../core/values";
import { NO_DRY_RUN } from "../../kube/collection";
import { applyEdits, editsOf, type PcdChange } from "../model/edits";
import { infrastructureOf, type WireCluster } from "../model/wire";
import type { Connection } from "./site";
import { patchCluster, type Writer } from "./writes";

/** A BYOH pool without a free host waits for ever. The count runs on across the clusters of one preview. */
async function hostShortage(site: Connection, changes: PcdChange[]): Promise<string[]> {
  const needed = sum(changes.map(({ effect, machines = 0 }) => (effect === "scales" ? machines : 0)));
  const free = needed > 0 ? await site.hosts.sharedGroup("free").catch(() => undefined) : undefined;
  if (!free) return [];
  const promised = site.http.shared(["promised hosts", site.namespace], () => ({ count: 0 }));
  const left = Math.max(0, free.length - promised.count);
  promised.count += needed;
  return needed > left
    ? [`it needs ${counted(needed, "free host")}, but has only ${left}. The other machines will wait for a host.`]
    : [];
}

/** Runs `dryRun` only if that option is proved to arrive, and returns the preview's warnings. */
export async function dryRun(
  site: Connection,
  byoh: boolean,
  changes: PcdChange[],
  dryRun: () => Promise<unknown>,
): Promise<string[]> {
  const warnings = byoh ? await hostShortage(site, changes) : [];
  try {
    if (!(await site.clusters.dryRunArrives())) return [...warnings, NO_DRY_RUN];
    await dryRun();
    return warnings;
  } catch (error) {
    if (error instanceof Refusal || hasStatus(error, 409) || warnings.length === 0) throw error;
    return [...warnings, "not checked against the server"];
  }
}

export function dryRunEdits(writer: Writer, cluster: WireCluster, changes: PcdChange[]): Promise<string[]> {
  const edits = editsOf(changes);
  if (edits.length === 0) return Promise.resolve([]);
  return dryRun(writer.site, infrastructureOf(cluster) === "byoh", changes, () =>
    patchCluster(writer, cluster, (draft) => applyEdits(draft, edits, writer.editor), true),
  );
}
