import { clusterFinalizer, clusterLabel, fieldsOf, infrastructureApi, isByoh, poolsOf, type Cluster } from "../objects";
import { pausedCondition, type Pending } from "./conditions";
import { Deployment } from "./deployment";
import { kubeconfigSecret } from "./kubeconfig";
import { pausedStatus, Stage, statusOf } from "./status";
import { planUpgrade } from "./upgrade";
import { findStall, type World } from "./world";

const objectName = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/;
const failedPatch = 'failed to apply patches: failed to generate patches for patch "workerNode"';

/** Does for one cluster, a step at a time, what Cluster API and the infrastructure would. */
export class ClusterController {
  readonly deployments = new Map<string, Deployment>();
  rolloutsHeld = false;
  failure?: string;
  private stage = Stage.New;
  private isClaimed = false;
  private controlPlaneVersion?: string;
  private pending?: Pending;

  constructor(
    private readonly world: World,
    private readonly name: string,
  ) {}

  /** Whether the control plane or a pool has yet to reach this version. */
  isUpgradingTo(version: string): boolean {
    const behind = [...this.deployments.values()].some((pool) => pool.version !== version || pool.upgrading);
    return behind || (this.controlPlaneVersion ?? version) !== version;
  }

  /** Says whether there may be more to do. A write to the cluster also brings another step. */
  step(): boolean {
    const stored = this.world.clusters.get(this.name);
    if (!stored) return false;
    const paused = pausedCondition("Cluster", stored.metadata, stored.spec.paused === true);
    if (paused.status === "True") {
      this.world.clusters.put({ ...stored, status: pausedStatus(stored, paused) });
      // The annotation stops only the Cluster and its topology, and `spec.paused` the pools too.
      return this.moveMachines(stored, new Set());
    }
    if (stored.metadata.deletionTimestamp) return this.finalize(stored);

    const cluster = this.isClaimed ? stored : claimed(stored);
    this.isClaimed = true;
    const error = this.stalledTopology(cluster);
    if (error) this.pending = { reason: "ReconcileFailed", message: error };
    const changed = error ? new Set<Deployment>() : this.followTopology(cluster);
    let moved = this.moveMachines(cluster, changed);
    if (!error) {
      moved ||= this.controlPlaneVersion !== cluster.spec.topology.version;
      this.controlPlaneVersion = cluster.spec.topology.version;
      if (this.stage === Stage.InfrastructureReady)
        this.world.secrets.put(kubeconfigSecret(cluster, this.world.settings.origin()));
      this.stage = Math.min(this.stage + 1, Stage.ControlPlaneReady);
    }
    this.report(cluster);
    return moved || changed.size > 0;
  }

  removeDependents(): void {
    for (const deployment of this.deployments.values()) deployment.remove();
    this.deployments.clear();
    this.world.secrets.delete(`${this.name}-kubeconfig`);
  }

  /** An error that stops the whole topology, as a failed patch does. */
  private stalledTopology(cluster: Cluster): string | undefined {
    for (const pool of [undefined, ...poolsOf(cluster)]) {
      const imageName = fieldsOf(cluster, "workerNode", pool).imageName as string | undefined;
      const stall = findStall(this.world, { cause: "topologyError", cluster: this.name, pool: pool?.name, imageName });
      if (stall) return `error computing the desired state of the Cluster topology: ${stall.message ?? failedPatch}`;
    }
    return undefined;
  }

  /** Brings the MachineDeployments in line with the pools, and returns those that changed. */
  private followTopology(cluster: Cluster): Set<Deployment> {
    const changed = new Set<Deployment>();
    this.controlPlaneVersion ??= cluster.spec.topology.version;
    const { hasV1beta2 } = this.world.settings.versions;
    const { waiting, pending } = planUpgrade(cluster, this.controlPlaneVersion, this.deployments, hasV1beta2);
    this.pending = pending;

    const pools = new Map(poolsOf(cluster).map((pool) => [pool.name, pool]));
    for (const [name, pool] of pools) {
      if (waiting.has(name)) continue;
      if (!objectName.test(name)) {
        const message = `failed to create the MachineDeployment of "${name}": metadata.name: Invalid value: a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.'`;
        this.pending = { reason: "ReconcileFailed", message };
        continue;
      }
      const deployment = this.deployments.get(name) ?? new Deployment(this.world, cluster, pool);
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
  private moveMachines(cluster: Cluster, justChanged: Set<Deployment>): boolean {
    if (this.stage < Stage.ControlPlaneReady || this.rolloutsHeld) return false;
    let moved = false;
    for (const [name, deployment] of this.deployments) {
      if (justChanged.has(deployment) || deployment.reportPause(cluster.spec.paused === true)) continue;
      if (deployment.step(this.controlPlaneVersion ?? "")) moved = true;
      if (!deployment.deleting || deployment.machines.length) continue;
      deployment.remove();
      this.deployments.delete(name);
      // The pool may have been declared again in the meantime.
      moved = true;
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
    else this.world.clusters.delete(this.name);
    return false;
  }

  private report(cluster: Cluster): void {
    const { stage, failure, pending } = this;
    const { hasV1beta2 } = this.world.settings.versions;
    const status = statusOf(cluster, { stage, failure, pending, hasV1beta2, pools: [...this.deployments.values()] });
    this.world.clusters.put({ ...cluster, status });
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
