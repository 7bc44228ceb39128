import type { Http } from "../core/http/client";
import type { Session } from "../core/session";
import { Settings } from "../core/settings";

/**
 * The management cluster that a product's settings (`<product>:kubeconfig`, `<product>:context`) or KUBECONFIG name.
 * The YAML parser is loaded only here, because a preview without changes never connects.
 */
export async function connectToManagementCluster(
  product: string,
  session: Session,
  connection: string | undefined,
): Promise<Http> {
  return (await import("./kubeconfig.js")).connectByKubeconfig(new Settings(session, product, connection));
}
