import type { PlanContext } from "../../core/backend";
import { NOT_KNOWN } from "../../core/plan/worded";
import { TAKEN_OVER } from "../../core/plan/worded-line";
import { hasUnknown, isUnknown, keysOf, own, same, sum } from "../../core/values";
import type { ClusterSpec, Pool } from "../spec";
import type { PcdChange } from "./edits";
import { describeHolder, type PoolOwner, holdersOf } from "./marks";
import { declaredPool, effectivePool, poolCounts, readPool } from "./pool";
import { poolAddition, poolChanges, rolling } from "./pool-plan";
import { type Live, poolsOf, valueIn } from "./wire";

/** The pools that NodePools of this program attach to the cluster. */
const attachedPools = ({ hints }: PlanContext<Live>): unknown[] =>
  Array.isArray(hints.nodePools) ? hints.nodePools : [];

/** All the cluster's machines, or `undefined` if the server hides any pool's. */
export function totalMachines({ live, outputs }: PlanContext<Live>): number | undefined {
  const sizes = (live ? [...poolCounts(live).values()] : Object.values(outputs.poolStatus)).map(
    ({ desired }) => desired,
  );
  return sizes.includes(undefined) ? undefined : sum(sizes as number[]);
}

/** A pool that is new to the program exists already. Taking it over never changes a machine. */
function poolTakeover(pool: string, to: Pool, live: Pool, holder: PoolOwner, facts: PlanContext<Live>): PcdChange {
  const { project, stack } = facts.requester;
  const leftBehind =
    holder.by === "node pool" &&
    holder.owner.attached &&
    same([holder.owner.project, holder.owner.stack], [project, stack]) &&
    !attachedPools(facts).includes(pool);
  if (holder.by !== "cluster" && !leftBehind && !to.adopt) {
    const what = `exists already, owned by ${describeHolder(holder)}. Choose another name, or give the pool \`adopt: true\`.`;
    return { effect: "refused", pool, what };
  }
  const differing = poolChanges(pool, declaredPool(live, to), to, undefined).filter(
    ({ what }) => !what.includes(NOT_KNOWN),
  );
  if (differing.length > 0) {
    const advice =
      holder.by === "cluster" ? "Run `pulumi refresh`." : "Make the program match, and change it afterwards.";
    return {
      effect: "refused",
      pool,
      what: `exists already, but differs: ${differing.map(({ what }) => what).join(", ")}. ${advice}`,
    };
  }
  const what = holder.by === "cluster" ? "added already" : TAKEN_OVER;
  return { effect: "in place", pool, what, edit: { op: "take pool", pool, claim: holder.owner?.claim } };
}

/** Other writers' pools that inherit a default roll with it, and the preview must say so. */
function inheritedRolls(olds: ClusterSpec, news: ClusterSpec, live: Live): PcdChange[] {
  const changed = (["workerNode", "rootVolume"] as const).filter((name) => !same(olds[name], news[name]));
  if (changed.length === 0) return [];
  const [holderOf, counts] = [holdersOf(live.cluster), poolCounts(live)];
  return poolsOf(live.cluster).flatMap((wire) => {
    const inherited = changed.filter((name) => valueIn(wire.variables?.overrides, name) === undefined);
    if (inherited.length === 0 || holderOf(wire.name).by === "cluster") return [];
    const effect = rolling(counts.get(wire.name)?.desired, wire.strategy?.rollingUpdate);
    const uncertain = inherited.some((name) => hasUnknown(news[name]));
    return [{ ...effect, uncertain, pool: wire.name, what: `is not ours, but inherits ${inherited.join(" and ")}` }];
  });
}

export function planPools(olds: ClusterSpec, news: ClusterSpec, facts: PlanContext<Live>): PcdChange[] {
  if (isUnknown(news.pools)) {
    const machines = totalMachines(facts);
    return [
      {
        effect: machines === 0 ? "scales" : "deletes",
        what: `pools ${NOT_KNOWN}`,
        machines: machines || undefined,
        uncertain: true,
      },
    ];
  }
  const { live, outputs } = facts;
  const livePools = new Map(live && poolsOf(live.cluster).map((wire) => [wire.name, wire]));
  const holderOf = live && holdersOf(live.cluster);

  const changes = keysOf(olds.pools, news.pools).flatMap((pool): PcdChange[] => {
    const [before, after, wire] = [own(olds.pools, pool), own(news.pools, pool), livePools.get(pool)];
    const holder = wire && holderOf?.(pool);
    const current = live && wire && readPool(live.cluster, wire);
    const machines = own(outputs.poolStatus, pool)?.desired ?? before?.replicas;
    if (!before) {
      if (isUnknown(after)) return [poolAddition(pool, after!)];
      const to = effectivePool(news, after!);
      return [current && holder ? poolTakeover(pool, to, current, holder, facts) : poolAddition(pool, to)];
    }
    if (isUnknown(after)) return [{ effect: "deletes", pool, what: NOT_KNOWN, machines, uncertain: true }];
    if (!after) {
      if (attachedPools(facts).includes(pool)) return [{ effect: "in place", pool, what: "handed over to a NodePool" }];
      if (holder && holder.by !== "cluster")
        return [{ effect: "in place", pool, what: `left to ${describeHolder(holder)}` }];
      return [
        {
          effect: "deletes",
          pool,
          what: "removed",
          machines: live && !wire ? 0 : machines,
          edit: { op: "remove pool", pool },
        },
      ];
    }
    // The server copies the cluster's network to a pool without its own, and that one never changes in place.
    const network = (side: Pool): Pool["network"] =>
      side.network ?? (before.network || after.network ? olds.network : undefined);
    const from = { ...effectivePool(olds, before), network: network(before) };
    const edits = poolChanges(
      pool,
      from,
      { ...effectivePool(news, after), network: network(after) },
      machines,
      current,
    );
    if (edits.length === 0 || !live || holder?.by === "cluster") return edits;
    const fate = holder ? `now belongs to ${describeHolder(holder)}` : "was deleted outside Pulumi";
    return [{ effect: "refused", pool, what: `${fate}. Run \`pulumi refresh\`.` }];
  });
  return [...changes, ...(live ? inheritedRolls(olds, news, live) : [])];
}
