export type { ClusterInfo } from "./capi/spec";
export { Cluster, type ClusterArgs } from "./pcd/program/cluster";
export { Fleet, type FleetArgs } from "./pcd/program/fleet";
export { getCluster, getClusters, getKubeconfig } from "./pcd/program/lookups";
export { NodePool, type NodePoolArgs } from "./pcd/program/node-pool";
export { ByohCluster, type ByohClusterArgs, OpenStackCluster, type OpenStackClusterArgs } from "./pcd/program/presets";
