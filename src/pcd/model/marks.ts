import { z } from "zod";
import type { Owner } from "../../core/backend";
import { describeOwner } from "../../core/lifecycle/ownership";
import { ownerSchema } from "../../core/owner";
import { keysOf } from "../../core/values";
import { OUR_DOMAIN } from "../../kube/fields";
import { ownerOf, readAnnotation, writeAnnotation } from "../../kube/owner";
import { type ClusterSpec, FLAG_LISTS, TYPED_VARIABLES } from "../spec";
import { poolsOf, type WireCluster } from "./wire";

// Annotations on the cluster that say what is whose. They are part of the state format.

export const OWNS_ANNOTATION = `${OUR_DOMAIN}/owns`;
/** Present while a roll is under way that only the cluster's own status can confirm. */
export const ROLL_ANNOTATION = `${OUR_DOMAIN}/roll`;
export const poolAnnotation = (pool: string): string => `pool.${OUR_DOMAIN}/${pool}`;

/** By kind: "pools", "labels", "annotations", "variables", or the name of a list of flags. */
const ownsSchema = z.record(z.string(), z.array(z.string()));
export type Owns = z.infer<typeof ownsSchema>;

export const ownsOf = (cluster: WireCluster): Owns => readAnnotation(cluster, OWNS_ANNOTATION, ownsSchema) ?? {};

/** A kind stays listed when it empties: a list of flags that we once applied must be in every later apply. */
export function setOwned(cluster: WireCluster, kind: string, item: string, owned: boolean): void {
  const owns = ownsOf(cluster);
  const items = owns[kind] ?? [];
  if (items.includes(item) === owned) return;
  const changed = owned ? [...items, item].sort() : items.filter((other) => other !== item);
  writeAnnotation(cluster, OWNS_ANNOTATION, { ...owns, [kind]: changed });
}

/** Our pools that were deleted outside Pulumi. Left marked, they would make anyone's later pool of that name ours. */
export function vanishedPools(cluster: WireCluster): string[] {
  const existing = new Set(poolsOf(cluster).map(({ name }) => name));
  return (ownsOf(cluster).pools ?? []).filter((name) => !existing.has(name));
}

/** The variables that can change, whichever input they come from. */
export const variablesOf = (spec: ClusterSpec): Record<string, unknown> => ({
  ...(typeof spec.variables === "object" ? spec.variables : {}),
  ...Object.fromEntries(TYPED_VARIABLES.filter((name) => spec[name] !== undefined).map((name) => [name, spec[name]])),
});

export function declaredIn(spec: ClusterSpec): Owns {
  const kinds: [string, string[]][] = [
    ["pools", keysOf(spec.pools)],
    ["labels", keysOf(spec.labels)],
    ["annotations", keysOf(spec.annotations)],
    ["variables", keysOf(variablesOf(spec))],
    ...FLAG_LISTS.map((list): [string, string[]] => [
      list,
      Array.isArray(spec[list]) ? [...new Set(spec[list])].sort() : [],
    ]),
  ];
  return Object.fromEntries(kinds.filter(([, items]) => items.length > 0));
}

/** `attached`: the NodePool was given the Cluster object, which therefore knows whether it is still declared. */
const poolOwnerSchema = ownerSchema.extend({ attached: z.boolean().optional() });

export type PoolOwner =
  { by: "node pool"; owner: z.infer<typeof poolOwnerSchema> } | { by: "cluster" | "nobody"; owner?: Owner };

/** Asked once for a cluster, because a plan looks at every pool. */
export function holdersOf(cluster: WireCluster): (pool: string) => PoolOwner {
  const [pools, clusterOwner] = [new Set(ownsOf(cluster).pools), ownerOf(cluster)];
  return (pool) => {
    const owner = readAnnotation(cluster, poolAnnotation(pool), poolOwnerSchema);
    if (owner) return { by: "node pool", owner };
    return pools.has(pool) ? { by: "cluster", owner: clusterOwner } : { by: "nobody" };
  };
}

export const describeHolder = ({ owner }: PoolOwner): string => describeOwner(owner);

const rollSchema = z.object({ since: z.string().optional(), certain: z.boolean() });
/** `since` is when the cluster's RollingOut condition had last moved before the write. */
export type RollMark = z.infer<typeof rollSchema>;

export const rollOf = (cluster: WireCluster): RollMark | undefined =>
  readAnnotation(cluster, ROLL_ANNOTATION, rollSchema);
