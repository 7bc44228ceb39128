import { clusterFinalizer, clusterLabel, infrastructureApi, isByoh, poolsOf, type Cluster } from "../objects";
import type { Tenant } from "../tenant";
import { Deployment } from "./deployment";
import { kubeconfigSecret } from "./kubeconfig";
import { Stage, statusOf } from "./status";

const objectName = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/;

/** Does for one cluster, a step at a time, what Cluster API and the infrastructure would. */
export class ClusterController {
  readonly deployments = new Map<string, Deployment>();
  rolloutsHeld = false;
  failure?: string;
  private stage = Stage.New;
  private topologyError?: string;
  private followedGeneration?: number;

  constructor(
    private readonly tenant: Tenant,
    private readonly name: string,
  ) {}

  /** Says whether there may be more to do. A write to the cluster also brings another step. */
  step(): boolean {
    const stored = this.tenant.clusters.get(this.name);
    if (!stored) return false;
    if (stored.metadata.deletionTimestamp) return this.finalize(stored);

    const cluster = this.stage === Stage.New ? claimed(stored) : stored;
    const changed = this.followTopology(cluster);
    const moved = this.moveMachines(changed);
    if (this.stage === Stage.InfrastructureReady) this.tenant.secrets.put(kubeconfigSecret(cluster));
    this.stage = Math.min(this.stage + 1, Stage.ControlPlaneReady);
    this.report(cluster);
    return moved || changed.size > 0;
  }

  removeDependents(): void {
    for (const deployment of this.deployments.values()) deployment.remove();
    this.deployments.clear();
    this.tenant.secrets.delete(`${this.name}-kubeconfig`);
  }

  /** Brings the MachineDeployments in line with the pools, and returns those that changed. */
  private followTopology(cluster: Cluster): Set<Deployment> {
    const changed = new Set<Deployment>();
    if (this.followedGeneration === cluster.metadata.generation) return changed;
    this.followedGeneration = cluster.metadata.generation;
    this.topologyError = undefined;

    const pools = new Map(poolsOf(cluster).map((pool) => [pool.name, pool]));
    for (const [name, pool] of pools) {
      if (!objectName.test(name)) {
        this.topologyError = `failed to create the MachineDeployment of "${name}": metadata.name: Invalid value: a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.'`;
        continue;
      }
      const deployment = this.deployments.get(name) ?? new Deployment(this.tenant, cluster, pool);
      this.deployments.set(name, deployment);
      if (!deployment.deleting && deployment.follow(cluster, pool)) changed.add(deployment);
    }
    for (const [name, deployment] of this.deployments) {
      if (pools.has(name) || deployment.deleting) continue;
      deployment.startDeleting();
      changed.add(deployment);
    }
    return changed;
  }

  /** A pool that has only just changed sits this step out: the moment when a roll looks done before it began. */
  private moveMachines(justChanged: Set<Deployment>): boolean {
    if (this.stage < Stage.ControlPlaneReady || this.rolloutsHeld) return false;
    let moved = false;
    for (const [name, deployment] of this.deployments) {
      if (justChanged.has(deployment)) continue;
      if (deployment.deleting) {
        deployment.remove();
        this.deployments.delete(name);
        // The pool may have been declared again in the meantime.
        this.followedGeneration = undefined;
      }
      if (deployment.deleting || deployment.step()) moved = true;
    }
    return moved;
  }

  private finalize(cluster: Cluster): boolean {
    if (cluster.status?.phase !== "Deleting") {
      this.report(cluster);
      return true;
    }
    this.removeDependents();
    const finalizers = cluster.metadata.finalizers?.filter((finalizer) => finalizer !== clusterFinalizer);
    if (finalizers?.length) this.report({ ...cluster, metadata: { ...cluster.metadata, finalizers } });
    else this.tenant.clusters.delete(this.name);
    return false;
  }

  private report(cluster: Cluster): void {
    const { stage, failure, topologyError } = this;
    const status = statusOf(cluster, { stage, failure, topologyError, pools: [...this.deployments.values()] });
    this.tenant.clusters.put({ ...cluster, status });
  }
}

/** The controllers' own first write, which raises the generation. */
function claimed(cluster: Cluster): Cluster {
  const { name, namespace, generation = 0, finalizers = [] } = cluster.metadata;
  return {
    ...cluster,
    metadata: {
      ...cluster.metadata,
      generation: generation + 1,
      labels: { ...cluster.metadata.labels, [clusterLabel]: name, "topology.cluster.x-k8s.io/owned": "" },
      finalizers: [...new Set([...finalizers, clusterFinalizer])],
    },
    spec: {
      ...cluster.spec,
      controlPlaneRef: {
        apiVersion: "controlplane.cluster.x-k8s.io/v1beta1",
        kind: "HostedControlPlane",
        name,
        namespace,
      },
      infrastructureRef: {
        apiVersion: infrastructureApi,
        kind: isByoh(cluster) ? "ByoCluster" : "OpenStackCluster",
        name,
        namespace,
      },
    },
  };
}
