import type { Backend, Context, Freshness, Owner, PlanContext, Reconciliation, Remote } from "../core/backend";
import type { CommonSpec, Named } from "../core/common";
import { Refusal } from "../core/errors";
import { authorityOf } from "../core/http/authority";
import { describeOwner } from "../core/owner";
import { change, refuseImpossible, uncheckedIf } from "../core/plan/change";
import { copy, isUnknown, own } from "../core/values";
import { SCALED_UP } from "../kube/tracker";
import { isReferredTo } from "../kube/owner";
import { patchFailureIn } from "./client/classes";
import { type Connection, type Endpoint, withCollections } from "./client/connection";
import { dryRunEdits, hasRecentField } from "./client/dry-run";
import { followLive } from "./client/follow";
import { prepare, readLive } from "./client/reads";
import { type CapiReconciliation, reconcile } from "./client/reconcile";
import { askWorkloads } from "./client/workloads";
import { patchCluster, type Writer } from "./client/writes";
import type { ClusterFlavor, NodePoolSpec } from "./flavor";
import { pauseOf } from "./model/annotations";
import { type Cluster, type Live, poolOf } from "./model/cluster";
import { deploymentsOf, poolCounts } from "./model/counts";
import { applyEdits, type CapiChange, edited, ownsPool, setPoolOwner } from "./model/edits";
import { poolRemoval } from "./model/leaving-pools";
import { refusedIfStuck } from "./model/never-finishes";
import { afterClusterUpdate, identifyNodePool, type LiveNodePool, planNodePool } from "./model/node-pool";
import { ownsOf, poolAnnotation, poolOwners } from "./model/ownership";
import { declaredPool, withEarlierTaints } from "./model/pool";
import { poolRules } from "./model/pool-fields";
import { withRecorded } from "./model/pool-ownership";
import { poolAddition } from "./model/pool-plan";
import { poolStates, sizeOf } from "./model/pool-states";
import { isSettled, troubleOf } from "./model/readiness";
import { demandsOf } from "./model/stages";

type Flavor<Spec extends NodePoolSpec, E extends Endpoint> = Omit<ClusterFlavor<Named<CommonSpec>, Spec, E>, "cluster">;

const partsOf = (id: string): [clusterId: string, name: string] => [
  id.slice(0, id.lastIndexOf("#")),
  id.slice(id.lastIndexOf("#") + 1),
];

function remoteAt<Spec extends NodePoolSpec, E extends Endpoint>(
  flavor: Flavor<Spec, E>,
  connection: E & Connection,
  { hints, requester }: Context,
): Remote<Spec, LiveNodePool, CapiChange> {
  const { rules, nodePool } = flavor;
  const writerFor = (pool: string, { uid: _uid, ...owner }: Owner): Writer => {
    const editor = {
      by: "node pool",
      rules,
      owner: { ...owner, ...(hints.attached === true && { attached: true }) },
    } as const;
    // Each edit checks who owns the pool.
    return { connection, owner, editor, annotation: poolAnnotation(pool), assertOurs: () => undefined };
  };
  async function clusterOf(clusterId: string, freshness: Freshness): Promise<Live | undefined> {
    const ref = flavor.parseId(clusterId)!;
    const live = await readLive(connection, ref.name, freshness === "fresh" ? "fresh" : "shared");
    if (isReferredTo(live?.cluster, ref, requester)) return live;
    return freshness === "fresh" ? undefined : clusterOf(clusterId, "fresh");
  }
  async function existingCluster(clusterId: string, freshness: Freshness): Promise<Cluster> {
    const live = await clusterOf(clusterId, freshness);
    if (live) return live.cluster;
    throw new Refusal(
      `its cluster "${flavor.parseId(clusterId)!.name}" is gone, or was replaced and has another id now.`,
    );
  }
  function poolIn(live: Live | undefined, clusterId: string, name: string): LiveNodePool | undefined {
    const leaving = live && poolOwners(live.cluster)(name).by === "node pool" && deploymentsOf(live).has(name);
    return live && (poolOf(live.cluster, name) || leaving) ? { ...live, clusterId, name } : undefined;
  }
  async function find(spec: Spec, freshness: Freshness): Promise<LiveNodePool | undefined> {
    const live = await clusterOf(spec.cluster, freshness);
    return poolIn(live, spec.cluster, spec.name) ?? (live && freshness === "shared" ? find(spec, "fresh") : undefined);
  }
  /** In whichever cluster has the name now. The pool's own claim says whether it is the same. */
  async function get(id: string, freshness: Freshness, { all = false } = {}): Promise<LiveNodePool | undefined> {
    const [clusterId, name] = partsOf(id);
    const live = await readLive(connection, flavor.parseId(clusterId)!.name, freshness, { all });
    return poolIn(live, clusterId, name) ?? (live && freshness !== "fresh" ? get(id, "fresh") : undefined);
  }
  function addition(cluster: Cluster, spec: Spec): CapiChange[] {
    const pool = nodePool.toPool(spec);
    const added = poolAddition({ pool: spec.name, path: [] }, nodePool.withDefaults?.(cluster, pool) ?? pool);
    return refuseImpossible([refusedIfStuck(added, { before: cluster, after: cluster })]);
  }
  const about = (live: LiveNodePool, operation: Reconciliation<Spec, LiveNodePool>): CapiReconciliation => ({
    ...operation,
    onObserved: (latest) => operation.onObserved({ ...live, ...latest }),
  });

  return {
    place: connection.place,
    authority: authorityOf(connection.http),
    find,
    get,
    inspect: (id) => get(id, "fresh", { all: true }),
    async follow(id, onChange) {
      const [clusterId, name] = partsOf(id);
      return poolIn(await followLive(connection, flavor.parseId(clusterId)!.name, onChange), clusterId, name);
    },
    now: () => connection.http.now(),
    prepare: (live, changes) => prepare(connection, live, changes),
    async create(spec, owner) {
      const [writer, known] = [writerFor(spec.name, owner), await existingCluster(spec.cluster, "fresh")];
      if (hasRecentField([nodePool.toPool(spec)])) await dryRunEdits(writer, known, addition(known, spec));
      const failure = await patchFailureIn(connection, edited(known, [addition(known, spec)[0]!.edit!], writer.editor));
      if (failure) throw new Refusal(`Cluster API would never build it: ${failure}.`);
      const cluster = await patchCluster(writer, known, (draft) =>
        applyEdits(draft, [addition(draft, spec)[0]!.edit!], writer.editor),
      );
      return { cluster, deployments: [], clusterId: spec.cluster, name: spec.name };
    },
    async setOwner(live, owner) {
      const writer = writerFor(live.name, owner);
      const claims = [owner.claim, poolOwners(live.cluster)(live.name).owner?.claim];
      const cluster = await patchCluster(writer, live.cluster, (draft) => {
        const { owner: current } = poolOwners(draft)(live.name);
        if (!claims.includes(current?.claim)) throw new Refusal(`it now belongs to ${describeOwner(current)}.`);
        if (poolOf(draft, live.name)) setPoolOwner(draft, live.name, writer.editor);
      });
      return { ...live, cluster };
    },
    reconcile: (live, changes, operation) =>
      reconcile(writerFor(live.name, operation.owner), live, changes, [live.name], about(live, operation)),
    async remove(live, permit, operation) {
      const { name: pool, cluster } = live;
      const pause = pauseOf(cluster, pool);
      if (pause) throw new Error(`not deleted: ${pause}, so the deletion would never end. End the pause first.`);
      const writer = writerFor(pool, operation.owner);
      const removal = poolRemoval(live, pool);
      let latest = cluster;
      await reconcile(writer, live, [removal], [], {
        ...operation,
        spec: {},
        authorize(_changes, pools) {
          const now = pools.find((each) => each.pool === pool);
          if (now?.autoscale || (now?.desired ?? 0) <= (removal.machines?.count ?? Infinity)) return permit;
          throw new Refusal(SCALED_UP);
        },
        onObserved: (seen) => (latest = seen.cluster),
      });
      const release = (draft: Cluster): void => {
        if (!poolOf(draft, pool) && ownsPool(draft, pool, writer.editor)) setPoolOwner(draft, pool, undefined);
      };
      // The machines are gone, and an annotation that stays holds nothing.
      await patchCluster(writer, latest, release).catch(() => undefined);
    },
    async dryRun(live, changes, spec, owner) {
      const cluster = live?.cluster ?? (await existingCluster(spec.cluster, "shared"));
      // Before a delete-first replacement the old pool is still there, and the dry run takes it out.
      const old = change({ effect: "deletes", edit: { op: "remove pool", pool: spec.name } as const });
      return dryRunEdits(writerFor(spec.name, owner), cluster, live ? changes : [old, ...addition(cluster, spec)]);
    },
    async preflight(live, changes, { spec, replacing: _replacing, ...context }) {
      if (!flavor.preflight) return;
      const cluster = live?.cluster ?? (await existingCluster(spec.cluster, "shared"));
      const { version, variables } = cluster.topology;
      const stages = demandsOf([{ changes: live ? changes : addition(cluster, spec) }], variables);
      return stages.flat().length > 0
        ? flavor.preflight({ ...context, connection, name: cluster.metadata.name, version, variables, stages })
        : undefined;
    },
    workloads: (live, { changes, ...question }) =>
      askWorkloads(
        connection,
        live,
        { ...question, changes: changes === "removal" ? [poolRemoval(live, live.name)] : changes },
        rules,
      ),
  };
}

export function nodePoolBackend<Spec extends NodePoolSpec, E extends Endpoint>(
  flavor: Flavor<Spec, E>,
): Backend<Spec, LiveNodePool, CapiChange> {
  const { rules, nodePool } = flavor;

  function plan(olds: Spec, news: Spec, context: PlanContext<LiveNodePool>): CapiChange[] {
    const { outputs, clusterChanges = [] } = context;
    const live = context.live && afterClusterUpdate(context.live, clusterChanges as CapiChange[], rules);
    const [from, given] = [nodePool.toPool(olds), nodePool.toPool(news)];
    const to = (live && nodePool.withDefaults?.(live.cluster, given, from)) ?? given;
    const count =
      (live && deploymentsOf(live).get(olds.name)?.counts.existing) ??
      own(outputs.poolStatus, olds.name)?.desired ??
      from.replicas;
    const moved = {
      name: olds.name !== news.name,
      cluster: flavor.parseId(olds.cluster)?.uid !== flavor.parseId(news.cluster)?.uid,
    };
    const replacements = (["name", "cluster"] as const)
      .filter((input) => moved[input])
      .map((input) =>
        change({
          effect: "replaces",
          pool: olds.name,
          fields: [
            {
              path: [input],
              before: olds[input],
              after: news[input],
              style: input === "cluster" ? "event" : undefined,
            },
          ],
          alongside: true,
          machines: { count },
          unchecked: uncheckedIf(isUnknown(news[input]), "unknownInput"),
        }),
      );
    return [...replacements, ...planNodePool(olds.name, from, to, { ...context, live }, rules)];
  }

  return {
    noun: "pool",
    schema: nodePool.schema,
    rules: (spec) => [...poolRules(nodePool.toPool(spec)), ...(nodePool.problems?.(spec) ?? [])],
    creation: (spec) => [poolAddition({ pool: spec.name, path: [] }, nodePool.toPool(spec))],
    plan,
    sizes: (spec) => ({ [spec.name]: sizeOf(nodePool.toPool(spec)) }),
    pools: (live) => poolStates(live),
    clusterOf: ({ cluster }) => flavor.parseId(cluster)?.name,
    identify: identifyNodePool,
    observe(live, declared, { adopting, beforeFailure: olds = declared } = {}) {
      const { name, cluster, connection, waitFor, timeouts } = declared;
      const found = poolOf(live.cluster, name);
      const ours = withEarlierTaints(nodePool.toPool(declared), nodePool.toPool(olds));
      const owns = !adopting && poolOwners(live.cluster)(name).by === "node pool" ? ownsOf(live.cluster) : {};
      const inputs = found
        ? nodePool.toInputs(declaredPool(live.cluster, found, withRecorded(ours, owns, found), rules))
        : declared;
      return {
        spec: copy({ ...inputs, name, cluster, connection, waitFor, timeouts }) as Spec,
        outputs: {
          name,
          clusterName: live.cluster.metadata.name,
          poolStatus: copy({ [name]: poolCounts(live).get(name) ?? {} }),
        },
        settled: isSettled(live, [name]),
        notReady: troubleOf(live, [name]),
        warnings: live.fault ? [live.fault] : undefined,
      };
    },
    address: (spec) => [spec.name, spec.cluster],
    connect: async (spec, session, context) =>
      remoteAt(flavor, withCollections(await nodePool.connect(spec, session)), context),
  };
}
