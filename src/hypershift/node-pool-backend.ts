import type { WordedBackend as Backend } from "../core/plan/worded-backend";
import { namespaceOf } from "./id";
import { poolDefaults } from "./model/defaults";
import { identify, observePool } from "./model/observe";
import type { FieldChange } from "./model/plan";
import { planPool, poolCreation } from "./model/pool-plan";
import { judgePool } from "./model/readiness";
import { poolRules } from "./model/rules";
import { poolSchema } from "./model/schema";
import { type Live, POOLS, type WirePool } from "./model/wire";
import type { PoolSpec } from "./pool-spec";
import { remoteFor } from "./server/remote";
import { connectToManagementCluster } from "../kube/connect";

export const worded: Backend<PoolSpec, Live<WirePool>, FieldChange> = {
  noun: "pool",
  schema: poolSchema,
  rules: poolRules,
  creation: poolCreation,
  plan: planPool,
  identify,
  observe: observePool,
  address: (spec) => [spec.name, spec.namespace],
  connect: async (spec, session) =>
    remoteFor<PoolSpec, WirePool>(
      await connectToManagementCluster("hypershift", session, spec.connection),
      namespaceOf(spec),
      {
        name: "NodePool",
        kind: POOLS,
        defaults: (inputs) => ({ ...poolDefaults(inputs), clusterName: inputs.cluster }),
        judge: (_pool, _changes, operation) => ({ readiness: (pool) => judgePool(pool, operation.spec) }),
      },
    ),
};
