import type { Session } from "../../core/session";
import { Settings } from "../../core/settings";
import { connectToManagementCluster } from "../../kube/connect";
import type { Endpoint } from "../client/connection";
import { clusterName, namespace as namespaceSchema } from "./schema";

export interface Address {
  namespace: string;
  connection?: string;
}

/** One namespace of the management cluster that `capi:kubeconfig` or KUBECONFIG names. */
export async function connect(session: Session, address: Address): Promise<Endpoint> {
  const { data: namespace, error } = namespaceSchema.safeParse(address.namespace ?? "");
  if (error) throw new Error(`namespace ${error.issues[0]!.message}`);
  const http = await connectToManagementCluster("capi", session, address.connection);
  return {
    http,
    namespace,
    place: `${http.endpoint.baseUrl} (namespace ${namespace})`,
    settings: new Settings(session, "capi", address.connection),
    anyClass: true,
    nameProblem: (name) => clusterName.safeParse(name).error?.issues[0]?.message,
  };
}
