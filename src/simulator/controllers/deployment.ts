import { randomUUID } from "node:crypto";
import { secondsOf } from "../duration";
import { canonical, clusterApi, fieldsOf, isByoh, isSame, timestamp, valueOf } from "../objects";
import type { Cluster, Metadata, Pool } from "../objects";
import { pausedCondition, setConditions } from "./conditions";
import { deploymentStatus, type Counts, type DeploymentStatus } from "./deployment-status";
import { Machine } from "./machine";
import type { MachineSet } from "./machine-objects";
import { deploymentSpec, generateName, sizeOf, type DeploymentSpec } from "./pool-spec";
import { amount, planRollout } from "./rollout";
import { hasCome, type World } from "./world";

const machineVariables = ["workerNode", "rootVolume", "network"];

/** One pool's MachineDeployment and its machines. Its spec moves a step before its status does. */
export class Deployment {
  readonly name: string;
  /** The oldest comes first. */
  machines: Machine[] = [];
  counts: Counts = { replicas: 0, upToDateReplicas: 0, readyReplicas: 0 };
  private readonly metadata: Metadata;
  private readonly bootstrapTemplate: string;
  private machineTemplate = { name: "", content: "" };
  private followed?: { cluster: Cluster; pool: Pool };
  private spec!: DeploymentSpec;
  private status?: DeploymentStatus;
  private currentSet?: MachineSet;
  private publishedSets: MachineSet[] = [];
  private generation = 0;
  private revision = 0;

  constructor(
    private readonly world: World,
    cluster: Cluster,
    pool: Pool,
  ) {
    const { name, uid } = cluster.metadata;
    this.name = generateName(`${name}-${pool.name}`);
    this.bootstrapTemplate = generateName(`${name}-${pool.name}`);
    this.metadata = { name: this.name, ownerReferences: [{ apiVersion: clusterApi, kind: "Cluster", name, uid }] };
  }

  get deleting(): boolean {
    return this.metadata.deletionTimestamp !== undefined;
  }

  get replicas(): number {
    return this.spec.replicas;
  }

  get version(): string {
    return this.spec.template.spec.version;
  }

  get upgrading(): boolean {
    return this.machines.some(({ set }) => set.template.spec.version !== this.version);
  }

  /** Takes the pool's spec from the cluster, and says whether it changed. */
  follow(cluster: Cluster, pool: Pool): boolean {
    if (cluster.spec === this.followed?.cluster.spec) return false;
    const replicas = sizeOf(pool, this.followed && { pool: this.followed.pool, size: this.replicas });
    this.followed = { cluster, pool };
    // Each change makes a template with a new name, so even going back to the old content replaces every machine.
    const content = canonical(machineVariables.map((name) => valueOf(cluster, name, pool)));
    if (content !== this.machineTemplate.content) {
      this.machineTemplate = { content, name: generateName(`${cluster.metadata.name}-${pool.name}`) };
    }
    const current = { replicas, bootstrapTemplate: this.bootstrapTemplate, machineTemplate: this.machineTemplate.name };
    return this.setSpec(deploymentSpec(cluster, pool, current, this.world.settings));
  }

  scale(replicas: number): void {
    this.setSpec({ ...this.spec, replicas });
  }

  /** Says whether the pool is paused, which is then all that its status gains. */
  reportPause(clusterPaused: boolean): boolean {
    const paused = pausedCondition("MachineDeployment", this.spec.template.metadata, clusterPaused);
    if (paused.status !== "True") return false;
    const { v1beta2 } = this.status ?? {};
    const conditions = setConditions(v1beta2?.conditions, [paused], this.generation);
    this.status = { ...this.status, v1beta2: { ...v1beta2, conditions } };
    this.publish();
    return true;
  }

  /** Moves the machines one step towards the spec, and says whether any moved. */
  step(controlPlaneVersion: string): boolean {
    const { world, spec, generation, deleting } = this;
    const { hasV1beta2 } = world.settings.versions;
    const set = this.chooseSet();
    const before = this.machines.length;
    this.machines = this.machines.filter((machine) => machine.step());
    const someWent = this.machines.length < before;
    for (const machine of this.machines) {
      machine.upToDate = machine.set === set;
      machine.available = machine.healthy && machine.hasBeenReady(spec.minReadySeconds);
      // Before 1.12, a change that needs no roll reaches only the newest MachineSet.
      if (hasV1beta2 && !machine.upToDate) this.updateInPlace(machine.set);
    }

    const publishMachines = (): boolean[] =>
      this.machines.map((machine) => machine.publish(machine.upToDate ? [] : this.differences(machine.set)));
    // A watch must show a new machine as ready before it shows the deletion that this allows.
    const changes = publishMachines();

    const { remove, add } = planRollout(this.machines, deleting ? 0 : spec.replicas, spec.strategy);
    // Cluster API's preflight checks: no new machine, and no repair, at another version than the control plane's.
    const mayCreate = this.version === controlPlaneVersion;
    for (const machine of [...remove, ...(mayCreate ? this.toRemediate() : [])]) {
      machine.startDeleting();
      machine.available = false;
    }
    for (let added = 0; mayCreate && added < add; added++) this.machines.push(new Machine(world, set));

    changes.push(...publishMachines());
    this.publishSets([...new Set([set, ...this.machines.map((machine) => machine.set)])]);
    const observed = { spec, generation, deleting, hasV1beta2, machines: this.machines };
    ({ status: this.status, counts: this.counts } = deploymentStatus(observed, this.status));
    this.publish();
    return someWent || changes.includes(true);
  }

  startDeleting(): void {
    this.metadata.deletionTimestamp = timestamp();
    this.generation++;
    this.publish();
  }

  remove(): void {
    for (const machine of this.machines) machine.remove();
    this.publishSets([]);
    this.world.machineDeployments.delete(this.name);
  }

  private setSpec(spec: DeploymentSpec): boolean {
    if (isSame(spec, this.spec)) return false;
    this.spec = spec;
    this.generation++;
    this.publish();
    return true;
  }

  /** The MachineSet that matches the spec: the last one, an earlier one that still has machines, or a new one. */
  private chooseSet(): MachineSet {
    const { template } = this.spec;
    const sets = new Set([this.currentSet ?? [], this.machines.map((machine) => machine.set)].flat());
    const set = [...sets].find((each) => !this.differences(each).length) ?? {
      ...{ name: generateName(this.name), uid: randomUUID(), deploymentName: this.name },
      ...{ createdAt: Date.parse(timestamp()), template, server: this.server() },
    };
    if (set !== this.currentSet) this.revision++;
    set.template = template;
    return (this.currentSet = set);
  }

  private server(): MachineSet["server"] {
    if (!this.followed || isByoh(this.followed.cluster)) return undefined;
    const { cluster, pool } = this.followed;
    const { flavor, imageName } = fieldsOf(cluster, "workerNode", pool) as Record<string, string | undefined>;
    const [rootVolume, network] = ["rootVolume", "network"].map((name) => valueOf(cluster, name, pool));
    return { flavor, imageName, rootVolume, network, failureDomain: pool.failureDomain };
  }

  /** The reasons to replace a set's machines, in the words of their `UpToDate` condition. */
  private differences({ template: { spec: has }, createdAt }: MachineSet): string[] {
    const wants = this.spec.template.spec;
    const after = Date.parse(this.spec.rolloutAfter ?? "");
    return [
      has.version !== wants.version && `Version ${has.version}, ${wants.version} required`,
      has.infrastructureRef.name !== wants.infrastructureRef.name &&
        `${has.infrastructureRef.kind.replace(/Template$/, "")} is not up-to-date`,
      has.failureDomain !== wants.failureDomain &&
        `Failure domain ${has.failureDomain ?? "nil"}, ${wants.failureDomain ?? "nil"} required`,
      createdAt < after &&
        hasCome(this.world, wants.clusterName, after) &&
        "MachineDeployment spec.rolloutAfter expired",
    ].flatMap((reason) => (reason ? `* ${reason}` : []));
  }

  private updateInPlace(set: MachineSet): void {
    const { version, failureDomain, infrastructureRef } = set.template.spec;
    const { metadata, spec } = this.spec.template;
    set.template = { metadata, spec: { ...spec, version, failureDomain, infrastructureRef } };
  }

  /** A health check replaces the machines whose Node has not appeared in time, unless there are too many. */
  private toRemediate(): Machine[] {
    const { enable = true, ...check } = this.followed?.pool.machineHealthCheck ?? {};
    const timeout = secondsOf(check.nodeStartupTimeout ?? "10m") * 1000;
    if (!enable || !Object.keys(check).length || !timeout) return [];
    const { clusterName } = this.spec.template.spec;
    const late = this.machines.filter(
      ({ hasNode, createdAt }) => !hasNode && hasCome(this.world, clusterName, createdAt + timeout),
    );
    return late.length <= amount(check.maxUnhealthy ?? "100%", this.machines.length) ? late : [];
  }

  /** Only what tells when a pool last rolled: a set has no counts and no template. */
  private publishSets(sets: MachineSet[]): void {
    const { machineSets } = this.world;
    for (const set of this.publishedSets) if (!sets.includes(set)) machineSets.delete(set.name);
    for (const { name, template } of sets.filter((set) => !this.publishedSets.includes(set))) {
      const metadata = { name, labels: template.metadata.labels };
      machineSets.put({
        apiVersion: clusterApi,
        kind: "MachineSet",
        metadata,
        spec: { clusterName: template.spec.clusterName },
      });
    }
    this.publishedSets = sets;
  }

  private publish(): void {
    const { generation, revision, spec, status } = this;
    const { labels, annotations } = spec.template.metadata;
    const all = revision
      ? { ...annotations, "machinedeployment.clusters.x-k8s.io/revision": String(revision) }
      : annotations;
    const metadata = { ...this.metadata, generation, labels, annotations: all };
    this.world.machineDeployments.put({ apiVersion: clusterApi, kind: "MachineDeployment", metadata, spec, status });
  }
}
