import type { Backend, Remote } from "../core/backend";
import { refuseImpossible } from "../core/plan/change";
import type { NvkeChange } from "./model/change";
import { poolStates, sizesOf } from "./model/counts";
import { ownerIn } from "./model/ownership";
import { observeCluster } from "./model/observe";
import { clusterCreation, clusterWarnings, planCluster } from "./model/cluster-plan";
import { newCluster } from "./model/requests";
import { clusterRules } from "./model/rules";
import { clusterSchema } from "./model/schema";
import { isDeleting, type Live } from "./model/wire";
import { Api } from "./server/api";
import { reconcile, remove } from "./server/reconcile";
import { releaseWarnings } from "./server/releases";
import type { ClusterSpec } from "./spec";

/** There is no `setOwner`, since NVKE cannot rewrite an annotation, and no `dryRun`, since it has none. */
const remoteAt = (api: Api): Remote<ClusterSpec, Live, NvkeChange> => ({
  place: api.place,
  authority: api.authority,
  async find({ name }) {
    const cluster = await api.clusterNamed(name);
    return cluster && api.withNodes(cluster);
  },
  get: (id) => api.live(id),
  async preflight(live, changes, { spec, preview, warn }) {
    if (!preview) return;
    for (const warning of await releaseWarnings(api, spec, live && changes)) await warn(warning);
  },
  async create(spec, owner) {
    refuseImpossible(clusterCreation(spec));
    return api.create(newCluster(spec, owner));
  },
  reconcile: (live, changes, operation) => reconcile(api, live, changes, operation),
  remove: (live, permit, operation) => remove(api, live, permit, operation),
});

export const backend: Backend<ClusterSpec, Live, NvkeChange> = {
  noun: "cluster",
  schema: clusterSchema,
  rules: clusterRules,
  creation: clusterCreation,
  plan: planCluster,
  warnings: clusterWarnings,
  observe: observeCluster,
  sizes: sizesOf,
  pools: poolStates,
  identify: ({ cluster, unread }) => ({
    id: cluster.id,
    uid: cluster.id,
    owner: ownerIn(cluster.controlPlaneConfig),
    createdAt: Date.parse(cluster.createdAt ?? "") || undefined,
    deleting: isDeleting(cluster),
    incomplete: unread,
  }),
  address: (spec) => [spec.name],
  connect: (spec, session, { requester }) => remoteAt(new Api(session, spec.connection, requester)),
};
