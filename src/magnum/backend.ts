import { z } from "zod";
import type { Backend, Remote, Requester } from "../core/backend";
import { Refusal } from "../core/errors";
import { isRequester } from "../core/owner";
import { checkCreate } from "./model/create-checks";
import type { MagnumChange } from "./model/edit";
import { isDeleting } from "./model/groups";
import { ownerOf } from "./model/labels";
import { observeCluster } from "./model/observe";
import { clusterCreation, planCluster } from "./model/plan";
import { declaredSizes, poolStates } from "./model/pool-states";
import { clusterRules, clusterSchema } from "./model/schema";
import { defaultGroups, type Live, newCluster, type WireCluster, wireCluster } from "./model/wire";
import { preflight } from "./preflight";
import { connect, type Connection, once, versioned } from "./server/connection";
import { complete, declaredTemplate, listClusters, type Reader, readLive, withGroups } from "./server/reads";
import { reconcile, upgradeTarget } from "./server/reconcile";
import { deleteAndWait } from "./server/writes";
import type { ClusterSpec } from "./spec";

const NEEDS_PASSWORD =
  "the login is an application credential. Magnum makes a Keystone trust or another application credential for each " +
  "cluster, which Keystone may refuse to this login. If the create fails so, use a password for it.";

/** Which of the clusters that share the name is meant. */
function choose(clusters: WireCluster[], { name, adopt }: ClusterSpec, requester: Requester): WireCluster | undefined {
  const named = clusters.filter((cluster) => cluster.name === name);
  const meant =
    named.find(({ uuid }) => uuid === adopt) ?? named.find(({ labels }) => isRequester(ownerOf(labels), requester));
  if (meant || adopt !== true || named.length < 2) return meant ?? named[0];
  throw new Refusal(`several have this name. Set \`adopt\` to one of ${named.map(({ uuid }) => uuid).join(", ")}.`);
}

function remoteAt(magnum: Connection, reader: Reader): Remote<ClusterSpec, Live, MagnumChange> {
  const { requester } = reader;
  return {
    place: magnum.place,
    acceptsDuplicateNames: true,
    async find(spec, freshness) {
      const list = (): Promise<WireCluster[]> => listClusters(magnum);
      const clusters = await (freshness === "fresh" ? list() : once(magnum.http, ["clusters"], list));
      return complete(await withGroups(magnum, choose(clusters, spec, requester), reader));
    },
    get: (id) => readLive(magnum, id, reader),
    async create(spec, owner) {
      const template = await declaredTemplate(magnum, spec.clusterTemplate);
      const body = newCluster(spec, template, owner);
      const request = versioned(magnum, { method: "POST", path: "/clusters", body });
      const { uuid } = await magnum.http.json(z.object({ uuid: z.string() }), request);
      // It may not be readable yet, and no failed read may lose the UUID.
      const cluster = wireCluster.parse({ ...body, uuid, status: "CREATE_IN_PROGRESS" });
      return { cluster, groups: defaultGroups(spec), template, requester };
    },
    reconcile: (live, changes, operation) => reconcile(magnum, live, changes, operation),
    remove: (live, permit, operation) => deleteAndWait(magnum, live, permit, operation),
    preflight: (live, changes, context) => preflight(magnum, live, changes, context),
    async dryRun(live, changes, spec) {
      if (live) return upgradeTarget(magnum, complete(live), changes, spec).then(() => []);
      const { refusal, warnings } = checkCreate(spec, await declaredTemplate(magnum, spec.clusterTemplate));
      if (refusal) throw new Refusal(refusal);
      return [...warnings, ...(magnum.byApplicationCredential ? [NEEDS_PASSWORD] : [])];
    },
  };
}

export const backend: Backend<ClusterSpec, Live, MagnumChange> = {
  noun: "cluster",
  schema: clusterSchema,
  rules: clusterRules,
  creation: clusterCreation,
  plan: planCluster,
  observe: observeCluster,
  sizes: declaredSizes,
  pools: poolStates,
  identify: ({ cluster }) => ({
    id: cluster.uuid,
    uid: cluster.uuid,
    owner: ownerOf(cluster.labels),
    createdAt: Date.parse(cluster.created_at ?? "") || undefined,
    deleting: isDeleting(cluster),
  }),
  address: (spec) => [spec.name],
  connect: async ({ connection, clusterTemplate }, session, { requester }) =>
    remoteAt(await connect(session, connection), { requester, clusterTemplate }),
};
