import { z } from "zod";
import type { Requester } from "../core/backend";
import type { WordedBackend as Backend, WordedRemote as Remote } from "../core/plan/worded-backend";
import { Refusal } from "../core/errors";
import { isRequester } from "../core/lifecycle/ownership";
import type { MagnumChange } from "./model/group-plan";
import { isDeleting } from "./model/groups";
import { groupMark, ownerOf } from "./model/marks";
import { objectionsToCreate } from "./model/objections";
import { observeCluster } from "./model/observe";
import { clusterCreation, planCluster } from "./model/plan";
import { clusterRules, clusterSchema } from "./model/schema";
import { type Live, newCluster, type WireCluster, wireCluster } from "./model/wire";
import { reconcile, deleteAndWait, refuseFor, upgradeTarget } from "./server/reconcile";
import { declaredTemplate, listClusters, readLive, withGroups } from "./server/reads";
import { once, openSite, type Connection, versioned } from "./server/site";
import type { ClusterSpec } from "./spec";

const NEEDS_TRUST =
  "the login is an application credential. A Magnum that makes a Keystone trust for each cluster will fail this " +
  "create: use a password for it.";

/** Which of the clusters that share the name is meant. */
function choose(clusters: WireCluster[], { name, adopt }: ClusterSpec, requester: Requester): WireCluster | undefined {
  const named = clusters.filter((cluster) => cluster.name === name);
  const meant =
    named.find(({ uuid }) => uuid === adopt) ?? named.find(({ labels }) => isRequester(ownerOf(labels), requester));
  if (meant || adopt !== true || named.length < 2) return meant ?? named[0];
  throw new Refusal(`several have this name. Set \`adopt\` to one of ${named.map(({ uuid }) => uuid).join(", ")}.`);
}

function remoteAt(site: Connection, requester: Requester): Remote<ClusterSpec, Live, MagnumChange> {
  const mark = groupMark(requester);
  return {
    place: site.place,
    acceptsDuplicateNames: true,
    async find(spec, freshness) {
      const list = (): Promise<WireCluster[]> => listClusters(site);
      const clusters = await (freshness === "fresh" ? list() : once(site.http, ["clusters"], list));
      return withGroups(site, choose(clusters, spec, requester), mark);
    },
    get: (id) => readLive(site, id, mark),
    async create(spec, owner) {
      const template = await declaredTemplate(site, spec.clusterTemplate);
      const body = newCluster(spec, template, owner);
      const request = versioned(site, { method: "POST", path: "/clusters", body });
      const { uuid } = await site.http.json(z.object({ uuid: z.string() }), request);
      // It may not be readable yet, and no failed read may lose the UUID.
      return {
        cluster: wireCluster.parse({ ...body, uuid, status: "CREATE_IN_PROGRESS" }),
        groups: [],
        template,
        mark,
      };
    },
    reconcile: (live, changes, operation) => reconcile(site, live, changes, operation),
    remove: (live, operation) => deleteAndWait(site, live, operation),
    async dryRun(live, changes, spec) {
      if (live) await upgradeTarget(site, live, changes, spec);
      else refuseFor(objectionsToCreate(spec, await declaredTemplate(site, spec.clusterTemplate)));
      return !live && site.byApplicationCredential ? [NEEDS_TRUST] : [];
    },
  };
}

export const worded: Backend<ClusterSpec, Live, MagnumChange> = {
  noun: "cluster",
  schema: clusterSchema,
  rules: clusterRules,
  creation: clusterCreation,
  plan: planCluster,
  observe: observeCluster,
  identify: ({ cluster }) => ({
    id: cluster.uuid,
    uid: cluster.uuid,
    owner: ownerOf(cluster.labels),
    deleting: isDeleting(cluster),
  }),
  address: (spec) => [spec.name],
  connect: async (spec, session, { requester }) => remoteAt(await openSite(session, spec.connection), requester),
};
