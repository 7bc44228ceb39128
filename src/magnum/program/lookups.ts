import { lookUp } from "../../core/program/lookup";
import { askMocks, isMocked, mockedCluster, mockedClusters } from "../../core/program/mocks";
import type { ClusterInfo, ClusterTemplateInfo } from "../spec";

/** Loaded on demand, so that a program without lookups starts without a validator and an HTTP client. */
const reads = (): Promise<typeof import("../server/cluster-info.js")> => import("../server/cluster-info.js");

const blank = (name: string): ClusterInfo => ({
  id: `${name}_id`,
  uid: `${name}_id`,
  name,
  status: "CREATE_COMPLETE",
  healthStatus: "HEALTHY",
  healthStatusReason: {},
  clusterTemplateId: "",
  masterAddresses: [],
  nodeAddresses: [],
  labels: {},
});

/** Looks up one cluster by its name or UUID, and fails if there is none, or more than one. */
export function getCluster({ name, connection }: { name: string; connection?: string }): Promise<ClusterInfo> {
  const args = { name, connection };
  if (isMocked()) return mockedCluster("magnum", args, blank);
  return lookUp(`cluster "${name}"`, async (session) => (await reads()).clusterInfo(session, connection, name));
}

/** Lists the clusters of the login's project, by name. */
export function getClusters({ connection }: { connection?: string } = {}): Promise<ClusterInfo[]> {
  if (isMocked()) return mockedClusters("magnum", { connection }, blank);
  return lookUp("clusters", async (session) => (await reads()).clusterInfos(session, connection));
}

/** Looks up a cluster template by its name or UUID, and fails if there is none, or more than one. */
export function getClusterTemplate({
  name,
  connection,
}: {
  name: string;
  connection?: string;
}): Promise<ClusterTemplateInfo> {
  if (isMocked()) {
    return askMocks("magnum:index:getClusterTemplate", { name, connection }, { id: `${name}_id`, name, labels: {} });
  }
  return lookUp("getClusterTemplate", async (session) => (await reads()).templateInfo(session, connection, name));
}
