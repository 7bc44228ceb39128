import type { Freshness } from "../../core/backend";
import { ClusterGone, messageOf } from "../../core/errors";
import { HttpError } from "../../core/http/error";
import { hasUnknown } from "../../core/values";
import { Collection } from "../../kube/collection";
import type { ObjectRef } from "../../kube/id";
import { isReferredTo } from "../../kube/owner";
import { readSecret } from "../../kube/secret";
import { MACHINE_SETS } from "../api/kinds";
import { type Cluster, CLUSTER_NAME_LABEL, type Live } from "../model/cluster";
import { type CapiChange, isClassEdit, isOpenLine } from "../model/edits";
import { readWholeClass } from "./classes";
import type { Connection } from "./connection";

/** Only the cluster itself is needed, so a fault in reading its MachineDeployments hides them and no more. */
async function withDeployments({ deployments }: Connection, cluster: Cluster, fresh = false): Promise<Live> {
  const { name } = cluster.metadata;
  try {
    const group = await deployments.sharedGroup(name);
    if (!fresh || !group) return { cluster, deployments: group ?? [] };
    const { items } = await deployments.list();
    return { cluster, deployments: items.filter(({ metadata }) => metadata.labels?.[CLUSTER_NAME_LABEL] === name) };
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
  all = false,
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
  const timed = edits.some((edit) => edit.op === "set pool" && edit.from.rolloutAfter !== edit.to.rolloutAfter);
  const patched = edits.some(({ op }) => op.startsWith("set") || op === "add pool") || changes.some(isOpenLine);
  const { topology } = live.cluster;
  const rebases = edits.filter(isClassEdit).map(({ to }) => to);
  const next = rebases.reduce((named, to) => ({ ...named, ...to }), topology);
  const [clusterClass, nextClass, machineSets] = await Promise.all([
    patched ? readWholeClass(connection, topology) : undefined,
    rebases.length > 0 && !hasUnknown(rebases) ? readWholeClass(connection, next) : undefined,
    timed
      ? Collection.of(http, MACHINE_SETS, namespace)
          .sharedGroup(live.cluster.metadata.name)
          .catch(() => undefined)
      : undefined,
  ]);
  return { ...live, class: clusterClass, nextClass, machineSets, readAt: http.session.clock.now() };
}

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
