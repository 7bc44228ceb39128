import { defaultNewCluster } from "../rig/defaults";

export interface Workload {
  clusters: number;
  /** Of each cluster. */
  pools: number;
}

const version = "1.33.2";
const deploymentUnit = { name: "pcd", domain: "example.com", region: "r1" };
const network = { networkID: "3f0c8e0a-6f0b-4c59-9d53-0a6f3c1b7e21", subnetID: "b1d7a4c2-58e3-4f6a-8c1d-92e5f7a03b64" };
export const IMAGE = "ub22-k8s-133";
const workerNode = { flavor: "m1.medium", imageName: IMAGE };
const pool = { replicas: 2, failureDomain: "host-cluster1" };

const numbered = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}-${String(index).padStart(3, "0")}`);

export const clusterNames = ({ clusters }: Workload) => numbered("cluster", clusters);

/** What each cluster is given, by ours and by the empty provider. */
export function inputsOf({ pools }: Workload) {
  const byName = Object.fromEntries(numbered("pool", pools).map((name) => [name, pool]));
  return { version, deploymentUnit, network, workerNode, pools: byName };
}

/** The same clusters as manifests. They spell out the server's defaults, which the peers would take for a change. */
export function manifestsOf(workload: Workload, namespace: string) {
  const variables = (values: object) => Object.entries(values).map(([name, value]) => ({ name, value }));
  const machineDeployments = numbered("pool", workload.pools).map((name) => ({
    name,
    class: "ost-md",
    ...pool,
    variables: { overrides: variables({ workerNode, network }) },
  }));
  const topology = {
    class: "openstack-default-v1",
    version: `v${version}`,
    variables: variables({ deploymentUnit, network, workerNode }),
    workers: { machineDeployments },
  };
  return clusterNames(workload).map((name) => {
    const spec = { topology: structuredClone(topology) };
    const cluster = { apiVersion: "cluster.x-k8s.io/v1beta1", kind: "Cluster", metadata: { name, namespace }, spec };
    defaultNewCluster(cluster);
    return cluster;
  });
}
