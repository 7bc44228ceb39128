import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { same } from "../../src/core/values";
import type { KubeClient } from "../rig/client";

export const API = "/apis/hypershift.openshift.io/v1beta1";
const FINALIZER = "hypershift.openshift.io/finalizer";
const NEWEST_MINOR = 21;

/** What a test can make the operator do in one namespace. */
export interface Moods {
  /** It acts on nothing, so every status goes stale. */
  asleep?: boolean;
  /** No machine comes up, and no roll ends. */
  holdMachines?: boolean;
  /** The part of an upgrade that runs on workers does not end. */
  holdUpgrade?: boolean;
  /** It acts on clusters, but not on pools. */
  ignorePools?: boolean;
}

const versionOf = ({ spec }: any): string => /:(\d+\.\d+\.\d+)/.exec(spec.release.image)![1]!;
const minorOf = (object: any) => Number(versionOf(object).split(".")[1]);
const hash = (...parts: unknown[]) => createHash("sha256").update(JSON.stringify(parts)).digest("hex");
const isPaused = ({ spec }: any) => spec.pausedUntil === "true";

/** The object's conditions with these set. A text means False, for that reason. */
function withConditions(object: any, states: Record<string, boolean | string>) {
  const conditions = new Map<string, any>((object.status?.conditions ?? []).map((known: any) => [known.type, known]));
  for (const [type, state] of Object.entries(states)) {
    const status = state === true ? "True" : "False";
    const earlier = conditions.get(type);
    conditions.set(type, {
      type,
      status,
      reason: "AsExpected",
      message: typeof state === "string" ? state : "",
      observedGeneration: object.metadata.generation,
      lastTransitionTime:
        earlier?.status === status ? earlier.lastTransitionTime : new Date().toISOString().replace(/\.\d+/, ""),
    });
  }
  return [...conditions.values()];
}

/**
 * Pretends to be the HyperShift operator: it writes the specs, finalizers, statuses and Secrets that the real one
 * does, one step a tick, and makes no machine.
 */
export function startOperator(client: KubeClient) {
  const moods = new Map<string, Moods>();
  /** By uid: what a pool's machines were last rolled to, how often, and how far the present roll is. */
  const machines = new Map<string, { config: string; template: string; rolls: number; ticks: number }>();
  const clusters = client.store(`${API}/hostedclusters`, () => undefined);
  const pools = client.store(`${API}/nodepools`, () => undefined);
  let stopped = false;

  const pathOf = ({ kind, metadata }: any) =>
    `${API}/namespaces/${metadata.namespace}/${kind.toLowerCase()}s/${metadata.name}`;
  const owns = (cluster: any, pool: any) =>
    pool.metadata.namespace === cluster.metadata.namespace && pool.spec.clusterName === cluster.metadata.name;

  // Both writes carry the version, so that a stale mirror writes nothing.
  function patch(object: any, body: any) {
    const metadata = { ...body.metadata, resourceVersion: object.metadata.resourceVersion };
    return client.call("PATCH", pathOf(object), { ...body, metadata }, [404, 409]);
  }
  async function report(object: any, states: Record<string, boolean | string>, fields: object = {}) {
    const status = { ...object.status, ...fields, conditions: withConditions(object, states) };
    if (!same(status, object.status))
      await client.call("PUT", `${pathOf(object)}/status`, { ...object, status }, [404, 409]);
  }

  function versions(cluster: any, workersDone: boolean) {
    const desired = { image: cluster.spec.release.image, version: versionOf(cluster) };
    const { version, controlPlaneVersion } = cluster.status ?? {};
    const advance = (history: any[] = [], done: boolean, more: object) =>
      history[0]?.image !== desired.image
        ? [{ ...desired, state: "Partial", startedTime: new Date().toISOString(), ...more }, ...history]
        : [{ ...history[0], ...(done && { state: "Completed" }) }, ...history.slice(1)];
    const history = advance(version?.history, workersDone, { verified: false, completionTime: null });
    return {
      version: { desired, history, availableUpdates: [], observedGeneration: cluster.metadata.generation },
      controlPlaneVersion: { desired, history: advance(controlPlaneVersion?.history, true, {}) },
    };
  }

  async function reconcileCluster(cluster: any, mood: Moods) {
    const { name, namespace, deletionTimestamp, finalizers } = cluster.metadata;
    const own = [...pools.values()].filter((pool) => owns(cluster, pool));
    if (deletionTimestamp) {
      for (const pool of own) await client.call("DELETE", pathOf(pool), undefined, [404]);
      return own.length === 0 && patch(cluster, { metadata: { finalizers: null } });
    }
    if (!finalizers) {
      const spec = {
        infraID: cluster.spec.infraID ?? `${name}-x7k2p`,
        clusterID: cluster.spec.clusterID ?? randomUUID(),
      };
      // Go leaves out a false when it writes the object back.
      return patch(cluster, {
        metadata: { finalizers: [FINALIZER] },
        spec: { ...spec, fips: cluster.spec.fips || null },
      });
    }
    if (isPaused(cluster))
      return report(cluster, { ReconciliationActive: "Reconciliation paused until field removed" });
    const available = cluster.status?.version !== undefined;
    const states = { ReconciliationActive: true, Progressing: false, Available: available || "waiting for etcd" };
    if (minorOf(cluster) > NEWEST_MINOR)
      return report(cluster, { ...states, ValidReleaseImage: `the latest version supported is 4.${NEWEST_MINOR}` });
    const kubeconfig = { name: `${name}-admin-kubeconfig` };
    if (!available) {
      const secret = { metadata: kubeconfig, stringData: { kubeconfig: `# the kubeconfig of ${name}\n` } };
      await client.call("POST", `/api/v1/namespaces/${namespace}/secrets`, secret, [409]);
    }
    const workersDone = !mood.holdUpgrade && own.some((pool) => pool.status?.replicas > 0);
    const controlPlaneEndpoint = { host: `api.${name}.example.com`, port: 6443 };
    return report(
      cluster,
      { ...states, ValidReleaseImage: true },
      { ...versions(cluster, workersDone), ...(available && { kubeconfig, controlPlaneEndpoint }) },
    );
  }

  async function reconcilePool(pool: any, mood: Moods) {
    const { metadata, spec, status = {} } = pool;
    if (metadata.deletionTimestamp) return patch(pool, { metadata: { finalizers: null } });
    const cluster = [...clusters.values()].find((candidate) => owns(candidate, pool));
    if (!cluster || mood.ignorePools) return;
    if (!metadata.finalizers) return patch(pool, { metadata: { finalizers: [FINALIZER] } });
    if (minorOf(pool) > minorOf(cluster))
      return report(pool, { ValidReleaseImage: "it is newer than the control plane" });
    if (spec.platform.type === "None") return report(pool, { ValidReleaseImage: true });

    const { pullSecret, sshKey, configuration } = cluster.spec;
    const target = {
      config: hash(spec.config, pullSecret, sshKey, configuration?.proxy),
      template: hash(spec.platform),
    };
    const state = machines.get(metadata.uid) ?? { ...target, rolls: 0, ticks: 0 };
    machines.set(metadata.uid, state);
    let version = status.version ?? versionOf(pool);
    const outdated =
      state.config !== target.config || state.template !== target.template || version !== versionOf(pool);
    const moves = !mood.holdMachines && spec.management.replace?.strategy !== "OnDelete";
    if (outdated && moves && ++state.ticks > 3) {
      version = versionOf(pool);
      Object.assign(state, target, { ticks: 0, rolls: state.rolls + 1 });
    }
    const now = status.replicas ?? 0;
    const size = spec.autoScaling ? Math.min(spec.autoScaling.max, Math.max(spec.autoScaling.min, now)) : spec.replicas;
    const replicas = mood.holdMachines ? now : now + Math.sign(size - now);
    const states = {
      ValidReleaseImage: true,
      // A surging roll keeps the pool ready throughout.
      Ready: replicas >= size,
      AllMachinesReady: replicas >= size || "no capacity for the machine",
      UpdatingVersion: version !== versionOf(pool),
      UpdatingConfig: state.config !== target.config,
      UpdatingPlatformMachineTemplate: state.template !== target.template,
    };
    return report(pool, states, { replicas, version });
  }

  async function run() {
    for (; !stopped; await sleep(100)) {
      const steps = [...clusters.values(), ...pools.values()].map((object) => {
        const mood = moods.get(object.metadata.namespace) ?? {};
        return mood.asleep || (object.kind === "NodePool" ? reconcilePool : reconcileCluster)(object, mood);
      });
      // A step that the server refuses is a mistake of this file, and would otherwise show only as a timeout.
      await Promise.all(steps).catch((error) => stopped || console.error(error.message));
    }
  }
  const running = run();

  return {
    moods,
    rollsOf: (pool: any) => machines.get(pool.metadata.uid)!.rolls,
    async stop() {
      stopped = true;
      await running;
    },
  };
}
