import type { Connection } from "../../capi/client/connection";
import { plainFlavor } from "../../capi/plain/flavor";
import { openConnection } from "../../capi/plain/reads";
import { checkClusterApi, checkPools } from "./cluster-api";
import { checkDrains } from "./drain";
import { checkKubeconfig } from "./kubeconfig";
import { type Examine, unknown } from "./report";

export const examine: Examine = async (report, session, { connection, namespace = "default" }) => {
  await checkKubeconfig(report, session, "capi", connection);
  let opened: Connection;
  const open = async (): Promise<Connection> => (opened = await openConnection(session, { connection, namespace }));
  const clusters = await checkClusterApi(report, open);
  await checkPools(report, clusters, (_live, _pool, subject) =>
    unknown("a pool is not paused, but its infrastructure was not asked", "Check its image and quota there.", subject),
  );
  await checkDrains(report, () => opened, clusters, plainFlavor.rules);
};
