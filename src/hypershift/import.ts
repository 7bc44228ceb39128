import { messageOf } from "../core/errors";
import { adoptable } from "../core/import/adoptable";
import { type Draft, filtered, withoutDefaults, withoutEmpties, withoutSecrets } from "../core/import/draft";
import type { Declaration, Importer } from "../core/import/importer";
import type { OwnerLookup } from "../core/import/owned";
import { describeOwner, isSameStack } from "../core/owner";
import type { Fields } from "../core/values";
import { connectToManagementCluster } from "../kube/connect";
import { isBookkeeping } from "../kube/fields";
import { isManagersMark, otherManagers } from "../kube/managers";
import { ownerOf } from "../kube/owner";
import type { ClusterSpec } from "./cluster-spec";
import { backend as clusterBackend } from "./hosted-cluster-backend";
import { DEFAULT_NAMESPACE, namespaceOf } from "./id";
import { clusterDefaults, poolDefaults } from "./model/defaults";
import { isZeroValue, liveFields } from "./model/manifest";
import { identify } from "./model/observe";
import { isPaused, type Live, PREFIX, type WireCluster, type WireObject, type WirePool } from "./model/wire";
import { backend as poolBackend } from "./node-pool-backend";
import type { PoolSpec } from "./pool-spec";
import { listHostedClusters } from "./server/lookups";

/** What the API server fills in. */
const PLATFORM_DEFAULTS = { aws: { endpointAccess: "Public", multiArch: false } };

/** The operator's own notes. Users give it orders with other annotations under the same prefix. */
const isOperatorsNote = (key: string): boolean =>
  key.startsWith(`${PREFIX}nodePool`) || key === `${PREFIX}HasBeenAvailable`;

/** The fields of an object, without those that `defaults` or the operator fill in. */
function draftOf(object: WireObject, defaults: Fields): Draft {
  const leftOut = isPaused(object.spec) ? ["pausedUntil: a pause is not imported"] : [];
  const { metadata, pausedUntil, clusterID, clusterName, replicas, autoScaling, ...fields } = liveFields(object);
  const { release, platform, ...rest } = withoutDefaults(fields, defaults);
  const { labels, annotations } = object.metadata;
  const notes = filtered(annotations, (key) => !isBookkeeping(key) && !isManagersMark(key) && !isOperatorsNote(key));
  const inputs = withoutEmpties({
    release,
    platform: { type: object.spec.platform.type, ...(platform as Fields) },
    ...filtered(rest, (_key, value) => !isZeroValue(value)),
    metadata: withoutEmpties({
      labels: filtered(labels, (key) => !key.startsWith(PREFIX) && !isManagersMark(key)),
      annotations: withoutSecrets(notes, "metadata.annotations", leftOut),
    }),
  });
  return { inputs, leftOut };
}

function declarePool(object: WirePool, ownerLookup: OwnerLookup): Declaration {
  const { name, uid, namespace, deletionTimestamp } = object.metadata;
  if (deletionTimestamp) throw new Error("it is being deleted");
  const { autoScaling, replicas = 0, clusterName } = object.spec;
  const draft = draftOf(object, poolDefaults(object.spec as unknown as PoolSpec));
  const inputs = { adopt: uid, ...(autoScaling ? { autoScaling } : { replicas }), ...draft.inputs };
  const given = { name, namespace, cluster: clusterName };
  const declared = adoptable(poolBackend, { object }, given, { ...draft, inputs }, ownerLookup);
  return { type: "NodePool", name, ...declared, warnings: otherManagers(object) };
}

function declare(live: Live<WireCluster>, ownerLookup: OwnerLookup): Declaration {
  const { object, pools: all } = live;
  const [{ name }, namespace, clusterOwner] = [object.metadata, namespaceOf(object.metadata), ownerOf(object)];
  const draft = draftOf(object, {
    ...clusterDefaults(object.spec as unknown as ClusterSpec),
    platform: PLATFORM_DEFAULTS,
  });
  const { inputs, leftOut, fromConfig } = adoptable(clusterBackend, live, { name, namespace }, draft, ownerLookup);
  if (!all) leftOut.push("its NodePools: they may not be listed");
  const pools = (all ?? []).flatMap((pool) => {
    try {
      const owner = ownerOf(pool);
      if (owner && !isSameStack(clusterOwner, owner)) throw new Error(`it belongs to ${describeOwner(owner)}`);
      return [declarePool(pool, ownerLookup)];
    } catch (error) {
      leftOut.push(`the NodePool "${pool.metadata.name}": ${messageOf(error)}`);
      return [];
    }
  });
  const place = namespace === DEFAULT_NAMESPACE ? {} : { namespace };
  return {
    type: "HostedCluster",
    name,
    inputs: { ...place, ...inputs },
    leftOut,
    fromConfig,
    pools,
    warnings: otherManagers(object),
  };
}

export const importer: Importer = {
  module: "pulumi-pcdk/hypershift",
  alias: "hypershift",
  rewritesOwner: true,
  async list(session, { connection, namespace = DEFAULT_NAMESPACE }) {
    const { endpoint } = await connectToManagementCluster("hypershift", session, connection);
    const clusters = (await listHostedClusters(session, connection, namespace)).map((live) => ({
      ...identify(live),
      name: live.object.metadata.name,
      declare: (ownerLookup: OwnerLookup) => declare(live, ownerLookup),
    }));
    return { place: `${endpoint.baseUrl} (namespace ${namespace})`, clusters };
  },
};
