import type { Observation, Outputs } from "../../core/backend";
import { copy, declaredPart, type Fields, keysOf, overlay, own, type Path, same } from "../../core/values";
import { endpointOf, type ClusterRef } from "../id";
import { type ClusterSpec, type DeploymentUnit, FLAG_LISTS, type Pool, isTypedVariable } from "../spec";
import { declaredIn, holdersOf, ownsOf, vanishedPools, variablesOf } from "./marks";
import { declaredPool, effectivePool, poolCounts, readPool } from "./pool";
import { isSettled } from "./readiness";
import { infrastructureOf, type Live, poolsOf, variableOf, versionOf, type WireCluster } from "./wire";

export function refOf(cluster: WireCluster): ClusterRef {
  const { name, namespace = "", uid } = cluster.metadata;
  const { host, port = 443 } = cluster.spec.controlPlaneEndpoint ?? {};
  const server = host ? `${host.includes(":") ? `[${host}]` : host}:${port}` : undefined;
  return { name, namespace, uid, server, unit: variableOf(cluster, "deploymentUnit") as DeploymentUnit | undefined };
}

export function outputsOf(live: Live, pools: string[]): Outputs {
  const { status } = live.cluster;
  const ref = refOf(live.cluster);
  const counts = poolCounts(live);
  return copy({
    name: ref.name,
    namespace: ref.namespace,
    uid: ref.uid,
    endpoint: endpointOf(ref),
    phase: status?.phase ?? "Pending",
    liveVersion: versionOf(live.cluster),
    failureDomains: keysOf(status?.failureDomains),
    // Messages stay out: they may quote a secret variable, and these outputs are not encrypted.
    conditions: (status?.conditions ?? []).map(({ type, status, reason }) => ({ type, status, reason })),
    poolStatus: Object.fromEntries(pools.filter((name) => counts.has(name)).map((name) => [name, counts.get(name)!])),
  });
}

/** Says a pool's machines the way a program does: as what it overrides of the cluster's defaults. */
function asOverrides(pool: Pool, declared: Pool, cluster: ClusterSpec): Pool {
  const overridden = keysOf(pool.workerNode, cluster.workerNode)
    .filter(
      (key) =>
        own(declared.workerNode, key) !== undefined || !same(own(pool.workerNode, key), own(cluster.workerNode, key)),
    )
    .map((key) => [key, own(pool.workerNode, key) ?? null]);
  const inherits = declared.rootVolume === undefined && same(pool.rootVolume, cluster.rootVolume);
  return {
    ...pool,
    workerNode: overridden.length > 0 ? (Object.fromEntries(overridden) as Fields) : undefined,
    rootVolume: inherits ? undefined : (pool.rootVolume ?? (null as never)),
  };
}

/** Where `spec` has a label, annotation, variable or flag that `declared` lacks. */
function unrecordedIn(spec: ClusterSpec, declared: ClusterSpec): Path[] {
  const named = declaredIn(declared);
  const pathOf = (kind: string, item: string): Path => {
    const list = FLAG_LISTS.find((known) => known === kind);
    if (list) return [list, spec[list]!.indexOf(item)];
    return kind === "variables" && isTypedVariable(item) ? [item] : [kind, item];
  };
  const { pools: _pools, ...kinds } = declaredIn(spec);
  return Object.entries(kinds).flatMap(([kind, items]) =>
    items.filter((item) => !named[kind]?.includes(item)).map((item) => pathOf(kind, item)),
  );
}

/** The live value of all that is ours: what was declared, and what the cluster's marks say that we added. */
export function observeCluster(
  live: Live,
  declared: ClusterSpec,
  adopting = false,
  halfWritten = false,
): Observation<ClusterSpec> {
  const { cluster } = live;
  const [named, marked] = [declaredIn(declared), adopting ? {} : ownsOf(cluster)];
  const ours = (kind: string): string[] => [...new Set([...(named[kind] ?? []), ...(marked[kind] ?? [])])];
  const present = (entries: [string, unknown][], shape: unknown): Fields | undefined => {
    const found = entries.filter(([, value]) => value !== undefined);
    return found.length > 0 || shape !== undefined ? Object.fromEntries(found) : undefined;
  };
  const metadata = (map: "labels" | "annotations"): Fields | undefined =>
    present(
      ours(map).map((key) => [key, own(cluster.metadata[map], key)]),
      declared[map],
    );
  const flags = (list: (typeof FLAG_LISTS)[number]): string[] | undefined => {
    const inOrder = [...new Set([...(Array.isArray(declared[list]) ? declared[list] : []), ...ours(list)])];
    const found = inOrder.filter((flag) => (variableOf(cluster, list) as string[] | undefined)?.includes(flag));
    return found.length > 0 || declared[list] ? found : undefined;
  };
  const declaredVariables = variablesOf(declared);
  const variables = ours("variables").map((name): [string, unknown] => {
    const value = variableOf(cluster, name);
    return [name, declaredPart(value, own(declaredVariables, name) ?? value)];
  });
  const type = infrastructureOf(cluster);

  const spec = {
    ...declared,
    version: adopting ? versionOf(cluster) : declared.version,
    infrastructure: type === "byoh" || declared.infrastructure ? { type } : undefined,
    deploymentUnit:
      declaredPart(variableOf(cluster, "deploymentUnit"), declared.deploymentUnit) ?? declared.deploymentUnit,
    network: declaredPart(variableOf(cluster, "network"), declared.network),
    labels: metadata("labels"),
    annotations: metadata("annotations"),
    ...Object.fromEntries(FLAG_LISTS.map((list) => [list, flags(list)])),
    ...Object.fromEntries(variables.filter(([name]) => isTypedVariable(name))),
    variables: present(
      variables.filter(([name]) => !isTypedVariable(name)),
      declared.variables,
    ),
  } as ClusterSpec;

  const holderOf = holdersOf(cluster);
  const isOurs = (name: string): boolean =>
    adopting
      ? own(declared.pools, name) !== undefined && holderOf(name).by !== "node pool"
      : holderOf(name).by === "cluster";
  const pools = poolsOf(cluster)
    .filter(({ name }) => isOurs(name))
    .map((wire): [string, Pool] => {
      const [full, pool] = [readPool(cluster, wire), own(declared.pools, wire.name)];
      if (!pool) return [wire.name, asOverrides({ ...full, network: undefined }, {}, spec)];
      // After a failed update a pool that declares its own root volume may still have the fields of the default.
      const effective = effectivePool(declared, pool);
      if (halfWritten) effective.rootVolume = overlay(declared.rootVolume, effective.rootVolume);
      return [wire.name, asOverrides(declaredPool(full, effective), pool, spec)];
    });
  spec.pools = present(pools, declared.pools) as ClusterSpec["pools"];
  const names = pools.map(([name]) => name);
  return {
    spec: copy(spec),
    outputs: outputsOf(live, names),
    settled: isSettled(live, names) && vanishedPools(cluster).length === 0,
    unrecorded: unrecordedIn(spec, declared),
  };
}
