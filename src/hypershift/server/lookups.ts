import { ClusterGone } from "../../core/errors";
import type { Session } from "../../core/session";
import { valueAt } from "../../core/values";
import { Collection } from "../../kube/collection";
import { connectToManagementCluster } from "../../kube/connect";
import { parseId } from "../../kube/id";
import { isReferredTo } from "../../kube/owner";
import { readSecret } from "../../kube/secret";
import { endpointOf } from "../model/observe";
import { CLUSTERS, type Live, POOLS_BY_CLUSTER, type WireCluster } from "../model/wire";

/** Every HostedCluster of a namespace, with its NodePools if they may be listed. */
export async function listHostedClusters(
  session: Session,
  connection: string | undefined,
  namespace: string,
): Promise<Live<WireCluster>[]> {
  const http = await connectToManagementCluster("hypershift", session, connection);
  const pools = Collection.of(http, POOLS_BY_CLUSTER, namespace);
  const { items } = await Collection.of(http, CLUSTERS, namespace).list();
  return Promise.all(items.map(async (object) => ({ object, pools: await pools.sharedGroup(object.metadata.name) })));
}

interface Found {
  cluster: WireCluster;
  /** One key of a Secret beside the cluster. */
  secret: (name: string | undefined, key: string) => Promise<string | undefined>;
}

async function find(session: Session, id: string, connection: string | undefined): Promise<Found> {
  const ref = parseId(id);
  if (!ref) throw new Error("that is not a HostedCluster's `id`");
  const http = await connectToManagementCluster("hypershift", session, connection);
  const cluster = await Collection.of(http, CLUSTERS, ref.namespace).get(ref.name);
  // Another cluster may have taken the name, and its kubeconfig would send workloads there.
  if (!cluster || !isReferredTo(cluster, ref, session.stack)) throw new ClusterGone();
  return { cluster, secret: async (name, key) => name && readSecret(http, ref.namespace, name, key) };
}

export async function readKubeconfig(...where: Parameters<typeof find>): Promise<string | undefined> {
  const { cluster, secret } = await find(...where);
  return secret(cluster.status?.kubeconfig?.name, "kubeconfig");
}

export async function readKubeadminPassword(...where: Parameters<typeof find>): Promise<string | undefined> {
  const { cluster, secret } = await find(...where);
  const name = cluster.status?.kubeadminPassword?.name;
  if (!name && valueAt(cluster.spec, ["configuration", "oauth"]) !== undefined) {
    throw new Error(
      "a cluster with `configuration.oauth` has no kubeadmin user. Log in through its identity provider.",
    );
  }
  return secret(name, "password");
}

export const readEndpoint = async (...where: Parameters<typeof find>): Promise<string> =>
  endpointOf((await find(...where)).cluster);
