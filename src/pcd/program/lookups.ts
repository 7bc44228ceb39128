import type * as pulumi from "@pulumi/pulumi";
import { lookUpCluster, lookUpClusters, lookUpKubeconfig, type Lookups } from "../../capi/program/lookups";
import type { ClusterInfo } from "../../capi/spec";
import type { DeploymentUnit } from "../spec";
import type { ClusterReference } from "./cluster";

export interface GetClustersArgs {
  /** Needed only where the connection's settings do not say which installation. */
  deploymentUnit?: DeploymentUnit;
  connection?: string;
}

export interface GetClusterArgs extends GetClustersArgs {
  name: string;
}

const LOOKUPS: Lookups<GetClustersArgs> = { product: "pcd", reads: () => import("../reads.js") };

/** Looks up one cluster, and fails if there is none. */
export function getCluster(args: GetClusterArgs): Promise<ClusterInfo> {
  return lookUpCluster(LOOKUPS, args);
}

/** Lists the clusters of a tenant in a region, by name. */
export function getClusters(args: GetClustersArgs = {}): Promise<ClusterInfo[]> {
  return lookUpClusters(LOOKUPS, args);
}

/** A cluster's admin kubeconfig, as a secret. It stays known while an update of the cluster is previewed. */
export function getKubeconfig(
  cluster: ClusterReference,
  args: { connection?: pulumi.Input<string> } = {},
): pulumi.Output<string> {
  return lookUpKubeconfig(LOOKUPS, cluster, args);
}
