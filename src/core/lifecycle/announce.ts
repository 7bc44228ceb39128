import type { AnyLive } from "../backend";
import type { Hints } from "../hints";
import type { Change } from "../plan/change";
import { counted } from "../plan/render";
import { permitOrThrow } from "../safety/authorize";
import { keysOf, own, sum } from "../values";
import type { ProviderCall } from "./call";
import { lineOf } from "./compared";
import { Permits } from "./permits";
import { autoscaledIn } from "./pools";
import type { LaterPool } from "./run";
import type { StoredState } from "./state";
import { notePoolPlan } from "./workloads";

export function laterPools(olds: Hints, news: Hints): LaterPool[] {
  const namesIn = ({ nodePools, poolSizes }: Hints): string[] => [
    ...new Set([...(Array.isArray(nodePools) ? nodePools : []), ...keysOf(poolSizes)]),
  ];
  const earlier = namesIn(olds);
  return namesIn(news).map((pool) => {
    const [before, size] = [own(olds.poolSizes, pool), own(news.poolSizes, pool) ?? 1];
    return { pool, size, change: !earlier.includes(pool) ? "new" : size > (before ?? Infinity) ? "larger" : undefined };
  });
}

/** An autoscaled pool starts at its minimum, however many machines the one before it had. */
function capacityWarnings({ backend, spec }: ProviderCall, changes: Change[], live: AnyLive | undefined): string[] {
  const machines = (...effects: Change["effect"][]): number =>
    sum(
      changes.map(
        ({ pool, effect, machines }) => (pool !== undefined && effects.includes(effect) && machines?.count) || 0,
      ),
    );
  const [added, lost] = [machines("scales"), machines("deletes", "replaces")];
  const autoscaled = autoscaledIn(backend.sizes(spec, live));
  const fresh = changes.find(({ action, pool = "" }) => action === "create" && own(autoscaled, pool));
  if (!fresh || added >= lost) return [];
  return [
    `capacity falls: ${counted(lost, "machine")} would go once ${added} ${added === 1 ? "is" : "are"} ready, as pool ` +
      `"${fresh.pool}" starts at its autoscaler's minimum. Raise that minimum for this update.`,
  ];
}

/** In a preview, a `NodePool` that grows has seen its cluster's plan, which is carried out before its own. */
function refuseAfterShrink(call: ProviderCall, changes: Change[]): void {
  const ofCluster = call.run.planOf(call.spec.cluster) ?? [];
  const growth = changes.find(
    ({ action, effect, unchecked }) => action !== "resume" && effect === "scales" && !unchecked.length,
  );
  if (!growth) return;
  const lines = ofCluster
    .filter(({ action }) => action !== "resume")
    .map((change) => lineOf(call, { ...change, fields: [] }));
  const successor = { subject: `pool "${call.name}"`, sameCluster: true, written: growth.machines?.count ?? 1 };
  permitOrThrow(
    { action: "update", noun: "cluster", lines },
    {
      announced: lines,
      autoscaled: {},
      program: { state: "carried out" },
      successors: [{ ...successor, comesLater: true }],
      stillServes: true,
      ownership: {},
    },
  );
}

export interface Plan {
  changes: Change[];
  state?: StoredState;
  live?: AnyLive;
  laterPools?: LaterPool[];
  preview: boolean;
}

/** Says what a resource will do, unless no permit would be given for it. Its operation then does no more than this. */
export async function announce(call: ProviderCall, { changes, state, live, laterPools, preview }: Plan): Promise<void> {
  const { run, urn } = call;
  run.announcements.set(urn, { lines: changes.map((change) => lineOf(call, change)), laterPools });
  notePoolPlan(call, changes);
  new Permits(call, { changes, state, live }).forecast();
  if (preview && call.noun === "pool") refuseAfterShrink(call, changes);
  await call.announce(changes);
  const replaced = run.replacements.of(urn)?.line;
  const all = replaced && !changes.includes(replaced) ? [replaced, ...changes] : changes;
  for (const warning of capacityWarnings(call, all, live)) await call.warn(warning);
}
