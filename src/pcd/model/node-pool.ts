import type { Context, PlanContext, Identity, Observation } from "../../core/backend";
import { NOT_KNOWN } from "../../core/plan/worded";
import { copy, isUnknown, keysOf, own } from "../../core/values";
import { parseId } from "../id";
import type { NodePoolSpec, Pool } from "../spec";
import type { PcdChange } from "./edits";
import { holdersOf } from "./marks";
import { declaredPool, poolCounts, readPool } from "./pool";
import { poolChanges } from "./pool-plan";
import { isSettled } from "./readiness";
import { type Live, poolOf, variableOf, type WireCluster } from "./wire";

export interface LivePool extends Live {
  clusterId: string;
  name: string;
}

export const poolIn = ({
  name: _name,
  cluster: _cluster,
  connection: _connection,
  waitFor: _waitFor,
  timeouts: _timeouts,
  ...pool
}: NodePoolSpec): Pool => pool;

function livePool({ cluster, name }: LivePool): Pool | undefined {
  const wire = poolOf(cluster, name);
  return wire && readPool(cluster, wire);
}

/** What the program stops overriding goes back to the cluster's value. */
function withDroppedDefaults(cluster: WireCluster, from: Pool, to: Pool): Pool {
  const fallback = <Name extends "rootVolume" | "network">(name: Name): Pool[Name] =>
    to[name] ?? (from[name] && (variableOf(cluster, name) as Pool[Name]));
  const defaults = variableOf(cluster, "workerNode") as Pool["workerNode"];
  const restored = Object.fromEntries(keysOf(from.workerNode).map((key) => [key, own(defaults, key)]));
  const workerNode =
    from.workerNode && !isUnknown(to.workerNode) ? copy({ ...restored, ...to.workerNode }) : to.workerNode;
  return { ...to, workerNode, rootVolume: fallback("rootVolume"), network: fallback("network") };
}

export function planNodePool(
  olds: NodePoolSpec,
  news: NodePoolSpec,
  { live, outputs }: PlanContext<LivePool>,
): PcdChange[] {
  const machines = own(outputs.poolStatus, olds.name)?.desired ?? olds.replicas;
  const replacement = (property: "name" | "cluster", what: string): PcdChange => {
    const uncertain = isUnknown(news[property]);
    return {
      effect: "replaces",
      pool: olds.name,
      what: uncertain ? `${property} ${NOT_KNOWN}` : what,
      property,
      alongside: true,
      machines,
      uncertain,
    };
  };
  const [from, to] = [poolIn(olds), poolIn(news)];
  return [
    ...(olds.name === news.name ? [] : [replacement("name", `renamed ${news.name}`)]),
    ...(parseId(olds.cluster)?.uid === parseId(news.cluster)?.uid
      ? []
      : [replacement("cluster", "has another cluster")]),
    ...poolChanges(
      olds.name,
      from,
      live ? withDroppedDefaults(live.cluster, from, to) : to,
      machines,
      live && livePool(live),
    ),
  ];
}

export function identifyNodePool({ cluster, clusterId, name }: LivePool, { requester, hints }: Context): Identity {
  const { by, owner } = holdersOf(cluster)(name);
  // The Cluster of this same program has stopped declaring the pool, and left it standing for us.
  const handedOver =
    by === "cluster" &&
    hints.released === true &&
    owner?.project === requester.project &&
    owner.stack === requester.stack;
  return {
    id: `${clusterId}#${name}`,
    uid: `${cluster.metadata.uid}/${name}`,
    owner: handedOver
      ? { ...requester, claim: "", pending: true }
      : by === "cluster"
        ? owner && { ...owner, pending: false }
        : owner,
  };
}

export function observeNodePool(live: LivePool, declared: NodePoolSpec): Observation<NodePoolSpec> {
  const { name, cluster, connection, waitFor, timeouts } = declared;
  const pool = declaredPool(livePool(live) ?? {}, poolIn(declared));
  const outputs = {
    name,
    clusterName: live.cluster.metadata.name,
    poolStatus: { [name]: poolCounts(live).get(name) ?? {} },
  };
  return {
    spec: copy({ ...pool, name, cluster, connection, waitFor, timeouts }),
    outputs,
    settled: isSettled(live, [name]),
  };
}
