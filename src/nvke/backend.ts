import { fromWorded } from "../core/plan/worded-backend";
import type { WordedBackend as Backend, WordedRemote as Remote } from "../core/plan/worded-backend";
import { refuseImpossible } from "../core/lifecycle/planning";
import type { NvkeChange } from "./model/change";
import { ownerIn } from "./model/marks";
import { observeCluster } from "./model/observe";
import { clusterCreation, clusterWarnings, planCluster } from "./model/plan";
import { newCluster } from "./model/requests";
import { clusterRules } from "./model/rules";
import { clusterSchema } from "./model/schema";
import { isDeleting, type Live } from "./model/wire";
import { Api } from "./server/api";
import { reconcile, remove } from "./server/reconcile";
import type { ClusterSpec } from "./spec";

/** There is no `mark`, since NVKE cannot rewrite one, and no `rehearse`, since it has no dry run. */
const remoteAt = (api: Api): Remote<ClusterSpec, Live, NvkeChange> => ({
  place: api.place,
  find: async ({ name }) => api.whole(await api.clusterNamed(name)),
  get: async (id) => api.whole(await api.cluster(id)),
  async create(spec, owner) {
    refuseImpossible(clusterCreation(spec).map(fromWorded));
    return api.create(newCluster(spec, owner));
  },
  reconcile: (live, changes, operation) => reconcile(api, live, changes, operation),
  remove: (live, operation) => remove(api, live, operation),
});

export const worded: Backend<ClusterSpec, Live, NvkeChange> = {
  noun: "cluster",
  schema: clusterSchema,
  rules: clusterRules,
  creation: clusterCreation,
  plan: planCluster,
  warnings: clusterWarnings,
  observe: observeCluster,
  identify: ({ cluster }) => ({
    id: cluster.id,
    uid: cluster.id,
    owner: ownerIn(cluster.controlPlaneConfig),
    deleting: isDeleting(cluster),
  }),
  address: (spec) => [spec.name],
  connect: (spec, session, { requester }) => remoteAt(new Api(session, spec.connection, requester)),
};
