import type { Http } from "../../core/http/client";
import type { Session } from "../../core/session";
import { Settings } from "../../core/settings";
import { Collection } from "../../kube/collection";
import { readSecret } from "../../kube/secret";
import { parseId } from "../id";
import { CLUSTERS } from "../model/wire";

/** The management cluster. The YAML parser is loaded here, because a preview without changes never connects. */
export async function openSite(session: Session, connection: string | undefined): Promise<Http> {
  const settings = new Settings(session, "hypershift", connection);
  return (await import("../../kube/kubeconfig.js")).connectByKubeconfig(settings);
}

export async function readKubeconfig(
  session: Session,
  id: string,
  connection: string | undefined,
): Promise<string | undefined> {
  const ref = parseId(id);
  if (!ref) throw new Error("that is not a HostedCluster's `id`");
  const http = await openSite(session, connection);
  const cluster = await Collection.of(http, CLUSTERS, ref.namespace).get(ref.name);
  // Another cluster may have taken the name, and its kubeconfig would send workloads there.
  if (cluster?.metadata.uid !== ref.uid) throw new Error("the cluster is gone. Run `pulumi refresh`.");
  const secret = cluster.status?.kubeconfig?.name;
  return secret && readSecret(http, ref.namespace, secret, "kubeconfig");
}
