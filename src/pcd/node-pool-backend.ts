import type { Backend, Context, Facts, Freshness, Identity, Operation, Owner, Remote } from "../core/backend";
import { NOT_KNOWN } from "../core/change";
import { Refusal } from "../core/errors";
import { copy, isUnknown, keysOf, own } from "../core/values";
import { parseId } from "./id";
import { applyEdits, holdPool, type PcdChange, withClusterDefaults } from "./model/edits";
import { describeHolder, holdersOf, poolAnnotation } from "./model/marks";
import { declaredPool, poolCounts, readPool } from "./model/pool";
import { poolAddition, poolChanges } from "./model/pool-plan";
import { isSettled } from "./model/readiness";
import { nodePoolSchema, poolRules } from "./model/schema";
import { type Live, poolOf, variableOf, type WireCluster } from "./model/wire";
import type { PcdOperation } from "./server/await-goal";
import { converge } from "./server/converge";
import { rehearseEdits } from "./server/rehearse";
import { openSite, readLive, type Site } from "./server/site";
import { patchCluster, type Writer } from "./server/writes";
import type { NodePoolSpec, Pool } from "./spec";

interface LivePool extends Live {
  clusterId: string;
  name: string;
}

const poolIn = ({
  name: _name,
  cluster: _cluster,
  connection: _connection,
  waitFor: _waitFor,
  timeouts: _timeouts,
  ...pool
}: NodePoolSpec): Pool => pool;

function livePool({ cluster, name }: LivePool): Pool | undefined {
  const wire = poolOf(cluster, name);
  return wire && readPool(cluster, wire);
}

/** What the program stops overriding goes back to the cluster's value. */
function withDroppedDefaults(cluster: WireCluster, from: Pool, to: Pool): Pool {
  const fallback = <Name extends "rootVolume" | "network">(name: Name): Pool[Name] =>
    to[name] ?? (from[name] && (variableOf(cluster, name) as Pool[Name]));
  const defaults = variableOf(cluster, "workerNode") as Pool["workerNode"];
  const restored = Object.fromEntries(keysOf(from.workerNode).map((key) => [key, own(defaults, key)]));
  const workerNode =
    from.workerNode && !isUnknown(to.workerNode) ? copy({ ...restored, ...to.workerNode }) : to.workerNode;
  return { ...to, workerNode, rootVolume: fallback("rootVolume"), network: fallback("network") };
}

function plan(seen: NodePoolSpec, wanted: NodePoolSpec, { live, outputs }: Facts<LivePool>): PcdChange[] {
  const machines = own(outputs.poolStatus, seen.name)?.desired ?? seen.replicas;
  const replacement = (property: "name" | "cluster", what: string): PcdChange => {
    const uncertain = isUnknown(wanted[property]);
    return {
      effect: "replaces",
      pool: seen.name,
      what: uncertain ? `${property} ${NOT_KNOWN}` : what,
      property,
      alongside: true,
      machines,
      uncertain,
    };
  };
  const [from, to] = [poolIn(seen), poolIn(wanted)];
  return [
    ...(seen.name === wanted.name ? [] : [replacement("name", `renamed ${wanted.name}`)]),
    ...(parseId(seen.cluster)?.uid === parseId(wanted.cluster)?.uid
      ? []
      : [replacement("cluster", "has another cluster")]),
    ...poolChanges(
      seen.name,
      from,
      live ? withDroppedDefaults(live.cluster, from, to) : to,
      machines,
      live && livePool(live),
    ),
  ];
}

function identify({ cluster, clusterId, name }: LivePool, { requester, hints }: Context): Identity {
  const { by, owner } = holdersOf(cluster)(name);
  // The Cluster of this same program has stopped declaring the pool, and left it standing for us.
  const handedOver =
    by === "cluster" &&
    hints.released === true &&
    owner?.project === requester.project &&
    owner.stack === requester.stack;
  return {
    id: `${clusterId}#${name}`,
    uid: `${cluster.metadata.uid}/${name}`,
    owner: handedOver
      ? { ...requester, claim: "", pending: true }
      : by === "cluster"
        ? owner && { ...owner, pending: false }
        : owner,
  };
}

function remoteAt(site: Site, { hints }: Context): Remote<NodePoolSpec, LivePool, PcdChange> {
  const writerFor = (pool: string, owner: Owner): Writer => {
    const editor = {
      by: "node pool",
      owner: { ...owner, ...(hints.attached === true && { attached: true }) },
    } as const;
    // Each edit checks who holds the pool.
    return { site, owner, editor, mark: poolAnnotation(pool), assertOurs: () => undefined };
  };
  async function clusterOf(clusterId: string, freshness: Freshness): Promise<Live | undefined> {
    const ref = parseId(clusterId)!;
    const live = await readLive(site, ref.name, freshness === "fresh" ? "fresh" : "shared");
    return live?.cluster.metadata.uid === ref.uid
      ? live
      : freshness === "fresh"
        ? undefined
        : clusterOf(clusterId, "fresh");
  }
  async function existingCluster(clusterId: string, freshness: Freshness): Promise<WireCluster> {
    const live = await clusterOf(clusterId, freshness);
    if (live) return live.cluster;
    throw new Refusal(`its cluster "${parseId(clusterId)!.name}" is gone, or was replaced and has another id now.`);
  }
  async function get(clusterId: string, name: string, freshness: Freshness): Promise<LivePool | undefined> {
    const live = await clusterOf(clusterId, freshness);
    if (live && poolOf(live.cluster, name)) return { ...live, clusterId, name };
    return live && freshness === "shared" ? get(clusterId, name, "fresh") : undefined;
  }
  const addition = (cluster: WireCluster, spec: NodePoolSpec): PcdChange =>
    poolAddition(spec.name, withClusterDefaults(cluster, poolIn(spec)));
  const about = (live: LivePool, operation: Operation<NodePoolSpec, LivePool>): PcdOperation => ({
    ...operation,
    saw: (latest) => operation.saw({ ...live, ...latest }),
  });

  return {
    place: site.place,
    find: (spec, freshness) => get(spec.cluster, spec.name, freshness),
    get: (id, freshness) => get(id.slice(0, id.lastIndexOf("#")), id.slice(id.lastIndexOf("#") + 1), freshness),
    async create(spec, owner) {
      const writer = writerFor(spec.name, owner);
      const known = await existingCluster(spec.cluster, "fresh");
      const cluster = await patchCluster(writer, known, (draft) =>
        applyEdits(draft, [addition(draft, spec).edit!], writer.editor),
      );
      return { cluster, deployments: [], clusterId: spec.cluster, name: spec.name };
    },
    async mark(live, owner) {
      const writer = writerFor(live.name, owner);
      const claims = [owner.claim, holdersOf(live.cluster)(live.name).owner?.claim];
      const cluster = await patchCluster(writer, live.cluster, (draft) => {
        const holder = holdersOf(draft)(live.name);
        if (!claims.includes(holder.owner?.claim)) throw new Refusal(`it now belongs to ${describeHolder(holder)}.`);
        holdPool(draft, live.name, writer.editor);
      });
      return { ...live, cluster };
    },
    converge: (live, changes, operation) =>
      converge(writerFor(live.name, operation.owner), live.cluster, changes, [live.name], about(live, operation)),
    remove(live, operation) {
      const removal: PcdChange = {
        effect: "deletes",
        what: "removed",
        pool: live.name,
        machines: poolCounts(live).get(live.name)?.desired,
        edit: { op: "remove pool", pool: live.name },
      };
      return converge(writerFor(live.name, operation.owner), live.cluster, [removal], [], {
        ...about(live, operation),
        spec: {},
      });
    },
    async rehearse(live, changes, spec, owner) {
      const cluster = live?.cluster ?? (await existingCluster(spec.cluster, "shared"));
      return rehearseEdits(writerFor(spec.name, owner), cluster, live ? changes : [addition(cluster, spec)]);
    },
  };
}

export const backend: Backend<NodePoolSpec, LivePool, PcdChange> = {
  noun: "pool",
  schema: nodePoolSchema,
  rules: (spec) => poolRules(spec),
  creation: (spec) => [poolAddition(spec.name, poolIn(spec))],
  plan,
  identify,
  observe(live, declared) {
    const { name, cluster, connection, waitFor, timeouts } = declared;
    const pool = declaredPool(livePool(live) ?? {}, poolIn(declared));
    const outputs = {
      name,
      clusterName: live.cluster.metadata.name,
      poolStatus: { [name]: poolCounts(live).get(name) ?? {} },
    };
    return {
      spec: copy({ ...pool, name, cluster, connection, waitFor, timeouts }),
      outputs,
      settled: isSettled(live, [name]),
    };
  },
  address: (spec) => [spec.name, spec.cluster],
  async connect(spec, session, context) {
    const { unit, namespace } = parseId(spec.cluster)!;
    return remoteAt(await openSite(session, { connection: spec.connection, deploymentUnit: unit, namespace }), context);
  },
};
