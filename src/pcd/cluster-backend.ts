import type { Owner } from "../core/backend";
import type { WordedBackend as Backend, WordedRemote as Remote } from "../core/plan/worded-backend";
import { Refusal } from "../core/errors";
import { keysOf } from "../core/values";
import { assertClaim, OWNER_ANNOTATION, ownerOf, writeAnnotation } from "../kube/owner";
import { deleteAndWait } from "../kube/tracker";
import { formatId, parseId } from "./id";
import { newCluster, type PcdChange } from "./model/edits";
import { declaredIn, holdersOf, OWNS_ANNOTATION } from "./model/marks";
import { observeCluster, refOf } from "./model/observe";
import { clusterCreation, clusterWarnings, planCluster } from "./model/plan";
import { clusterRules, clusterSchema } from "./model/schema";
import type { Live, WireCluster } from "./model/wire";
import { reconcile } from "./server/reconcile";
import { dryRun, dryRunEdits } from "./server/dry-run";
import { openSite, readLive, type Connection } from "./server/site";
import { patchCluster, postCluster, type Writer } from "./server/writes";
import { type ClusterSpec, isByoh } from "./spec";

/** `claims` are those that the cluster may bear beside the owner's. */
function writerFor(site: Connection, owner: Owner, ...claims: (string | undefined)[]): Writer {
  const assertOurs = (cluster: WireCluster): void => assertClaim(cluster, owner.claim, ...claims);
  return { site, owner, editor: { by: "cluster" }, mark: OWNER_ANNOTATION, assertOurs };
}

function remoteAt(site: Connection, unit: ClusterSpec["deploymentUnit"]): Remote<ClusterSpec, Live, PcdChange> {
  // The id must lead back here, so it has the tenant as we reached it, not as the server defaulted it.
  const placed = (live: Live | undefined): Live | undefined =>
    live && { ...live, origin: { namespace: site.namespace, unit } };
  return {
    place: site.place,
    find: async (spec, freshness) => placed(await readLive(site, spec.name, freshness)),
    get: async (id, freshness) => placed(await readLive(site, parseId(id)?.name ?? "", freshness)),
    create: async (spec, owner) =>
      placed({ cluster: await postCluster(site, newCluster(spec, owner)), deployments: [] })!,
    async setOwner(live, owner, adopted) {
      const cluster = await patchCluster(
        writerFor(site, owner, ownerOf(live.cluster)?.claim),
        live.cluster,
        (draft) => {
          const holderOf = holdersOf(draft);
          const taken = keysOf(adopted?.pools).find((pool) => holderOf(pool).by === "node pool");
          if (taken) throw new Refusal(`pool "${taken}" belongs to a NodePool. Adopt the cluster without it first.`);
          writeAnnotation(draft, OWNER_ANNOTATION, owner);
          if (adopted) writeAnnotation(draft, OWNS_ANNOTATION, declaredIn(adopted));
        },
      );
      return { ...live, cluster };
    },
    reconcile: ({ cluster }, changes, operation) => {
      const holderOf = holdersOf(cluster);
      const pools = keysOf(operation.spec.pools).filter(
        (pool) => holderOf(pool).by === "cluster" || changes.some((change) => change.pool === pool),
      );
      return reconcile(writerFor(site, operation.owner), cluster, changes, pools, operation);
    },
    remove: ({ cluster }, operation) => {
      const writer = writerFor(site, operation.owner);
      return deleteAndWait(site.clusters, cluster, (current) => writer.assertOurs(current), operation);
    },
    dryRun: (live, changes, spec, owner) =>
      live
        ? dryRunEdits(writerFor(site, owner), live.cluster, changes)
        : dryRun(site, isByoh(spec), clusterCreation(spec), () => postCluster(site, newCluster(spec, owner), true)),
  };
}

export const worded: Backend<ClusterSpec, Live, PcdChange> = {
  noun: "cluster",
  schema: clusterSchema,
  rules: clusterRules,
  creation: clusterCreation,
  plan: planCluster,
  warnings: clusterWarnings,
  observe: observeCluster,
  identify: ({ cluster, origin }) => ({
    id: formatId({ ...refOf(cluster), ...origin }),
    uid: cluster.metadata.uid,
    owner: ownerOf(cluster),
    deleting: cluster.metadata.deletionTimestamp !== undefined,
  }),
  address: (spec) => [spec.name, spec.deploymentUnit],
  connect: async (spec, session) => remoteAt(await openSite(session, spec), spec.deploymentUnit),
};
