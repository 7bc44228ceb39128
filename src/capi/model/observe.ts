import type { Outputs } from "../../core/backend";
import { poolPath } from "../../core/plan/pool-names";
import { copy, declaredPart, type Fields, isFields, keysOf, mapValues, own, type Path } from "../../core/values";
import type { ClusterInfo } from "../spec";
import { type Cluster, declaredPools, type Live, type Pool, poolNames, type Topology } from "./cluster";
import { poolCounts } from "./counts";
import { liveFlags, sameFlags } from "./flags";
import { declaredIn, type Owns, ownsOf, ownsPause, poolOwners } from "./ownership";
import { declaredPool, machineOf } from "./pool";
import { CONTROL_PLANE, withRecorded } from "./pool-ownership";
import type { FlavorRules } from "./rules";

export function outputsOf(live: Live, pools: string[]): Outputs {
  const { metadata, server, status, topology } = live.cluster;
  const counts = poolCounts(live);
  return copy({
    name: metadata.name,
    namespace: metadata.namespace ?? "",
    uid: metadata.uid,
    endpoint: server && `https://${server}`,
    phase: status.phase,
    liveVersion: topology.version,
    failureDomains: status.failureDomains,
    // Messages stay out: they may quote a secret variable, and these outputs are not encrypted.
    conditions: status.conditions.map(({ type, status, reason }) => ({ type, status, reason })),
    poolStatus: Object.fromEntries(pools.filter((name) => counts.has(name)).map((name) => [name, counts.get(name)!])),
  });
}

/** What a lookup returns. */
export const infoOf = (live: Live, id: string): ClusterInfo =>
  ({
    ...outputsOf(live, poolNames(live.cluster)),
    id,
    labels: live.cluster.metadata.labels ?? {},
  }) as unknown as ClusterInfo;

/** The entries that exist, or nothing if there are none and the program has no such map either. */
export function present<T = Fields>(entries: [string, unknown][], declared: unknown): T | undefined {
  const found = entries.filter(([, value]) => value !== undefined);
  return found.length > 0 || declared !== undefined ? (Object.fromEntries(found) as T) : undefined;
}

function observeControlPlane(
  cluster: Cluster,
  declared: Pool | undefined,
  owns: Owns,
  rules: FlavorRules,
): Pool | undefined {
  const live = { ...cluster.topology.controlPlane, name: CONTROL_PLANE };
  const ours = withRecorded(isFields(declared) ? declared : {}, owns, live);
  if (!declared && keysOf(ours).length === 0) return undefined;
  // Unlike a pool, it may leave its size to others.
  return copy({ ...declaredPool(cluster, live, ours, rules), replicas: declaredPart(live.replicas, ours.replicas) });
}

/** The live value of all that is ours: what was declared, and what our annotation says that we added. */
export function observeTopology(
  { cluster }: Live,
  declared: Topology,
  adopting: boolean,
  rules: FlavorRules,
): Topology {
  const { topology } = cluster;
  const [named, recorded] = [declaredIn(declared), adopting ? {} : ownsOf(cluster)];
  const ours = (kind: string): string[] => [...new Set([...(named[kind] ?? []), ...(recorded[kind] ?? [])])];
  const metadata = (map: "labels" | "annotations"): Topology["labels"] =>
    present(
      ours(map).map((key) => [key, own(cluster.metadata[map], key)]),
      declared[map],
    );
  const flags = (given: string[] | undefined, list: string): string[] | undefined => {
    const live = liveFlags(cluster, list).filter((flag) => ours(list).includes(flag));
    const asDeclared = [...new Set([...(Array.isArray(given) ? given : []), ...live])].filter((flag) =>
      live.includes(flag),
    );
    if (live.length === 0 && !given) return undefined;
    return sameFlags(asDeclared, live) ? asDeclared : live;
  };
  const variable = (name: string): [string, unknown] => {
    const value = own(topology.variables, name);
    return [name, declaredPart(value, own(declared.variables, name) ?? value)];
  };

  const [ownerOf, given] = [poolOwners(cluster), declaredPools(declared)];
  const isOurs = (name: string): boolean =>
    adopting ? own(given, name) !== undefined && ownerOf(name).by !== "node pool" : ownerOf(name).by === "cluster";
  const pools = topology.pools
    .filter(({ name }) => isOurs(name))
    .map((pool): [string, Pool] => {
      const { name, onDelete: _onDelete, failureDomains: _domains, ...stored } = pool;
      const inputs = own(given, name);
      return [
        name,
        inputs
          ? declaredPool(cluster, pool, withRecorded(inputs, recorded, pool), rules)
          : { ...stored, variables: machineOf(cluster, pool, rules) },
      ];
    });
  const poolsIn = (map: "pools" | "machinePools"): Topology["pools"] =>
    present(
      pools.filter(([name]) => poolPath(name)[0] === map).map(([name, pool]) => [poolPath(name)[1], pool]),
      declared[map],
    );

  return {
    name: declared.name,
    version: adopting || rules.upgrades === "patch" ? topology.version : declared.version,
    class: declared.class && topology.class,
    classNamespace: declared.classNamespace && (topology.classNamespace ?? cluster.metadata.namespace),
    controlPlane: observeControlPlane(cluster, declared.controlPlane, recorded, rules),
    clusterNetwork: declaredPart(topology.clusterNetwork, declared.clusterNetwork),
    paused: declared.paused !== undefined || (!adopting && ownsPause(cluster)) ? !!cluster.pausedBy : undefined,
    labels: metadata("labels"),
    annotations: metadata("annotations"),
    variables: present(ours("variables").map(variable), {})!,
    fixedVariables: declaredPart(topology.variables, declared.fixedVariables),
    flags: declared.flags && mapValues(declared.flags, flags),
    pools: poolsIn("pools"),
    machinePools: poolsIn("machinePools"),
  };
}

/** The inputs that `observed` has and `declared` lacks. */
export function unrecordedIn(observed: Topology, declared: Topology, rules: FlavorRules): Path[] {
  // Under `paused: false`, a pause is drift.
  const named = declaredIn({ ...declared, paused: declared.paused !== undefined });
  const pathOf = (kind: string, item: string): Path => {
    if (keysOf(observed.flags).includes(kind)) return [kind, observed.flags![kind]!.indexOf(item)];
    if (kind === "pools") return poolPath(item);
    if (kind === "spec") return [item];
    return kind === "variables" ? rules.variablePath(item) : [kind, item];
  };
  return Object.entries(declaredIn(observed)).flatMap(([kind, items]) =>
    items.filter((item) => !named[kind]?.includes(item)).map((item) => pathOf(kind, item)),
  );
}
