import type { Freshness } from "../../core/backend";
import { ClusterGone, messageOf } from "../../core/errors";
import { HttpError } from "../../core/http/error";
import { isMachinePool } from "../../core/plan/pool-names";
import { hasUnknown } from "../../core/values";
import { ALL_NAMESPACES, Collection, type Kind } from "../../kube/collection";
import type { KubeObject } from "../../kube/object";
import type { ObjectRef } from "../../kube/id";
import { isReferredTo } from "../../kube/owner";
import { readSecret } from "../../kube/secret";
import { EXTENSION_CONFIGS, MACHINE_SETS, MACHINES } from "../api/kinds";
import { type Cluster, CLUSTER_NAME_LABEL, type Deployment, type Live, poolNames } from "../model/cluster";
import { liveOf } from "../model/counts";
import { type CapiChange, isClassEdit, isOpenLine } from "../model/edits";
import { readWholeClass } from "./classes";
import type { Connection, Endpoint } from "./connection";
import { readControlPlane } from "./control-plane";

/** Only the cluster itself is needed, so a fault in reading its MachineDeployments hides them and no more. */
async function withDeployments(connection: Connection, cluster: Cluster, fresh = false): Promise<Live> {
  const { name } = cluster.metadata;
  async function groupIn(collection: Collection<Deployment>): Promise<Deployment[] | undefined> {
    const group = await collection.sharedGroup(name);
    if (!fresh || !group) return group;
    const { items } = await collection.list();
    return items.filter(({ metadata }) => metadata.labels?.[CLUSTER_NAME_LABEL] === name);
  }
  // One that has left the topology may still have machines.
  const mayHaveMachinePools = connection.anyClass || poolNames(cluster).some(isMachinePool);
  try {
    const [deployments, machinePools] = await Promise.all([
      groupIn(connection.deployments),
      mayHaveMachinePools ? groupIn(connection.machinePools) : [],
    ]);
    return liveOf(cluster, deployments, machinePools);
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    return { cluster, deployments: [], fault: `its MachineDeployments could not be read: ${messageOf(error)}` };
  }
}

/** A cluster by name. Its MachineDeployments come from the list that the run shares, unless `all` must be fresh. */
export async function readLive(
  connection: Connection,
  name: string,
  freshness: Freshness,
  { all = false } = {},
): Promise<Live | undefined> {
  const problem = connection.nameProblem?.(name);
  if (problem) throw new Error(`the cluster name ${problem}`);
  const cluster = await connection.clusters.get(name, freshness);
  return cluster && withDeployments(connection, cluster, all);
}

export async function existingLive(connection: Connection, name: string): Promise<Live> {
  const live = await readLive(connection, name, "shared");
  if (!live) throw new Error(`there is no cluster "${name}" at ${connection.place}`);
  return live;
}

/** Every cluster of the namespace, by name. */
export async function listLive(connection: Connection): Promise<Live[]> {
  const { items } = await connection.clusters.list();
  const sorted = items.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  return Promise.all(sorted.map((cluster) => withDeployments(connection, cluster)));
}

/** Adds what a forecast of these changes needs beyond the cluster and its MachineDeployments. */
export async function prepare<L extends Live>(connection: Connection, live: L, changes: CapiChange[]): Promise<L> {
  const { http, namespace } = connection;
  const edits = changes.flatMap(({ edit }) => edit ?? []);
  const isTimed = (op: "set pool" | "set control plane"): boolean =>
    edits.some((edit) => edit.op === op && edit.from.rolloutAfter !== edit.to.rolloutAfter);
  const patched = edits.some(({ op }) => op.startsWith("set") || op === "add pool") || changes.some(isOpenLine);
  const { cluster } = live;
  const { topology, metadata, status } = cluster;
  const rebases = edits.filter(isClassEdit).map(({ to }) => to);
  const next = rebases.reduce((named, to) => ({ ...named, ...to }), topology);
  const hasControlPlane = connection.anyClass && status.totals?.hasControlPlaneMachines !== false;
  const ofCluster = <T extends KubeObject>(kind: Kind<T>[]): Promise<T[] | undefined> =>
    Collection.of(http, kind, namespace)
      .sharedGroup(metadata.name)
      .catch(() => undefined);
  const [clusterClass, nextClass, machineSets, machines, controlPlane, updatesInPlace] = await Promise.all([
    patched || hasControlPlane ? readWholeClass(connection, topology) : undefined,
    rebases.length > 0 && !hasUnknown(rebases) ? readWholeClass(connection, next) : undefined,
    isTimed("set pool") ? ofCluster(MACHINE_SETS) : undefined,
    isTimed("set control plane") ? ofCluster(MACHINES) : undefined,
    hasControlPlane ? readControlPlane(connection, cluster) : undefined,
    patched && offersInPlaceUpdates(connection),
  ]);
  const readAt = http.session.clock.now();
  return { ...live, class: clusterClass, nextClass, machineSets, machines, controlPlane, updatesInPlace, readAt };
}

/** The gate `InPlaceUpdates` does not show, but it does nothing without such an extension. */
export const offersInPlaceUpdates = async ({ http, anyClass }: Endpoint): Promise<boolean> =>
  anyClass === true &&
  http.shared(["in-place updates"], async () => {
    const listing = await Collection.of(http, EXTENSION_CONFIGS, ALL_NAMESPACES)
      .list()
      .catch(() => undefined);
    return (listing?.items ?? []).some(({ hooks }) => hooks.some((hook) => hook.startsWith("CanUpdateMachine")));
  });

/** Cluster API keeps it in a Secret. */
export async function readKubeconfig(
  { http, namespace, clusters }: Connection,
  ref: ObjectRef,
): Promise<string | undefined> {
  const { name } = ref;
  // Another cluster may have taken the name, and its kubeconfig would send workloads there.
  const isSame = async (freshness: Freshness): Promise<boolean> =>
    isReferredTo(await clusters.get(name, freshness), ref, http.session.stack);
  if (!(await isSame("shared")) && !(await isSame("fresh"))) throw new ClusterGone();
  return readSecret(http, namespace, `${name}-kubeconfig`, "value");
}
