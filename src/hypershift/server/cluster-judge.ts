import type { Operation } from "../../core/backend";
import type { Readiness } from "../../core/wait";
import type { Collection } from "../../kube/collection";
import { type Condition, conditionOf } from "../../kube/object";
import type { ClusterSpec } from "../cluster-spec";
import { rollable, rollsPools } from "../model/cluster-plan";
import type { FieldChange } from "../model/plan";
import { judgeCluster } from "../model/readiness";
import type { Live, WireCluster, WirePool } from "../model/wire";
import type { Judge } from "./await-ready";

const configRoll = (pool: WirePool): Condition | undefined =>
  conditionOf(pool.status?.conditions ?? [], "UpdatingConfig");

const listed = (pools: WirePool[]): string => pools.map(({ metadata }) => `"${metadata.name}"`).join(", ");

/**
 * Judges a cluster along with its pools. A change to the cluster that rolls them moves no pool's generation, so
 * each pool's roll must be seen to begin before its end counts.
 */
export async function clusterJudge(
  collection: Collection<WirePool>,
  { metadata: { name } }: WireCluster,
  changes: FieldChange[],
  { spec, action, resuming }: Operation<ClusterSpec, Live<WireCluster>>,
): Promise<Judge<WireCluster>> {
  if (action === "create" && !resuming) return { readiness: (object) => judgeCluster({ object }, spec) };
  const { clock, timing } = collection.http.session;
  const informer = await collection.informer();
  const pools = (): WirePool[] | undefined => (informer.broken ? undefined : informer.store.group(name));
  const rolls = changes.filter(rollsPools);
  const expected = rolls.some(({ edits }) => edits.length > 0) ? rollable(pools() ?? []) : [];
  /** By uid: when the condition last moved before the write. */
  const notBegun = new Map(expected.map((pool) => [pool.metadata.uid, configRoll(pool)?.lastTransitionTime]));
  let quietSince: number | undefined;

  function judgeRolls(): Readiness {
    const watched = rollable(pools() ?? []);
    const rolling = watched.filter((pool) => configRoll(pool)?.status === "True");
    for (const pool of watched) {
      const { uid } = pool.metadata;
      if (rolling.includes(pool) || configRoll(pool)?.lastTransitionTime !== notBegun.get(uid)) notBegun.delete(uid);
    }
    if (informer.broken)
      return { state: "ready", unchecked: "its NodePools cannot be listed, so no roll was waited for." };
    if (informer.error !== undefined) return { state: "waiting", awaited: "its NodePools cannot be listed" };
    if (rolling.length > 0) return { state: "waiting", awaited: `the roll of ${listed(rolling)} is not complete` };
    const quiet = watched.filter(({ metadata }) => notBegun.has(metadata.uid));
    if (quiet.length === 0) return { state: "ready" };
    const recheckIn = (quietSince ??= clock.now()) + timing.rollToShow - clock.now();
    if (recheckIn > 0) return { state: "waiting", awaited: `the roll of ${listed(quiet)} has not begun`, recheckIn };
    return { state: "ready", unchecked: `no roll of ${listed(quiet)} was seen to begin.` };
  }

  const mayRoll = rolls.length > 0 || changes.some(({ effect }) => effect === "rolls");
  const awaitsRolls = spec.waitFor !== "provisioned" && (mayRoll || resuming);
  return {
    subscribe: (wake) => informer.store.listen(name, wake),
    readiness(object) {
      const rolled: Readiness = awaitsRolls ? judgeRolls() : { state: "ready" };
      const own = judgeCluster({ object, pools: pools() }, spec);
      if (own.state !== "ready") return own;
      const paused = conditionOf(object.status?.conditions ?? [], "ReconciliationActive")?.status === "False";
      return paused
        ? own
        : rolled.state === "ready"
          ? { state: "ready", unchecked: own.unchecked ?? rolled.unchecked }
          : rolled;
    },
  };
}
