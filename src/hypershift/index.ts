export {
  getKubeadminPassword,
  getKubeconfig,
  HostedCluster,
  type HostedClusterArgs,
  NodePool,
  type NodePoolArgs,
} from "./resources";
