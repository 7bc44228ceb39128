import type { Context, Freshness, Operation, Owner } from "../core/backend";
import type { WordedBackend as Backend, WordedRemote as Remote } from "../core/plan/worded-backend";
import { Refusal } from "../core/errors";
import { parseId } from "./id";
import { applyEdits, holdPool, type PcdChange, withClusterDefaults } from "./model/edits";
import { describeHolder, holdersOf, poolAnnotation } from "./model/marks";
import { identifyNodePool, type LivePool, observeNodePool, planNodePool, poolIn } from "./model/node-pool";
import { poolCounts } from "./model/pool";
import { poolAddition } from "./model/pool-plan";
import { nodePoolSchema, poolRules } from "./model/schema";
import { type Live, poolOf, type WireCluster } from "./model/wire";
import type { PcdOperation } from "./server/await-goal";
import { reconcile } from "./server/reconcile";
import { dryRunEdits } from "./server/dry-run";
import { openSite, readLive, type Connection } from "./server/site";
import { patchCluster, type Writer } from "./server/writes";
import type { NodePoolSpec } from "./spec";

function remoteAt(site: Connection, { hints }: Context): Remote<NodePoolSpec, LivePool, PcdChange> {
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
    onObserved: (latest) => operation.onObserved({ ...live, ...latest }),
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
    async setOwner(live, owner) {
      const writer = writerFor(live.name, owner);
      const claims = [owner.claim, holdersOf(live.cluster)(live.name).owner?.claim];
      const cluster = await patchCluster(writer, live.cluster, (draft) => {
        const holder = holdersOf(draft)(live.name);
        if (!claims.includes(holder.owner?.claim)) throw new Refusal(`it now belongs to ${describeHolder(holder)}.`);
        holdPool(draft, live.name, writer.editor);
      });
      return { ...live, cluster };
    },
    reconcile: (live, changes, operation) =>
      reconcile(writerFor(live.name, operation.owner), live.cluster, changes, [live.name], about(live, operation)),
    remove(live, operation) {
      const removal: PcdChange = {
        effect: "deletes",
        what: "removed",
        pool: live.name,
        machines: poolCounts(live).get(live.name)?.desired,
        edit: { op: "remove pool", pool: live.name },
      };
      return reconcile(writerFor(live.name, operation.owner), live.cluster, [removal], [], {
        ...about(live, operation),
        spec: {},
      });
    },
    async dryRun(live, changes, spec, owner) {
      const cluster = live?.cluster ?? (await existingCluster(spec.cluster, "shared"));
      return dryRunEdits(writerFor(spec.name, owner), cluster, live ? changes : [addition(cluster, spec)]);
    },
  };
}

export const worded: Backend<NodePoolSpec, LivePool, PcdChange> = {
  noun: "pool",
  schema: nodePoolSchema,
  rules: (spec) => poolRules(spec),
  creation: (spec) => [poolAddition(spec.name, poolIn(spec))],
  plan: planNodePool,
  identify: identifyNodePool,
  observe: observeNodePool,
  address: (spec) => [spec.name, spec.cluster],
  async connect(spec, session, context) {
    const { unit, namespace } = parseId(spec.cluster)!;
    return remoteAt(await openSite(session, { connection: spec.connection, deploymentUnit: unit, namespace }), context);
  },
};
