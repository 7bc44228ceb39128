import type { Backend } from "../core/backend";
import { messageOf } from "../core/errors";
import { isTransient } from "../core/http/error";
import { Collection } from "../kube/collection";
import type { ClusterSpec } from "./cluster-spec";
import { namespaceOf } from "./id";
import { cleanupWarnings, clusterCreation, leftInCloud, mayReachMachines, planCluster } from "./model/cluster-plan";
import { clusterDefaults } from "./model/defaults";
import { liveFields } from "./model/manifest";
import { identify, observeCluster, poolState } from "./model/observe";
import type { ObjectChange } from "./model/plan";
import { clusterRules } from "./model/rules";
import { clusterSchema } from "./model/schema";
import { CLUSTERS, type Live, POOLS_BY_CLUSTER, type WireCluster, type WirePool } from "./model/wire";
import { clusterExpectation } from "./server/expectations";
import { remoteFor } from "./server/remote";
import { connectToManagementCluster } from "../kube/connect";

export const backend: Backend<ClusterSpec, Live<WireCluster>, ObjectChange> = {
  noun: "cluster",
  labelsAt: ["metadata", "labels"],
  schema: clusterSchema,
  rules: clusterRules,
  creation: clusterCreation,
  plan: planCluster,
  warnings: cleanupWarnings,
  sizes: () => ({}),
  pools: ({ pools }) => pools?.map(poolState),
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
      clusterOf: ({ metadata }) => metadata.name,
      async poolsOf(cluster) {
        try {
          return { pools: await poolsBeside(cluster).sharedGroup(cluster.metadata.name) };
        } catch (error) {
          if (!isTransient(error)) throw error;
          return { poolsError: messageOf(error) };
        }
      },
      needsOperator: (cluster, changes) =>
        changes.some(
          ({ fields }) =>
            fields.some(({ path }) => path[0] !== "metadata") || mayReachMachines(fields, liveFields(cluster)),
        ),
      expectation: (cluster, changes, operation) =>
        clusterExpectation(poolsBeside(cluster), cluster, changes, operation),
      deleting: "its pools and its control plane go first",
      leftBehind: (cluster) => leftInCloud(liveFields(cluster)),
    });
  },
};
