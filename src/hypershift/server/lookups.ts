import { ClusterGone } from "../../core/errors";
import type { Session } from "../../core/session";
import { Collection } from "../../kube/collection";
import { connectToManagementCluster } from "../../kube/connect";
import { readSecret } from "../../kube/secret";
import { parseId } from "../id";
import { CLUSTERS } from "../model/wire";

export async function readKubeconfig(
  session: Session,
  id: string,
  connection: string | undefined,
): Promise<string | undefined> {
  const ref = parseId(id);
  if (!ref) throw new Error("that is not a HostedCluster's `id`");
  const http = await connectToManagementCluster("hypershift", session, connection);
  const cluster = await Collection.of(http, CLUSTERS, ref.namespace).get(ref.name);
  // Another cluster may have taken the name, and its kubeconfig would send workloads there.
  if (cluster?.metadata.uid !== ref.uid) throw new ClusterGone();
  const secret = cluster.status?.kubeconfig?.name;
  return secret && readSecret(http, ref.namespace, secret, "kubeconfig");
}
