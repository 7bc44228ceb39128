import type * as pulumi from "@pulumi/pulumi";
import { lookUpCluster, lookUpClusters, lookUpKubeconfig, type Lookups } from "../program/lookups";
import type { ClusterInfo } from "../spec";
import type { ClusterReference } from "./resources";

export interface GetClustersArgs {
  namespace: string;
  connection?: string;
}

export interface GetClusterArgs extends GetClustersArgs {
  name: string;
}

const LOOKUPS: Lookups<GetClustersArgs> = { product: "capi", reads: () => import("./reads.js") };

/** Looks up one cluster, and fails if there is none. */
export function getCluster(args: GetClusterArgs): Promise<ClusterInfo> {
  return lookUpCluster(LOOKUPS, args);
}

/** Lists the clusters of a namespace, by name. */
export function getClusters(args: GetClustersArgs): Promise<ClusterInfo[]> {
  return lookUpClusters(LOOKUPS, args);
}

/** A cluster's admin kubeconfig, as a secret. It stays known while an update of the cluster is previewed. */
export function getKubeconfig(
  cluster: ClusterReference,
  args: { connection?: pulumi.Input<string> } = {},
): pulumi.Output<string> {
  return lookUpKubeconfig(LOOKUPS, cluster, args);
}
