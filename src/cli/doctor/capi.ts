import { openConnection } from "../../capi/plain/reads";
import { checkClusterApi, checkPools } from "./cluster-api";
import { checkKubeconfig } from "./kubeconfig";
import { type Examine, unknown } from "./report";

export const examine: Examine = async (report, session, { connection, namespace = "default" }) => {
  await checkKubeconfig(report, session, "capi", connection);
  const clusters = await checkClusterApi(report, () => openConnection(session, { connection, namespace }));
  await checkPools(report, clusters, (_live, _pool, subject) =>
    unknown("a pool is not paused, but its infrastructure was not asked", "Check its image and quota there.", subject),
  );
};
