export { getCluster, getClusters, getKubeconfig } from "./plain/lookups";
export { Cluster, type ClusterArgs, Fleet, type FleetArgs, NodePool, type NodePoolArgs } from "./plain/resources";
export type { ClassTypes } from "./plain/spec";
export type { ClusterInfo } from "./spec";
