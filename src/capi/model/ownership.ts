import { z } from "zod";
import type { Owner, SoakRecord } from "../../core/backend";
import { ownerSchema } from "../../core/owner";
import { entriesOf, keysOf } from "../../core/values";
import { OUR_DOMAIN } from "../../kube/fields";
import { ownerOf, readAnnotation, writeAnnotation } from "../../kube/owner";
import { type Cluster, declaredPools, poolNames, type Topology } from "./cluster";

// Our annotations on the cluster. They are part of the state format.

export const OWNS_ANNOTATION = `${OUR_DOMAIN}/owns`;
/** Set during a rollout if MachineDeployments cannot be read, so that the next `up` waits for it. */
export const ROLL_ANNOTATION = `${OUR_DOMAIN}/roll`;
/** The pools that must be ready before others shrink or go, so that a rerun keeps that order. */
export const GROWING_ANNOTATION = `${OUR_DOMAIN}/growing`;
/** When the cluster was last found unhealthy during its wave's soak, and when it had recovered. */
const RELAPSE_ANNOTATION = `${OUR_DOMAIN}/relapse`;
/** Set from the end of its wave's soak until that wave's gate has passed. */
const GATE_ANNOTATION = `${OUR_DOMAIN}/awaits-gate`;
export const poolAnnotation = (pool: string): string => `pool.${OUR_DOMAIN}/${pool}`;

/** What we added, by kind: "pools", "labels", "annotations", "variables", "spec", a list of flags, or one of a pool's. */
export const ownsSchema = z.record(z.string(), z.array(z.string()));
export type Owns = z.infer<typeof ownsSchema>;

export const ownsOf = (cluster: Cluster): Owns => readAnnotation(cluster, OWNS_ANNOTATION, ownsSchema) ?? {};

/** A kind stays listed when it empties: a list of flags that we once applied must be in every later apply. */
export function setAllOwned(cluster: Cluster, kind: string, isOwned: Map<string, boolean>): void {
  const owns = ownsOf(cluster);
  const items = new Set(owns[kind]);
  if ([...isOwned].every(([item, owned]) => items.has(item) === owned)) return;
  const changed = [...new Set([...items, ...isOwned.keys()])].filter((item) => isOwned.get(item) ?? true).sort();
  writeAnnotation(cluster, OWNS_ANNOTATION, { ...owns, [kind]: changed });
}

export const setOwned = (cluster: Cluster, kind: string, item: string, owned: boolean): void =>
  setAllOwned(cluster, kind, new Map([[item, owned]]));

/** Whether the input `paused` made the pause. One that it found there stays another writer's. */
export const ownsPause = (cluster: Cluster): boolean => ownsOf(cluster).spec?.includes("paused") ?? false;

/** Without a value, it ends only a pause of ours. */
export function setPause(cluster: Cluster, paused: boolean | undefined): void {
  const wasOurs = ownsPause(cluster);
  setOwned(cluster, "spec", "paused", paused === true && (wasOurs || !cluster.pausedBy));
  if (paused) cluster.pausedBy ??= "paused";
  else if (paused === false || wasOurs) cluster.pausedBy = undefined;
}

/** Our pools that were deleted outside Pulumi. Still listed, they would make anyone's later pool of that name ours. */
export function vanishedPools(cluster: Cluster): string[] {
  const existing = new Set(poolNames(cluster));
  return (ownsOf(cluster).pools ?? []).filter((name) => !existing.has(name));
}

export function declaredIn(topology: Topology): Owns {
  const kinds: [string, string[]][] = [
    ["pools", keysOf(declaredPools(topology))],
    ...(["labels", "annotations", "variables"] as const).map((kind): [string, string[]] => [
      kind,
      keysOf(topology[kind]),
    ]),
    ["spec", topology.paused === true ? ["paused"] : []],
    ...entriesOf(topology.flags).map(([list, flags]): [string, string[]] => [
      list,
      Array.isArray(flags) ? [...new Set(flags)].sort() : [],
    ]),
  ];
  return Object.fromEntries(kinds.filter(([, items]) => items.length > 0));
}

/** `attached`: the NodePool was given the Cluster object, which therefore knows whether it is still declared. */
const poolOwnerSchema = ownerSchema.extend({ attached: z.boolean().optional() });

export type PoolOwner =
  { by: "node pool"; owner: z.infer<typeof poolOwnerSchema> } | { by: "cluster" | "nobody"; owner?: Owner };

/** Parses the cluster's annotations once, because a plan asks about every pool. */
export function poolOwners(cluster: Cluster): (pool: string) => PoolOwner {
  const [pools, clusterOwner] = [new Set(ownsOf(cluster).pools), ownerOf(cluster)];
  return (pool) => {
    const owner = readAnnotation(cluster, poolAnnotation(pool), poolOwnerSchema);
    if (owner) return { by: "node pool", owner };
    return pools.has(pool) ? { by: "cluster", owner: clusterOwner } : { by: "nobody" };
  };
}

const rollSchema = z.object({ since: z.string().optional(), certain: z.boolean() });
/** `since` is when the cluster's RollingOut condition had last moved before the write. */
export type PendingRoll = z.infer<typeof rollSchema>;

export const recordedRoll = (cluster: Cluster): PendingRoll | undefined =>
  readAnnotation(cluster, ROLL_ANNOTATION, rollSchema);

export const growingOf = (cluster: Cluster): string[] | undefined =>
  readAnnotation(cluster, GROWING_ANNOTATION, z.array(z.string()));

const relapseSchema = z.object({ at: z.number(), recoveredAt: z.number().optional() });

export const soakRecordOf = (cluster: Cluster): SoakRecord => ({
  relapse: readAnnotation(cluster, RELAPSE_ANNOTATION, relapseSchema),
  awaitsGate: readAnnotation(cluster, GATE_ANNOTATION, z.boolean()),
});

export function recordSoak(cluster: Cluster, { relapse, awaitsGate }: SoakRecord): void {
  if (relapse) writeAnnotation(cluster, RELAPSE_ANNOTATION, relapse);
  if (awaitsGate !== undefined) writeAnnotation(cluster, GATE_ANNOTATION, awaitsGate || undefined);
}
