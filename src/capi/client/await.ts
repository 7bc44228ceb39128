import type { Operation } from "../../core/backend";
import { isMachinePool } from "../../core/plan/pool-names";
import type { Readiness } from "../../core/wait";
import type { Collection } from "../../kube/collection";
import type { Informer } from "../../kube/informer";
import { Tracker } from "../../kube/tracker";
import { type Cluster, CLUSTER_NAME_LABEL, type Deployment, type Live, poolNames } from "../model/cluster";
import { liveOf } from "../model/counts";
import { progressOf, readiness } from "../model/readiness";
import type { Goal } from "../model/readiness/goal";
import { emptyHistory, judge, withProgress } from "../model/readiness/history";
import type { Connection } from "./connection";
import { StallWatch } from "./stall";

export type CapiOperation = Omit<Operation<unknown, Live>, "spec"> & { spec: { waitFor?: string } };

export interface Informers {
  clusters: Informer<Cluster>;
  deployments: Informer<Deployment>;
  machinePools?: Informer<Deployment>;
}

/** `pools` are all that the cluster has, gets or loses. */
export async function openInformers(connection: Connection, pools: string[]): Promise<Informers> {
  const [clusters, deployments, machinePools] = await Promise.all([
    connection.clusters.informer(),
    connection.deployments.informer(),
    pools.some(isMachinePool) ? connection.machinePools.informer() : undefined,
  ]);
  return { clusters, deployments, machinePools };
}

/** A passing outage leaves the MachineDeployments as last seen. Taken for hidden, they could let a wait end unproved. */
export function observed({ deployments, machinePools }: Informers, cluster: Cluster): Live {
  const groupIn = ({ broken, store }: Informer<Deployment>): Deployment[] | undefined =>
    broken ? undefined : store.group(cluster.metadata.name);
  return liveOf(cluster, groupIn(deployments), machinePools ? groupIn(machinePools) : []);
}

const READS_BEFORE_A_LIST = 8;

async function rereadIn(
  collection: Collection<Deployment>,
  known: Deployment[],
  pools: string[],
): Promise<Deployment[]> {
  const names = known.filter(({ pool }) => pools.includes(pool)).map(({ metadata }) => metadata.name);
  if (names.length <= READS_BEFORE_A_LIST) {
    const fresh = await Promise.all(names.map((name) => collection.get(name).catch(() => undefined)));
    const others = known.filter(({ metadata }) => !names.includes(metadata.name));
    if (!fresh.includes(undefined)) return [...others, ...(fresh as Deployment[])];
  }
  const clusterOf = ({ metadata }: Deployment): string | undefined => metadata.labels?.[CLUSTER_NAME_LABEL];
  return (await collection.list()).items.filter((item) => clusterOf(item) === clusterOf(known[0]!));
}

/** Each collection, with what `live` has of it. */
const byKind = ({ deployments, machinePools }: Connection, live: Live): [Collection<Deployment>, Deployment[]][] => [
  [deployments, live.deployments.filter(({ pool }) => !isMachinePool(pool))],
  [machinePools, live.deployments.filter(({ pool }) => isMachinePool(pool))],
];

/** Two watches are not ordered with each other, so the store's "done" may still be about the old spec. */
async function reread(connection: Connection, live: Live, pools: string[]): Promise<Live> {
  const read = byKind(connection, live).map(([collection, known]) => rereadIn(collection, known, pools));
  return { ...live, deployments: (await Promise.all(read)).flat() };
}

/**
 * Waits until the goal is met, and returns the cluster as last seen, `confirmed` unless the server never showed that
 * the write took hold. `changed` are the pools that existed before and whose spec the write may have changed.
 */
export async function awaitGoal(
  connection: Connection,
  written: Cluster,
  goal: Goal,
  changed: string[],
  operation: CapiOperation,
): Promise<Live & { confirmed: boolean }> {
  const { clock, timing } = connection.http.session;
  // Those that were opened before a slow write may have stopped for want of a reader.
  const informers = await openInformers(connection, [...poolNames(written), ...(goal.removed ?? [])]);
  const tracker = new Tracker(connection.clusters, informers.clusters, written);
  const stalls = new StallWatch(connection, goal, operation);
  let live = observed(informers, written);
  let history = emptyHistory(goal);

  async function check(overdue: boolean): Promise<Readiness> {
    const cluster = await tracker.current();
    if (!cluster)
      return goal.waitFor === "pools"
        ? { state: "ready" }
        : { state: "failed", reason: "it was deleted during the wait" };
    live = observed(informers, cluster);
    history = withProgress(history, live, goal);
    let seen = readiness(live, goal, history.progressed);
    let recheckIn: number | undefined;
    if (seen.state === "ready" && goal.waitFor === "workers" && changed.length > 0 && live.deployments.length > 0) {
      live = await reread(connection, live, changed);
      seen = readiness(live, goal, history.progressed);
      recheckIn = timing.watchSilence / 9;
    }
    operation.onObserved(live);
    const { verifyRolls } = operation.hints;
    const { status, history: next } = judge(history, { live, goal, now: clock.now(), timing, verifyRolls }, seen);
    history = next;
    if (status.state !== "waiting") return status;
    const progress = progressOf(live, goal.pools);
    return tracker.annotate(await stalls.explain(live, { recheckIn, ...status, progress }, overdue));
  }

  await operation.until(check, (wake) => {
    const stores = [informers.deployments, informers.machinePools].map((informer) => informer?.store);
    const stops = [tracker.subscribe(wake), ...stores.map((store) => store?.listen(written.metadata.name, wake))];
    return () => stops.forEach((stop) => stop?.());
  });
  // A NodePool of this cluster may be planned next, from a list that is older than this wait.
  for (const [collection, seen] of byKind(connection, live)) await collection.share(seen);
  return { ...live, confirmed: history.confirmed };
}
