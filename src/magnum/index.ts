export { Cluster, type ClusterArgs } from "./program/cluster";
export { getKubeconfig } from "./program/kubeconfig";
export { type ClusterInfo, getCluster, getClusters } from "./program/lookups";
