import type { Backend, Observation, ObserveOptions, Owner, PlanContext, Remote } from "../core/backend";
import type { CommonSpec, Named } from "../core/common";
import { Refusal } from "../core/errors";
import { authorityOf } from "../core/http/authority";
import { describeOwner } from "../core/owner";
import { change, fieldChanges, isReplacement, refuseImpossible, uncheckedIf } from "../core/plan/change";
import { copy, entriesOf, isUnknown, keysOf, mapValues, sum } from "../core/values";
import { assertClaim, identityOf, OWNER_ANNOTATION, ownerOf, writeAnnotation } from "../kube/owner";
import { deleteAndWait } from "../kube/tracker";
import { type Connection, type Endpoint, withCollections } from "./client/connection";
import { dryRunCreate, dryRunEdits, hasRecentField } from "./client/dry-run";
import { followLive } from "./client/follow";
import { prepare, readLive } from "./client/reads";
import { reconcile } from "./client/reconcile";
import { causesAtTimeout } from "./client/stall";
import { askWorkloads } from "./client/workloads";
import { patchCluster, postCluster, type Writer } from "./client/writes";
import type { ClusterFlavor, NodePoolSpec } from "./flavor";
import { pauseOf } from "./model/annotations";
import { type Cluster, declaredPools, type Live, poolNames } from "./model/cluster";
import { controlPlaneMachines } from "./model/control-plane-forecast";
import { totalMachines } from "./model/counts";
import { type CapiChange, newCluster } from "./model/edits";
import { observeTopology, outputsOf, unrecordedIn } from "./model/observe";
import { declaredIn, OWNS_ANNOTATION, poolOwners, recordSoak, soakRecordOf, vanishedPools } from "./model/ownership";
import { planCreation, planTopology, workersOnly } from "./model/plan";
import { withEarlierTaints } from "./model/pool";
import { CONTROL_PLANE, recordPoolEdit } from "./model/pool-ownership";
import { poolStates, sizeOf } from "./model/pool-states";
import { isSettled, troubleOf } from "./model/readiness";
import { demandsOf, stages, teardown } from "./model/stages";

type Flavor<Spec extends Named<CommonSpec>, E extends Endpoint> = Omit<
  ClusterFlavor<Spec, NodePoolSpec, E>,
  "nodePool"
>;

/** The pools that go with the cluster although other resources, or nobody, declare them. */
function othersPools(cluster: Cluster): string[] {
  const ownerOf = poolOwners(cluster);
  return poolNames(cluster)
    .filter((pool) => ownerOf(pool).by !== "cluster")
    .map((pool) => `pool "${pool}" goes with the cluster. It belongs to ${describeOwner(ownerOf(pool).owner)}.`);
}

function remoteAt<Spec extends Named<CommonSpec>, E extends Endpoint>(
  flavor: Flavor<Spec, E>,
  connection: E & Connection,
  reachedBy: Spec,
): Remote<Spec, Live, CapiChange> {
  const { rules, appliesVariables } = flavor;
  /** `claims` are those that the cluster may bear beside the owner's. */
  const writerFor = (owner: Owner, ...claims: (string | undefined)[]): Writer => ({
    connection,
    owner,
    appliesVariables,
    editor: { by: "cluster", rules },
    annotation: OWNER_ANNOTATION,
    assertOurs: (cluster) => assertClaim(cluster, owner.claim, ...claims),
  });
  const identified = <L extends Live | undefined>(live: L): L =>
    live && { ...live, id: flavor.cluster.formatId(live.cluster, reachedBy, connection) };
  const nameIn = (id: string): string => flavor.parseId(id)?.name ?? "";
  const requested = (spec: Spec, owner: Owner): Cluster =>
    newCluster(flavor.cluster.toTopology(spec, { connection }), rules, owner);
  const poolsIn = (spec: Spec): string[] => keysOf(declaredPools(flavor.cluster.toTopology(spec)));
  return {
    place: connection.place,
    authority: authorityOf(connection.http),
    find: async (spec, freshness) => identified(await readLive(connection, spec.name, freshness)),
    get: async (id, freshness) => identified(await readLive(connection, nameIn(id), freshness)),
    inspect: async (id) => identified(await readLive(connection, nameIn(id), "fresh", { all: true })),
    follow: async (id, onChange) => identified(await followLive(connection, nameIn(id), onChange)),
    now: () => connection.http.now(),
    prepare: (live, changes) => prepare(connection, live, changes),
    async create(spec, owner) {
      refuseImpossible(planCreation(flavor.cluster.toTopology(spec), rules));
      const cluster = requested(spec, owner);
      const { pools, controlPlane = {}, classNamespace } = cluster.topology;
      if (classNamespace || hasRecentField([controlPlane, ...pools])) await dryRunCreate(connection, cluster, rules);
      return identified({ cluster: await postCluster(connection, cluster, rules), deployments: [] });
    },
    async setOwner(live, owner, adopted) {
      const cluster = await patchCluster(writerFor(owner, ownerOf(live.cluster)?.claim), live.cluster, (draft) => {
        const taken = adopted && poolsIn(adopted).find((pool) => poolOwners(draft)(pool).by === "node pool");
        if (taken) throw new Refusal(`pool "${taken}" belongs to a NodePool. Adopt the cluster without it first.`);
        writeAnnotation(draft, OWNER_ANNOTATION, owner);
        if (!adopted) return;
        const declared = flavor.cluster.toTopology(adopted);
        writeAnnotation(draft, OWNS_ANNOTATION, declaredIn(declared));
        recordPoolEdit(draft, CONTROL_PLANE, {}, declared.controlPlane ?? {});
      });
      return { ...live, cluster };
    },
    recordSoak: (live, owner, record) =>
      patchCluster(writerFor(owner), live.cluster, (draft) => recordSoak(draft, record)),
    reconcile(live, changes, operation) {
      const ownerOf = poolOwners(live.cluster);
      const ours = poolsIn(operation.spec).filter(
        (pool) => ownerOf(pool).by !== "node pool" || changes.some((change) => change.pool === pool),
      );
      return reconcile(writerFor(operation.owner), live, changes, ours, operation);
    },
    async remove({ cluster, fault }, permit, operation) {
      const pause = pauseOf(cluster);
      if (pause) throw new Error(`not deleted: ${pause}, so the deletion would never end. End the pause first.`);
      for (const warning of [...othersPools(cluster), ...(fault ? [fault] : [])]) await operation.warn(warning);
      const writer = writerFor(operation.owner);
      return deleteAndWait(
        connection.clusters,
        cluster,
        permit,
        (current) => {
          writer.assertOurs(current);
          const added = poolNames(current).find((pool) => !poolNames(cluster).includes(pool));
          if (added) throw new Refusal(`not deleted: pool "${added}" was added just now. Run the command again.`);
        },
        operation,
        async (current) => [
          ...[current.status.totals?.deletionHook ?? []].flat(),
          ...(await causesAtTimeout(connection, current)),
        ],
      );
    },
    dryRun: (live, changes, spec, owner) =>
      live
        ? dryRunEdits(writerFor(owner), live.cluster, changes)
        : dryRunCreate(connection, requested(spec, owner), rules),
    async preflight(live, changes, { spec, replacing, ...context }) {
      const topology = flavor.cluster.toTopology(spec);
      const { name, version, variables, fixedVariables } = topology;
      const plan = live ? stages(changes, live.cluster, poolsIn(spec)) : [{ changes }];
      const all = { ...fixedVariables, ...variables };
      const demands = [...(replacing ? [teardown(replacing)] : []), ...demandsOf(plan, all)];
      const request = { ...context, connection, name, version, variables: all, stages: demands };
      if (!live) return flavor.preflight?.({ ...request, class: topology });
      const mayRollAll = changes.some(({ edit, effect }) => edit?.op === "set variable" && effect === "rolls");
      const mayRoll = mayRollAll ? teardown(live).map((pool) => ({ ...pool, desired: pool.existing })) : [];
      return [...demands.flat(), ...mayRoll].length > 0 ? flavor.preflight?.({ ...request, mayRoll }) : undefined;
    },
    workloads: (live, question) => askWorkloads(connection, live, question, rules),
  };
}

export function clusterBackend<Spec extends Named<CommonSpec>, E extends Endpoint>(
  flavor: Flavor<Spec, E>,
): Backend<Spec, Live, CapiChange> {
  const { rules, cluster: own } = flavor;

  function replacements(olds: Spec, news: Spec, { live, outputs }: PlanContext<Live>): CapiChange[] {
    const renamed = {
      fields: fieldChanges(olds.name, news.name, ["name"]),
      unchecked: uncheckedIf(isUnknown(news.name), "unknownInput"),
      alongside: true,
    };
    const inState = sum(Object.values(outputs.poolStatus).map(({ desired = NaN }) => desired));
    // Where upgrades are ours, so is the control plane.
    const ofControlPlane = live && rules.upgrades === "patch" ? controlPlaneMachines(live) : undefined;
    const total = (live ? (totalMachines(live) ?? NaN) : inState) + (ofControlPlane ?? 0);
    const count = Number.isNaN(total) ? undefined : total;
    const uncounted = ofControlPlane === undefined ? workersOnly(rules) : undefined;
    const warnings = live && othersPools(live.cluster);
    const pause = live && pauseOf(live.cluster);
    const note = `needs a new cluster, and the old one cannot be deleted because ${pause}. End the pause first.`;
    return [renamed, ...own.replacements(olds, news, live)]
      .filter(({ fields }) => fields.length > 0)
      .map((cause) => change({ ...cause, effect: "replaces", note: uncounted, machines: { count }, warnings }))
      .map((line) => (pause && isReplacement(line) ? { ...line, effect: "refused", note } : line));
  }

  function plan(olds: Spec, news: Spec, context: PlanContext<Live>): CapiChange[] {
    const [before, after] = [own.toTopology(olds, { other: news }), own.toTopology(news, { other: olds })];
    const changes = [...replacements(olds, news, context), ...planTopology(before, after, context, rules)];
    return own.review?.(changes, olds, news, context) ?? changes;
  }

  function observe(
    live: Live,
    declared: Spec,
    { adopting = false, beforeFailure }: ObserveOptions<Spec> = {},
  ): Observation<Spec> {
    const topology = own.toTopology(declared, { halfWritten: !!beforeFailure });
    if (beforeFailure) {
      const { pools, controlPlane } = own.toTopology(beforeFailure);
      const earlier = new Map(entriesOf(pools));
      topology.pools &&= mapValues(topology.pools, (pool, name) => withEarlierTaints(pool, earlier.get(name)));
      topology.controlPlane &&= withEarlierTaints(topology.controlPlane, controlPlane);
    }
    const found = observeTopology(live, topology, adopting, rules);
    const pools = keysOf(declaredPools(found));
    const spec = copy(own.toInputs(found, declared, live.cluster));
    return {
      spec,
      outputs: outputsOf(live, pools),
      settled: isSettled(live, pools) && vanishedPools(live.cluster).length === 0,
      notReady: troubleOf(live, [...pools, ...vanishedPools(live.cluster)]),
      soak: soakRecordOf(live.cluster),
      warnings: live.fault ? [live.fault] : undefined,
      unrecorded: unrecordedIn(found, topology, rules),
    };
  }

  return {
    noun: "cluster",
    labelsAt: ["labels"],
    schema: own.schema,
    rules: (spec) => own.problems(spec),
    creation: (spec) => planCreation(own.toTopology(spec), rules),
    plan,
    warnings: (news, context) => own.warnings?.(news, context) ?? [],
    observe,
    sizes: (spec) => mapValues(declaredPools(own.toTopology(spec)), sizeOf),
    pools: (live) => poolStates(live),
    isPaused: (spec) => own.toTopology(spec).paused === true,
    identify: ({ cluster, id = "" }) => ({ id, ...identityOf(cluster) }),
    address: (spec) => [spec.name, ...own.address(spec)],
    connect: async (spec, session) => remoteAt(flavor, withCollections(await own.connect(spec, session)), spec),
  };
}
