import { adoptable } from "../../core/import/adoptable";
import { filtered, NO_INPUT, withoutEmpties, withoutSecrets } from "../../core/import/draft";
import type { Declaration, Importer } from "../../core/import/importer";
import type { OwnerLookup } from "../../core/import/owned";
import type { Fields } from "../../core/values";
import { unreadSettings } from "../api/cluster";
import { adapterFor } from "../api/kinds";
import type { Connection } from "../client/connection";
import { readClass } from "../client/classes";
import { listCandidates, poolInputs, poolsToDeclare, usersOwn } from "../import";
import type { Live, LivePool } from "../model/cluster";
import { isDefault } from "../model/variables";
import { backend } from "./cluster-backend";
import { openConnection } from "./reads";

async function declare(connection: Connection, live: Live, ownerLookup: OwnerLookup): Promise<Declaration> {
  const [{ namespace }, { cluster }] = [connection, live];
  const [{ topology }, { name, labels, annotations }] = [cluster, cluster.metadata];
  const leftOut = unreadSettings(adapterFor(cluster.apiVersion), cluster).map((field) => `${field}: ${NO_INPUT}`);
  const clusterClass = await readClass(connection, topology);
  const isSet = (variable: string, value: unknown): boolean => !isDefault(clusterClass, variable, value);
  const poolOf = (pool: LivePool): Fields =>
    withoutEmpties({
      class: pool.class,
      ...poolInputs(cluster, pool, leftOut),
      variables: withoutSecrets(pool.variables, `pools.${pool.name}.variables`, leftOut),
    });
  const inputs = withoutEmpties({
    namespace,
    class: topology.class,
    classNamespace: topology.classNamespace === namespace ? undefined : topology.classNamespace,
    version: topology.version,
    controlPlane: topology.controlPlane,
    clusterNetwork: topology.clusterNetwork,
    variables: withoutSecrets(filtered(topology.variables, isSet), "variables", leftOut),
    pools: Object.fromEntries(poolsToDeclare(cluster, leftOut).map((pool) => [pool.name, poolOf(pool)])),
    labels: usersOwn(labels),
    annotations: withoutSecrets(usersOwn(annotations), "annotations", leftOut),
  });
  return { type: "Cluster", name, ...adoptable(backend, live, { name }, { inputs, leftOut }, ownerLookup) };
}

export const importer: Importer = {
  module: "pulumi-pcdk/capi",
  alias: "capi",
  rewritesOwner: true,
  async list(session, { namespace = "default", ...target }, names) {
    const connection = await openConnection(session, { ...target, namespace });
    return listCandidates(connection, names, (live, ownerLookup) => declare(connection, live, ownerLookup));
  },
};
