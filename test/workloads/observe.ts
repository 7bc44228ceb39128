import { setTimeout as sleep } from "node:timers/promises";
import { inFlight } from "../support/scenario";
import type { App } from "./apps";
import type { Case } from "./cases";
import { type Cluster, isReady, isUnschedulable } from "./cluster";
import { podPath } from "./kubelet";

/** What a change did, as the servers showed it. Each set has the names of apps, but `lost` has those of pods and claims. */
export interface Outcome {
  hung: Set<string>;
  /** A pod went with its machine, without an eviction. */
  killed: Set<string>;
  /** At some moment no pod was ready. */
  down: Set<string>;
  lost: Set<string>;
  /** The app of each pod that is left pending. */
  pending: string[];
}

/** Cluster API tries an eviction again after 20 seconds. */
const NO_PROGRESS_MS = 25_000;
const AT_REST_MS = 8000;
const LONGEST_MS = 900_000;

const appOf = (pod: any): string => pod.metadata.labels.app;
const isDraining = ({ status }: any) => status.conditions.some(({ reason }: any) => reason === "DrainingNode");
const isEvicted = ({ status }: any) => status.conditions?.some(({ type }: any) => type === "DisruptionTarget");

/** Carries out the change. Where a drain hangs it does what an owner would, so that the rest of the change shows too. */
export async function observe(cluster: Cluster, { after }: Case, apps: App[], local: Map<string, string>) {
  const { client, name } = cluster;
  const outcome: Outcome = { hung: new Set(), killed: new Set(), down: new Set(), lost: new Set(), pending: [] };
  const [first, seen, released] = [await cluster.pods(), new Map<string, any>(), new Set<string>()];
  let [changedAt, picture] = [Date.now(), ""];
  const pods = client.mirror(`/api/v1/namespaces/${name}/pods`, () => {
    // The scheduler rewrites a pending pod's message whenever any cluster gains a Node, and that is no progress.
    const now = [...pods]
      .map(([uid, { metadata, spec, status }]) => [uid, spec.nodeName, status.phase, metadata.deletionTimestamp])
      .join();
    if (now !== picture) changedAt = Date.now();
    picture = now;
    for (const [uid, pod] of pods) seen.set(uid, pod);
    for (const app of apps)
      if (![...pods.values()].some((pod) => appOf(pod) === app.name && isReady(pod))) outcome.down.add(app.name);
  });
  const machines = cluster.management.mirror(cluster.machinesPath, () => {});
  const isSettled = () =>
    [...pods.values()].every(
      (pod) => !pod.metadata.deletionTimestamp && (pod.status.phase === "Running" || isUnschedulable(pod)),
    );

  async function isHeld(pod: any) {
    const { kind, drain } = apps.find(({ name }) => name === appOf(pod))!;
    if (kind === "DaemonSet" || drain) return drain === "wait-completed";
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: pod.metadata.name } };
    return (await client.request("POST", `${podPath(pod)}/eviction?dryRun=All`, eviction)).status >= 429;
  }

  /** A drain hangs if nothing else is on its way, and the API server refuses to evict a pod that is still there. */
  async function releaseHangs() {
    const all = [...machines.values()];
    const leaving = all.filter(({ metadata }) => metadata.deletionTimestamp);
    const isWaiting = leaving.every(
      (machine) => isDraining(machine) && !machine.spec.deletion?.nodeDrainTimeoutSeconds,
    );
    if (!isWaiting || !all.every(({ status }) => status?.nodeRef) || !isSettled()) return void (changedAt = Date.now());
    if (Date.now() - changedAt < NO_PROGRESS_MS) return;
    const left = [...pods.values()].filter(({ spec }) =>
      leaving.some(({ status }) => status.nodeRef.name === spec.nodeName),
    );
    const held = await Promise.all(left.map(isHeld));
    const isFree = (pod: any, index: number) =>
      !held[index] && !apps.some((app) => app.name === appOf(pod) && (app.drain || app.kind === "DaemonSet"));
    if (left.some(isFree)) return;
    for (const pod of left.filter((_, index) => held[index])) {
      outcome.hung.add(appOf(pod));
      released.add(pod.metadata.uid);
      await client.call("DELETE", `${cluster.budgets}?labelSelector=app%3D${appOf(pod)}`);
      await client.call("DELETE", podPath(pod), undefined, [404]);
    }
  }

  const hasTaints = async () => {
    const taint = after.a?.taints?.[0];
    const ofPool = (await cluster.nodes()).filter(({ metadata }) => Object.values(metadata.labels).includes("a"));
    return !taint || ofPool.every(({ spec }) => spec.taints?.some(({ key }: any) => key === taint.key));
  };
  const up = inFlight(cluster.stack.up(cluster.program(after)));
  for (const deadline = Date.now() + LONGEST_MS; ; await sleep(2000)) {
    if (Date.now() > deadline) throw new Error(`the change did not end: ${cluster.stack.last.statuses.at(-1)}`);
    if (!up.ended) await releaseHangs();
    else if (!isSettled() || !(await up.done.then(hasTaints))) changedAt = Date.now();
    else if (Date.now() - changedAt > AT_REST_MS) break;
    if (!up.ended && ![...machines.values()].some(({ metadata }) => metadata.deletionTimestamp)) changedAt = Date.now();
  }

  const nodes = new Set((await cluster.nodes()).map(({ metadata }) => metadata.name));
  for (const [uid, pod] of seen)
    if (!pods.has(uid) && !isEvicted(pod) && !released.has(uid)) outcome.killed.add(appOf(pod));
  for (const { metadata, spec } of first.filter(({ metadata }) => !pods.has(metadata.uid))) {
    const [owner] = metadata.ownerReferences ?? [];
    if (!owner) outcome.lost.add(metadata.name);
    else if (owner.kind === "DaemonSet" && nodes.has(spec.nodeName)) outcome.lost.add(owner.name);
  }
  for (const [claim, node] of local) if (!nodes.has(node)) outcome.lost.add(claim);
  outcome.pending = [...pods.values()].filter(isUnschedulable).map(appOf);
  return outcome;
}
