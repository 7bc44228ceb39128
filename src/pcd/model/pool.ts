import type { PoolStatus } from "../../core/common";
import {
  threeWayMerge,
  copy,
  declaredPart,
  entriesOf,
  type Fields,
  isUnknown,
  mapValues,
  same,
  sum,
  UNKNOWN,
} from "../../core/values";
import { type ClusterMachines, MACHINE_VARIABLES, type Pool } from "../spec";
import {
  AUTOSCALER_ANNOTATIONS,
  deploymentsOf,
  type Live,
  poolsOf,
  valueIn,
  variableOf,
  type WireCluster,
  type WirePool,
  withVariable,
} from "./wire";

/** A pool with the cluster's defaults filled in. In refreshed state, `null` means that the pool lacks a default. */
export function effectivePool(cluster: ClusterMachines, pool: Pool): Pool {
  const fields = Object.entries({
    ...(isUnknown(cluster.workerNode) ? { flavor: UNKNOWN, imageName: UNKNOWN } : cluster.workerNode),
    ...pool.workerNode,
  });
  const merged = Object.fromEntries(fields.filter(([, value]) => value !== null));
  const workerNode = isUnknown(pool.workerNode) ? pool.workerNode : fields.length > 0 ? merged : undefined;
  const rootVolume = pool.rootVolume === null ? undefined : (pool.rootVolume ?? cluster.rootVolume);
  return { ...pool, workerNode, rootVolume };
}

/** Everything that the server has for a pool, including what it inherits from the cluster. */
export function readPool(cluster: WireCluster, pool: WirePool): Pool {
  const annotations = entriesOf(pool.metadata?.annotations);
  const bound = (key: string): number | undefined => {
    const text = pool.metadata?.annotations?.[key];
    return text !== undefined && /^\d+$/.test(text) ? Number(text) : undefined;
  };
  const bounds = mapValues(AUTOSCALER_ANNOTATIONS, bound);
  const machines = MACHINE_VARIABLES.map((name) => [
    name,
    valueIn(pool.variables?.overrides, name) ?? variableOf(cluster, name),
  ]);
  return copy({
    replicas: pool.replicas,
    autoscale: bounds.min === undefined && bounds.max === undefined ? undefined : bounds,
    failureDomain: pool.failureDomain,
    rollingUpdate: pool.strategy?.rollingUpdate,
    annotations: Object.fromEntries(
      annotations.filter(([key]) => !Object.values(AUTOSCALER_ANNOTATIONS).includes(key)),
    ),
    ...Object.fromEntries(machines),
  }) as Pool;
}

/** The live pool, as far as `declared` speaks of it. How it is sized is always ours. */
export function declaredPool(live: Pool, declared: Pool): Pool {
  return copy({
    ...declaredPart(live, declared),
    replicas: live.replicas,
    autoscale: live.autoscale,
    adopt: declared.adopt,
  });
}

function setAnnotations(pool: WirePool, from: unknown, to: unknown): void {
  const current = pool.metadata?.annotations;
  const annotations = threeWayMerge(current ?? {}, from ?? {}, to ?? {}) as Record<string, string>;
  // An emptied map stays: removing it could take along what another writer has just put there.
  if (!same(annotations, current ?? {})) pool.metadata = { ...pool.metadata, annotations };
}

export function setOverride(pool: WirePool, name: string, value: unknown): void {
  if (same(valueIn(pool.variables?.overrides, name), value)) return;
  pool.variables = { ...pool.variables, overrides: withVariable(pool.variables?.overrides, name, value) };
}

const boundAnnotations = (autoscale: Fields | undefined): Fields =>
  copy({
    [AUTOSCALER_ANNOTATIONS.min]: autoscale?.min?.toString(),
    [AUTOSCALER_ANNOTATIONS.max]: autoscale?.max?.toString(),
  });

/** Makes in the live pool the edit that turned `from` into `to`. Fields that did not change are not touched. */
export function writePool(cluster: WireCluster, pool: WirePool, from: Pool, to: Pool): void {
  const live = readPool(cluster, pool);
  if (!same([from.replicas, from.autoscale], [to.replicas, to.autoscale])) {
    pool.replicas = to.replicas;
    setAnnotations(
      pool,
      boundAnnotations(live.autoscale && { ...live.autoscale }),
      boundAnnotations(to.autoscale && { ...to.autoscale }),
    );
  }
  if (from.failureDomain !== to.failureDomain) pool.failureDomain = to.failureDomain;
  setAnnotations(pool, from.annotations, to.annotations);
  const rollingUpdate = threeWayMerge(live.rollingUpdate, from.rollingUpdate, to.rollingUpdate) as Fields | undefined;
  if (!same(rollingUpdate, live.rollingUpdate)) {
    const { type: _type, rollingUpdate: _old, ...others } = pool.strategy ?? {};
    const needed = rollingUpdate !== undefined || Object.keys(others).length > 0;
    pool.strategy = needed ? { ...others, type: "RollingUpdate", rollingUpdate } : undefined;
  }
  for (const name of MACHINE_VARIABLES) {
    if (!same(from[name], to[name])) setOverride(pool, name, threeWayMerge(live[name], from[name], to[name]));
  }
}

/** The machine counts of all a cluster's pools, as far as the server shows them. */
export function poolCounts(live: Live): Map<string, PoolStatus> {
  const deployments = deploymentsOf(live);
  const pools = poolsOf(live.cluster);
  const { desiredReplicas, availableReplicas, upToDateReplicas } = live.cluster.status?.v1beta2?.workers ?? {};
  const unsized = pools.filter(({ replicas }) => replicas === undefined).length;
  const fixed = sum(pools.map(({ replicas }) => replicas ?? 0));
  const remainder = unsized === 1 && desiredReplicas !== undefined ? Math.max(0, desiredReplicas - fixed) : undefined;
  const countsOf = (pool: WirePool): PoolStatus => {
    const { spec, status } = deployments.get(pool.name) ?? {};
    if (spec)
      return {
        desired: pool.replicas ?? spec.replicas,
        ready: status?.availableReplicas ?? 0,
        upToDate: status?.updatedReplicas ?? 0,
      };
    // The cluster's sums tell of one pool only when it is alone, or when nothing is missing from any.
    const desired = pool.replicas ?? remainder;
    const complete = desiredReplicas === fixed + (remainder ?? 0) || unsized > 1;
    const share = (total: number | undefined): number | undefined =>
      pools.length === 1 ? total : total !== undefined && complete && total === desiredReplicas ? desired : undefined;
    return { desired, ready: share(availableReplicas), upToDate: share(upToDateReplicas) };
  };
  return new Map(pools.map((pool) => [pool.name, countsOf(pool)]));
}
