import type * as pulumi from "@pulumi/pulumi";
import type { ClusterInfo } from "../../capi/spec";
import { kubeconfigOutput, lookUp } from "../../core/program/lookup";
import { isMocked, mockedCluster, mockedClusters } from "../../core/program/mocks";
import type { DeploymentUnit } from "../spec";
import { clusterIn, type ClusterReference } from "./cluster";

export interface GetClustersArgs {
  /** Needed only where the connection's settings do not say which installation. */
  deploymentUnit?: DeploymentUnit;
  connection?: string;
}

export interface GetClusterArgs extends GetClustersArgs {
  name: string;
}

export type { ClusterInfo };

/** Loaded on demand, so that a program without lookups starts without a validator and an HTTP client. */
const reads = (): Promise<typeof import("../reads.js")> => import("../reads.js");

const blank = (name: string): ClusterInfo => ({
  id: `${name}_id`,
  name,
  namespace: "mock",
  uid: `${name}_uid`,
  phase: "Provisioned",
  liveVersion: "",
  failureDomains: [],
  conditions: [],
  labels: {},
  poolStatus: {},
});

/** Looks up one cluster, and fails if there is none. */
export function getCluster(args: GetClusterArgs): Promise<ClusterInfo> {
  if (isMocked()) return mockedCluster("pcd", args, blank);
  return lookUp(`cluster "${args.name}"`, async (session) => (await reads()).clusterInfo(session, args));
}

/** Lists the clusters of a tenant in a region, by name. */
export function getClusters(args: GetClustersArgs = {}): Promise<ClusterInfo[]> {
  if (isMocked()) return mockedClusters("pcd", args, blank);
  return lookUp("clusters", async (session) => (await reads()).clusterInfos(session, args));
}

/** A cluster's admin kubeconfig, as a secret. It stays known while an update of the cluster is previewed. */
export function getKubeconfig(
  cluster: ClusterReference,
  args: { connection?: pulumi.Input<string> } = {},
): pulumi.Output<string> {
  const resource = clusterIn(cluster);
  const connection = (args.connection ?? resource?.declared.connection) as pulumi.Input<string | undefined>;
  return kubeconfigOutput<string | undefined>(
    resource?.id ?? (cluster as pulumi.Input<string>),
    connection,
    async (id, named, session) => (await reads()).readKubeconfig(session, id, named),
  );
}
