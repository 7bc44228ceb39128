export { Cluster, type ClusterArgs } from "./program/cluster";
export { getKubeconfig } from "./program/kubeconfig";
export { getCluster, getClusters, getClusterTemplate } from "./program/lookups";
export type { ClusterInfo, ClusterTemplateInfo } from "./spec";
