import type { Operation } from "../../core/backend";
import type { Readiness } from "../../core/wait";
import type { Informer } from "../../kube/informer";
import { Tracker } from "../../kube/tracker";
import { type Goal, judge, progressOf, showsProgress, type Unconfirmed } from "../model/readiness";
import { CLUSTER_NAME_LABEL, type Deployment, deploymentsOf, type Live, type WireCluster } from "../model/wire";
import type { Connection } from "./site";

export type PcdOperation = Omit<Operation<{ waitFor?: string }, Live>, "spec"> & { spec: { waitFor?: string } };

export interface Informers {
  clusters: Informer<WireCluster>;
  deployments: Informer<Deployment>;
}

export async function openInformers(site: Connection): Promise<Informers> {
  const [clusters, deployments] = await Promise.all([site.clusters.informer(), site.deployments.informer()]);
  return { clusters, deployments };
}

export const sightOf = (informers: Informers, cluster: WireCluster): Live => ({
  cluster,
  deployments:
    informers.deployments.error === undefined ? informers.deployments.store.group(cluster.metadata.name) : [],
});

const READS_BEFORE_A_LIST = 8;

/** Two watches are not ordered with each other, so the mirror's "done" may still be about the old spec. */
async function reread(site: Connection, live: Live, pools: string[]): Promise<Live> {
  const known = deploymentsOf(live);
  const names = pools.flatMap((pool) => known.get(pool)?.metadata.name ?? []);
  if (names.length <= READS_BEFORE_A_LIST) {
    const fresh = await Promise.all(names.map((name) => site.deployments.get(name).catch(() => undefined)));
    const others = live.deployments.filter(({ metadata }) => !names.includes(metadata.name));
    if (!fresh.includes(undefined)) return { ...live, deployments: [...others, ...(fresh as Deployment[])] };
  }
  const { items } = await site.deployments.list();
  return {
    ...live,
    deployments: items.filter(({ metadata }) => metadata.labels?.[CLUSTER_NAME_LABEL] === live.cluster.metadata.name),
  };
}

/**
 * Waits until the goal is met, and returns the cluster as last seen. `changed` are the pools that existed before
 * and whose spec the write may have changed.
 */
export async function awaitGoal(
  site: Connection,
  informers: Informers,
  written: WireCluster,
  goal: Goal,
  changed: string[],
  operation: PcdOperation,
): Promise<WireCluster> {
  const { clock, timing } = site.http.session;
  const tracker = new Tracker(site.clusters, informers.clusters, written);
  let latest = written;
  let progressed = false;
  let quietSince: number | undefined;

  function settle({ unchecked, expecting, blind }: Unconfirmed): Readiness {
    quietSince ??= clock.now();
    const patience = expecting === "roll" ? timing.rollToShow : expecting ? timing.changeToShow : 0;
    const recheckIn = quietSince + patience - clock.now();
    if (recheckIn > 0) return { state: "waiting", awaited: `the ${expecting} has not begun`, recheckIn };
    if (!operation.hints.verifyRolls || !goal.roll || !(goal.roll.certain || blind))
      return { state: "ready", unchecked };
    const advice = "No later wave starts. Check the cluster yourself, then set `allowUnverified` on its wave.";
    return { state: "failed", reason: `its roll could not be verified: ${unchecked} ${advice}` };
  }

  async function look(): Promise<Readiness> {
    const cluster = await tracker.current();
    if (!cluster)
      return goal.waitFor === "pools"
        ? { state: "ready" }
        : { state: "failed", reason: "it was deleted during the wait" };
    latest = cluster;
    let live = sightOf(informers, cluster);
    // A pool that we saw go needs no other sign, even if it was the last one.
    progressed ||=
      showsProgress(cluster, goal) || (!goal.roll && deploymentsOf(live).size > 0 && !!cluster.status?.v1beta2);
    let readiness = judge(live, goal, progressed);
    let recheckIn: number | undefined;
    if (
      readiness.state === "ready" &&
      goal.waitFor === "workers" &&
      changed.length > 0 &&
      live.deployments.length > 0
    ) {
      live = await reread(site, live, changed);
      readiness = judge(live, goal, progressed);
      recheckIn = timing.watchSilence / 9;
    }
    operation.onObserved(live);
    if (readiness.state === "unconfirmed") readiness = settle(readiness);
    return tracker.annotate(
      readiness.state === "waiting" ? { recheckIn, ...readiness, progress: progressOf(live, goal.pools) } : readiness,
    );
  }

  await operation.until(look, (wake) => {
    const stops = [tracker.subscribe(wake), informers.deployments.store.listen(written.metadata.name, wake)];
    return () => stops.forEach((stop) => stop());
  });
  return latest;
}
