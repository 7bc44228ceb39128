import { byName, filtered, NO_INPUT, picked, withoutDefaults, withoutEmpties } from "../core/import/draft";
import { withoutSecrets } from "../core/import/draft";
import type { Declaration, Importer } from "../core/import/importer";
import type { OwnerLookup } from "../core/import/owned";
import { describeOwner } from "../core/owner";
import { poolPath } from "../core/plan/pool-names";
import { type Fields, keysOf, mapValues, own, same } from "../core/values";
import { isBookkeeping } from "../kube/fields";
import { isManagersMark, otherManagers } from "../kube/managers";
import { ownerOf } from "../kube/owner";
import { unreadFields } from "./api/cluster";
import { adapterFor } from "./api/kinds";
import type { Connection } from "./client/connection";
import { listLive, readLive } from "./client/reads";
import { CAPACITY, PAUSED, reachesNodes } from "./model/annotations";
import type { Cluster, Live, LivePool, StoredPool } from "./model/cluster";
import { poolOwners } from "./model/ownership";
import { asStored, capacityIn } from "./model/pool";
import { CONTROLLERS_LABEL, POOL_FIELDS } from "./model/pool-fields";
import type { Autoscale } from "./spec";

// What `pcdk import` does for every flavor.

const ROLL_DEFAULTS = { maxSurge: 1, maxUnavailable: 0 };
/** Declared, a pause would come back with the next `up` after someone has ended it. */
const A_PAUSE = "a pause is not imported";
const CAPACITY_KEYS: string[] = Object.values(CAPACITY);

/** Without what kubectl, we, Cluster API's controllers and other managers wrote. */
export const usersOwn = (map: unknown): Fields =>
  filtered(map, (key) => !isBookkeeping(key) && !isManagersMark(key) && !CONTROLLERS_LABEL.test(key));

/** The autoscaler's hints as an input, if that would write them just as they are. */
function capacityOf({ autoscale, annotations }: StoredPool): Autoscale["capacity"] {
  const [capacity, hints] = [capacityIn(annotations), picked(annotations, CAPACITY_KEYS)];
  const { data } = POOL_FIELDS.autoscale.schema.safeParse({ ...autoscale, capacity });
  return data && keysOf(hints).length > 0 && same(asStored({ autoscale: data }).annotations, hints)
    ? capacity
    : undefined;
}

/** The fields that a pool has in all flavors. `at` is where the program declares them. */
export function storedInputs(pool: StoredPool, at: string, leftOut: string[]): Fields {
  const capacity = capacityOf(pool);
  // A taint has a further field only if it does not follow running Nodes, as ours do.
  const [taints = [], isOurKind] = [pool.taints, (taint: object): boolean => !("propagation" in taint)];
  leftOut.push(...taints.filter((taint) => !isOurKind(taint)).map(({ key }) => `${at}.taints.${key}: ${NO_INPUT}`));
  const annotations = filtered(
    pool.annotations,
    (key) => !isBookkeeping(key) && !isManagersMark(key) && !(capacity && CAPACITY_KEYS.includes(key)),
  );
  if (PAUSED in annotations) leftOut.push(`${at}.annotations.${PAUSED}: ${A_PAUSE}`);
  delete annotations[PAUSED];
  return withoutEmpties({
    ...mapValues(POOL_FIELDS, (_field, name) => own({ ...pool }, name)),
    autoscale: pool.autoscale && { ...pool.autoscale, capacity },
    failureDomain: pool.failureDomain || undefined,
    rollingUpdate: withoutDefaults({ ...pool.rollingUpdate }, ROLL_DEFAULTS),
    annotations: withoutSecrets(annotations, `${at}.annotations`, leftOut),
    labels: filtered(usersOwn(pool.labels), (key) => !reachesNodes(key)),
    nodeLabels: filtered(pool.labels, reachesNodes),
    taints: taints.filter(isOurKind),
  });
}

export function poolInputs(cluster: Cluster, pool: LivePool, leftOut: string[]): Fields {
  const at = poolPath(pool.name).join(".");
  const unread = unreadFields(adapterFor(cluster.apiVersion), cluster, pool);
  leftOut.push(...unread.map((field) => `${at}.${field}: ${NO_INPUT}`));
  return storedInputs(pool, at, leftOut);
}

/** The pools that the cluster's own inputs may declare, by name. */
export function poolsToDeclare(cluster: Cluster, leftOut: string[]): LivePool[] {
  const ownerOf = poolOwners(cluster);
  return cluster.topology.pools.toSorted(byName).filter(({ name }) => {
    const { by, owner } = ownerOf(name);
    if (by === "node pool") leftOut.push(`pools.${name}: it belongs to ${describeOwner(owner)}`);
    return by !== "node pool";
  });
}

export async function listCandidates(
  connection: Connection,
  names: string[] | undefined,
  declare: (live: Live, ownerLookup: OwnerLookup) => Declaration | Promise<Declaration>,
): ReturnType<Importer["list"]> {
  const found = await (names
    ? Promise.all(names.map((name) => readLive(connection, name, "shared")))
    : listLive(connection));
  const clusters = found
    .flatMap((live) => live ?? [])
    .map((live) => ({
      name: live.cluster.metadata.name,
      uid: live.cluster.metadata.uid,
      owner: ownerOf(live.cluster),
      deleting: live.cluster.metadata.deletionTimestamp !== undefined,
      async declare(ownerLookup: OwnerLookup) {
        if (!live.cluster.topology.version) throw new Error("it was not made from a cluster class");
        const declared = await declare(live, ownerLookup);
        const leftOut = [...declared.leftOut, ...(live.cluster.pausedBy ? [`paused: ${A_PAUSE}`] : [])];
        return { ...declared, leftOut, warnings: otherManagers(live.cluster) };
      },
    }));
  return { place: connection.place, clusters };
}
