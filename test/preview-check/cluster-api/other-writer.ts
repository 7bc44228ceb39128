import { pausedAnnotation } from "../../rig/names";
import type { Platform } from "../../support/platform";
import type { Random, Weighted } from "../random";
import type { Event } from "../subject";
import { poolsIn, type Server } from "./server";

const POOLS = "/spec/topology/workers/machineDeployments";
const BOUND = "cluster.x-k8s.io/cluster-api-autoscaler-node-group";

/** What an edit may look at, and do. */
export interface Scene {
  random: Random;
  server: Server;
  platform: Platform;
  cluster: any;
  /** One of the cluster's pools, if it has any. */
  pool: any;
  patch(...operations: object[]): Promise<void>;
  /** Replaces `pool`, as it is by then, with what `edit` makes of it. */
  editPool(edit: (pool: any) => object): Promise<void>;
  removePool(): Promise<void>;
}

export type Edit = (scene: Scene) => Promise<Event | undefined>;

const ofPool = ({ name }: any, what: string): Event => ({ what: `${name} ${what}`, pools: [name], drift: true });

export const withPool =
  (edit: Edit): Edit =>
  async (scene) =>
    scene.pool && edit(scene);

export const scale = withPool(async ({ random, platform, cluster, pool, editPool }) => {
  if (pool.replicas === undefined) {
    const [min, max] = ["min", "max"].map((bound) => Number(pool.metadata.annotations[`${BOUND}-${bound}-size`]));
    const size = random.between(min!, Math.min(max!, 3));
    await platform.autoscale(cluster.metadata.name, pool.name, size);
    return { ...ofPool(pool, `is sized to ${size} by the autoscaler`), drift: false };
  }
  const replicas = random.other([0, 1, 2, 3], pool.replicas);
  await editPool((live) => ({ ...live, replicas }));
  return ofPool(pool, `is scaled to ${replicas}`);
});

export const move = withPool(async ({ random, pool, editPool }) => {
  const failureDomain = random.other(["az1", "az2", "az3"], pool.failureDomain);
  await editPool((live) => ({ ...live, failureDomain }));
  return ofPool(pool, `is moved to ${failureDomain}`);
});

export const remove = withPool(async ({ pool, removePool }) => {
  await removePool();
  return ofPool(pool, "is deleted");
});

export const setOnDelete = withPool(async ({ server, pool, editPool }) => {
  const strategy = { type: "OnDelete" };
  await editPool((live) => ({
    ...live,
    ...(server.version === "v1beta1" ? { strategy } : { rollout: { ...live.rollout, strategy } }),
  }));
  return ofPool(pool, "gets the strategy OnDelete");
});

/** It overrides no variable, so it follows the cluster's. */
export const addTheirs = withPool(async ({ cluster, pool, patch }) => {
  if (poolsIn(cluster).some(({ name }) => name === "theirs")) return undefined;
  await patch({ op: "add", path: `${POOLS}/0`, value: { name: "theirs", class: pool.class, replicas: 1 } });
  return { what: "the pool theirs is added", pools: ["theirs"] };
});

const pauseCluster: Edit = async ({ random, patch }) => {
  const [path, value] = random.pick([
    ["/spec/paused", true],
    [`/metadata/annotations/${pausedAnnotation.replace("/", "~1")}`, ""],
  ] as const);
  await patch({ op: "add", path, value });
  return { what: `the cluster is paused by ${path}`, undo: () => patch({ op: "remove", path }) };
};

const pausePool = withPool(async ({ pool, editPool }) => {
  const set = (value: string | undefined) =>
    editPool(({ metadata: { annotations, ...others } = {}, ...live }) => {
      const all = JSON.parse(JSON.stringify({ ...annotations, [pausedAnnotation]: value }));
      // The v1beta2 schema refuses an empty object.
      const metadata = { ...others, ...(Object.keys(all).length > 0 && { annotations: all }) };
      return { ...live, ...(Object.keys(metadata).length > 0 && { metadata }) };
    });
  await set("true");
  return { what: `${pool.name} is paused`, undo: () => set(undefined) };
});

const deleteCluster: Edit = async ({ server, cluster }) => {
  await server.write(cluster.metadata.name);
  return { what: "the cluster is deleted", pools: poolsIn(cluster).map(({ name }) => name), drift: true };
};

export const BETWEEN_RUNS: Weighted<Edit> = [
  [8, scale],
  [2, move],
  [3, remove],
  [4, setOnDelete],
  [3, addTheirs],
  [3, pauseCluster],
  [1, pausePool],
  [0.5, deleteCluster],
];

/** Makes one edit to the cluster, if there is one. `among` limits the pool that it picks. */
export async function actAsAnotherWriter(
  edit: Edit,
  basics: Pick<Scene, "random" | "server" | "platform">,
  among?: string[],
): Promise<Event | undefined> {
  const { random, server } = basics;
  const [cluster, ...others] = await server.list("clusters");
  if (!cluster || others.length > 0) return undefined;
  const pool = random.pick(poolsIn(cluster).filter(({ name }) => among?.includes(name) ?? true));

  async function patch(...operations: object[]): Promise<void> {
    if ((await server.list("clusters")).every(({ metadata }) => metadata.uid !== cluster.metadata.uid)) return;
    const { status, body } = await server.write(cluster.metadata.name, operations);
    if (status !== 200) throw new Error(`another writer's patch was refused: ${body.message}`);
  }
  async function patchPool(operation: (live: any, path: string, isLast: boolean) => object): Promise<void> {
    const pools = poolsIn((await server.list("clusters"))[0]);
    const index = pools.findIndex(({ name }) => name === pool.name);
    if (index >= 0) await patch(operation(pools[index], `${POOLS}/${index}`, pools.length === 1));
  }
  return edit({
    ...basics,
    cluster,
    pool,
    patch,
    editPool: (change) => patchPool((live, path) => ({ op: "replace", path, value: change(live) })),
    removePool: () =>
      patchPool((_, path, isLast) => ({ op: "remove", path: isLast ? "/spec/topology/workers" : path })),
  });
}
