import { createHash, randomBytes } from "node:crypto";
import { canonical, clusterApi, clusterLabel, fieldsOf, isByoh, regionLabel, timestamp, valueOf } from "../objects";
import type { Cluster, Fields, Metadata, Pool } from "../objects";
import type { Tenant } from "../tenant";
import { planRollout, sizeOf, type Machine } from "./rollout";

const machineVariables = ["workerNode", "rootVolume", "network"];

export interface Counts {
  replicas: number;
  upToDateReplicas: number;
  readyReplicas: number;
}

/** One pool's MachineDeployment and its machines. Its spec moves a step before its status does. */
export class Deployment {
  machines: Machine[] = [];
  counts: Counts = { replicas: 0, upToDateReplicas: 0, readyReplicas: 0 };
  replicas: number;
  private readonly metadata: Metadata;
  private wanted!: { template: string; imageName?: string; strategy: Pool["strategy"]; needsHost: boolean };
  private spec: Fields = {};
  private status?: Fields;
  private generation = 0;

  constructor(
    private readonly tenant: Tenant,
    private cluster: Cluster,
    private pool: Pool,
  ) {
    const { name, uid } = cluster.metadata;
    this.replicas = sizeOf(pool);
    this.metadata = {
      name: withSuffix(`${name}-${pool.name}`),
      ownerReferences: [{ apiVersion: clusterApi, kind: "Cluster", name, uid }],
    };
  }

  get deleting(): boolean {
    return this.metadata.deletionTimestamp !== undefined;
  }

  /** Takes the pool's spec from the cluster, and says whether it changed. */
  follow(cluster: Cluster, pool: Pool): boolean {
    this.replicas = sizeOf(pool, { pool: this.pool, size: this.replicas });
    this.cluster = cluster;
    this.pool = pool;
    const { failureDomain, strategy } = pool;
    const { version } = cluster.spec.topology;
    const clusterName = cluster.metadata.name;
    const variables = machineVariables.map((name) => valueOf(cluster, name, pool));
    const infrastructureRef = { name: `${this.metadata.name}-${digest(variables)}` };
    const template = { spec: { clusterName, version, failureDomain, infrastructureRef } };
    const imageName = fieldsOf(cluster, "workerNode", pool).imageName as string | undefined;
    this.wanted = { template: digest(template), imageName, strategy, needsHost: isByoh(cluster) };

    const rollingUpdate = { maxSurge: 1, maxUnavailable: 0, ...strategy?.rollingUpdate };
    const spec = { clusterName, replicas: this.replicas, strategy: { type: "RollingUpdate", rollingUpdate }, template };
    const changed = canonical(spec) !== canonical(this.spec);
    if (changed) this.generation++;
    this.spec = spec;
    this.publish();
    return changed;
  }

  scale(replicas: number): void {
    this.replicas = replicas;
    this.follow(this.cluster, this.pool);
  }

  /** Moves the machines one step towards the spec, and says whether any moved. */
  step(): boolean {
    const before = this.machines;
    const booted = before.map((machine) => this.boot(machine));
    const { keep, add } = planRollout(booted, { ...this.wanted, replicas: this.replicas });
    const kept = new Set(keep);
    this.releaseHosts(booted.filter((machine) => !kept.has(machine)));
    const { template, imageName } = this.wanted;
    const fresh = (): Machine => ({ name: withSuffix(this.metadata.name), template, imageName, ready: false });
    this.machines = [...keep, ...Array.from({ length: add }, fresh)];
    this.observe();
    return this.machines.length !== before.length || this.machines.some((machine, at) => machine !== before[at]);
  }

  startDeleting(): void {
    this.metadata.deletionTimestamp = timestamp();
    this.generation++;
    this.publish();
  }

  remove(): void {
    this.releaseHosts(this.machines);
    this.tenant.machineDeployments.delete(this.metadata.name);
  }

  private boot(machine: Machine): Machine {
    if (machine.ready || this.tenant.machinesHeld) return machine;
    if (!this.wanted.needsHost) return { ...machine, ready: true };
    const host = this.tenant.hosts.take(this.cluster.metadata.name);
    return host ? { ...machine, host, ready: true } : machine;
  }

  private releaseHosts(machines: Machine[]): void {
    for (const { host } of machines) if (host) this.tenant.hosts.release(host);
  }

  private observe(): void {
    const replicas = this.machines.length;
    const readyReplicas = this.machines.filter((machine) => machine.ready).length;
    const upToDateReplicas = this.machines.filter((machine) => machine.template === this.wanted.template).length;
    this.counts = { replicas, readyReplicas, upToDateReplicas };
    const surplus = readyReplicas - this.replicas;
    this.status = {
      observedGeneration: this.generation,
      phase: surplus === 0 ? "Running" : surplus < 0 ? "ScalingUp" : "ScalingDown",
      // A count of 0 may be absent on a real server, so here it always is.
      replicas: replicas || undefined,
      readyReplicas: readyReplicas || undefined,
      updatedReplicas: upToDateReplicas || undefined,
      availableReplicas: readyReplicas || undefined,
      unavailableReplicas: replicas - readyReplicas || undefined,
      v1beta2: { readyReplicas, availableReplicas: readyReplicas, upToDateReplicas },
    };
    this.publish();
  }

  private publish(): void {
    const { cluster, pool, generation, spec, status } = this;
    const labels = {
      ...pool.metadata?.labels,
      [regionLabel]: cluster.metadata.labels?.[regionLabel] ?? "",
      [clusterLabel]: cluster.metadata.name,
      "topology.cluster.x-k8s.io/deployment-name": pool.name,
      "topology.cluster.x-k8s.io/owned": "",
    };
    const metadata = { ...this.metadata, generation, labels, annotations: pool.metadata?.annotations };
    this.tenant.machineDeployments.put({ apiVersion: clusterApi, kind: "MachineDeployment", metadata, spec, status });
  }
}

function withSuffix(name: string): string {
  return `${name.slice(0, 54)}-${randomBytes(4).toString("hex")}`;
}

function digest(value: unknown): string {
  return createHash("sha256").update(canonical(value)).digest("hex").slice(0, 10);
}
