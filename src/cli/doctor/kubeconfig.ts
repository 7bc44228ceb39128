import type { Http } from "../../core/http/client";
import type { Session } from "../../core/session";
import { connectToManagementCluster } from "../../kube/connect";
import { checkNetwork } from "./network";
import { explainSettings, pass, type Report } from "./report";

/** Checks the way to a management cluster. The result gives its client to the checks that follow. */
export async function checkKubeconfig(
  report: Report,
  session: Session,
  product: string,
  connection: string | undefined,
): Promise<() => Http> {
  let http: Http;
  await report.require(
    "settings",
    async () => {
      http = await connectToManagementCluster(product, session, connection);
      return pass("a context of a kubeconfig", http.endpoint.baseUrl);
    },
    explainSettings,
  );
  await checkNetwork(report, session, () => http.endpoint);
  return () => http;
}
