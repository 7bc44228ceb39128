import type { WordedBackend as Backend } from "../core/plan/worded-backend";
import { Collection } from "../kube/collection";
import type { ClusterSpec } from "./cluster-spec";
import { namespaceOf } from "./id";
import { clusterCreation, planCluster } from "./model/cluster-plan";
import { clusterDefaults } from "./model/defaults";
import { identify, observeCluster } from "./model/observe";
import type { FieldChange } from "./model/plan";
import { clusterRules } from "./model/rules";
import { clusterSchema } from "./model/schema";
import { CLUSTERS, type Live, POOLS_BY_CLUSTER, type WireCluster, type WirePool } from "./model/wire";
import { clusterJudge } from "./server/cluster-judge";
import { remoteFor } from "./server/remote";
import { connectToManagementCluster } from "../kube/connect";

export const worded: Backend<ClusterSpec, Live<WireCluster>, FieldChange> = {
  noun: "cluster",
  schema: clusterSchema,
  rules: clusterRules,
  creation: clusterCreation,
  plan: planCluster,
  identify,
  observe: observeCluster,
  address: (spec) => [spec.name, spec.namespace],
  async connect(spec, session) {
    const http = await connectToManagementCluster("hypershift", session, spec.connection);
    const poolsBeside = ({ metadata }: WireCluster): Collection<WirePool> =>
      Collection.of(http, POOLS_BY_CLUSTER, namespaceOf(metadata));
    return remoteFor<ClusterSpec, WireCluster>(http, namespaceOf(spec), {
      name: "HostedCluster",
      kind: CLUSTERS,
      defaults: clusterDefaults,
      poolsOf: (cluster) => poolsBeside(cluster).sharedGroup(cluster.metadata.name),
      judge: (cluster, changes, operation) => clusterJudge(poolsBeside(cluster), cluster, changes, operation),
    });
  },
};
