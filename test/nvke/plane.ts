import { randomUUID } from "node:crypto";
import { checkMachines, conform, demand, isNewer, merged, minorOf, Rejection, SHAPES } from "./validation";

const NIL = "00000000-0000-0000-0000-000000000000";
/** In ticks. Nodes take longer than the `provisioned` of their cluster and pool. */
const BOOT = 6;
const LAG = 8;

let transitions = 0;
export const condition = (holds: boolean, message = "") => ({
  status: holds ? "True" : "False",
  lastTransitionTime: new Date(++transitions * 1000).toISOString(),
  message,
});
const starting = () => ({ provisioning: condition(true), provisioned: condition(false), deleting: condition(false) });
const provisioned = () => ({ provisioning: condition(false), provisioned: condition(true) });
export const holds = (object: any, name: string) => object.conditions[name]?.status === "True";

/** A fake management plane: NVKE's objects, its rules for writes, and controllers that move one `tick` at a time. */
export class Plane {
  clusters: any[] = [];
  pools: any[] = [];
  nodes: any[] = [];
  /** What `/releases` lists. Without it, that path answers 404. */
  releases?: string[] = ["r1", "r2"];
  /** Called after each tick. */
  onTick?: () => void;
  /** No node of a pool that is being deleted goes. */
  blockDrain = false;
  /** No machine boots. */
  held = false;
  /** The next workflow of this kind fails with this message. */
  failing: { create?: string; update?: string; delete?: string } = {};
  private serial = 0;
  /** By cluster id: the tick at which its controller notices the latest write. */
  private readonly due = new Map<string, number>();
  private now = 0;

  createCluster({ nodePools = [], ...body }: any) {
    conform(body, SHAPES.newCluster);
    demand(!body.nico !== !body.launchLayer, "exactly one provider is required");
    demand(
      !this.clusters.some(({ name }) => name === body.name),
      `A cluster already exists with the name "${body.name}"`,
    );
    demand(body.controlPlaneVIP || body.controlPlaneConfig.desiredCount === 1, "controlPlaneVIP is required");
    const defaults = {
      id: randomUUID(),
      createdAt: new Date().toISOString(),
      cniPlugin: "ovn-kubernetes",
      enableCPNodeRecycling: false,
      network: { podCIDR: "192.168.0.0/16", serviceCIDR: "10.96.0.0/12" },
      controlPlaneConfig: { configurationId: randomUUID(), systemReservedMemory: "16Gi", nodeRebalanceDisabled: false },
      conditions: starting(),
    };
    const cluster = merged(defaults, body);
    checkMachines(cluster.controlPlaneConfig, cluster);
    this.pools.push(...nodePools.map((pool: any) => this.newPool(cluster, pool)));
    this.clusters.push(cluster);
    return cluster;
  }

  patchCluster(cluster: any, body: any) {
    conform(body, SHAPES.clusterPatch);
    const running = cluster.conditions.updateInProgress;
    if (running) throw new Rejection(409, `cluster update rejected: ${running.type} in progress`);
    const { enableEtcdEncryption: encrypt, ...fields } = body;
    const [from, to] = [cluster.controlPlaneKubernetesVersion, body.controlPlaneKubernetesVersion];
    demand(encrypt === undefined || (encrypt && !to && holds(cluster, "provisioned")), "cannot enable encryption");
    demand(!to || (isNewer(to, from) && minorOf(to) - minorOf(from) <= 1), "unsupported upgrade");
    demand(!to || this.poolsOf(cluster).every((pool) => minorOf(to) - minorOf(pool.kubernetesVersion) <= 3), "skew");
    const next = merged(cluster, fields);
    checkMachines(next.controlPlaneConfig, cluster);
    if (to || body.controlPlaneConfig?.nico?.release) {
      demand(cluster.controlPlaneVIP, "controlPlaneVIP is required");
      next.controlPlaneConfig.configurationId = randomUUID();
    }
    if (encrypt && !cluster.etcdEncrypted) next.conditions.updateInProgress = { type: "etcd_encryption" };
    this.due.set(cluster.id, this.now + LAG);
    return Object.assign(cluster, next);
  }

  createPool({ clusterID, ...body }: any) {
    const cluster = this.clusters.find(({ id }) => id === clusterID);
    demand(cluster, "cluster not found");
    if (holds(cluster, "deleting")) throw new Rejection(409, "Cannot create node pool when parent cluster is deleting");
    demand(!this.poolsOf(cluster).some(({ name }) => name === body.name), "A node pool already exists with that name");
    this.pools.push(this.newPool(cluster, body));
    return this.pools.at(-1);
  }

  patchPool(pool: any, body: any) {
    conform(body, SHAPES.poolPatch);
    demand(!body.kubernetesVersion || isNewer(body.kubernetesVersion, pool.kubernetesVersion), "must be newer");
    const next = merged(pool, body);
    checkMachines(next, pool);
    if (body.kubernetesVersion ?? body.nico) next.currentNodeSetID = randomUUID();
    for (const field of Object.keys(pool)) delete pool[field];
    return Object.assign(pool, next);
  }

  controlPlane(cluster: any) {
    const nodes = this.nodesOf(cluster);
    const pending = nodes.filter((node) => node.controlPlaneRollout.pending).length;
    const status = {
      kubernetesVersion: nodes[0]?.version ?? "",
      nodeCount: nodes.length,
      readyNodeCount: nodes.filter((node) => holds(node, "kubernetesReady")).length,
      rollout: { managedNodeCount: nodes.length, upToDateNodeCount: nodes.length - pending, pendingNodeCount: pending },
    };
    return { config: cluster.controlPlaneConfig, status };
  }

  poolsOf = (cluster: any) => this.pools.filter(({ clusterID }) => clusterID === cluster.id);

  /** Of a pool, or of a cluster's control plane. */
  nodesOf = ({ id }: any) => this.nodes.filter((node) => (node.controlPlane ? node.clusterID : node.nodePoolID) === id);

  tick() {
    this.now++;
    for (const node of this.nodes.filter((node) => !holds(node, "kubernetesReady"))) {
      node.conditions.provisioning = condition(true, this.held ? "no capacity" : "");
      if (!this.held && ++node.age > BOOT)
        Object.assign(node.conditions, provisioned(), { kubernetesReady: condition(true) });
    }
    for (const cluster of this.clusters) if (this.now >= (this.due.get(cluster.id) ?? 0)) this.runCluster(cluster);
    for (const pool of this.pools) this.runPool(pool);
    this.onTick?.();
  }

  private newPool(cluster: any, body: any) {
    conform(body, SHAPES.newPool);
    const defaults = {
      id: randomUUID(),
      clusterID: cluster.id,
      kubernetesVersion: cluster.controlPlaneKubernetesVersion,
      currentNodeSetID: randomUUID(),
      controlPlane: false,
      nodeLabels: null,
      systemReservedMemory: "16Gi",
      recycleBudget: 0,
      autoProvisionDisabled: false,
      conditions: starting(),
    };
    const pool = merged(defaults, body);
    checkMachines(pool, cluster);
    return pool;
  }

  private addNode(clusterID: string, facts: object) {
    const conditions = { ...starting(), kubernetesReady: condition(false) };
    const node = {
      id: randomUUID(),
      name: `node-${++this.serial}`,
      ip: `10.0.1.${this.serial}`,
      nodePoolID: NIL,
      nodeSetID: NIL,
      age: 0,
    };
    this.nodes.push({ ...node, clusterID, conditions, ...facts });
    return this.nodes.at(-1);
  }

  private fails(kind: keyof Plane["failing"]) {
    const message = this.failing[kind];
    delete this.failing[kind];
    return message;
  }

  private runCluster(cluster: any) {
    const { conditions, controlPlaneConfig: config } = cluster;
    if (holds(cluster, "deleting")) {
      const failure = this.fails("delete");
      if (failure) conditions.deleting = condition(true, `Workflow failed: ${failure}`);
      if (conditions.deleting.message) return;
      this.nodes = this.nodes.filter(({ clusterID }) => clusterID !== cluster.id);
      this.pools = this.pools.filter(({ clusterID }) => clusterID !== cluster.id);
      return void (this.clusters = this.clusters.filter((other) => other !== cluster));
    }
    if (holds(cluster, "provisioning")) {
      const failure = this.fails("create");
      Object.assign(conditions, failure ? { provisioning: condition(false, failure) } : provisioned());
    }
    if (!holds(cluster, "provisioned")) return;
    if (conditions.updateInProgress?.type === "etcd_encryption") {
      const failure = this.fails("update");
      if (failure) conditions.updateFailed = condition(true, failure);
      cluster.etcdEncrypted = !failure;
      delete conditions.updateInProgress;
    }

    const [id, version, release] = [
      config.configurationId,
      cluster.controlPlaneKubernetesVersion,
      config.nico?.release,
    ];
    const nodes = this.nodesOf(cluster);
    for (const node of nodes) {
      node.controlPlaneRollout = {
        desiredConfigurationID: id,
        pending: node.version !== version || node.release !== release,
      };
    }
    const stale = nodes.find((node) => node.controlPlaneRollout.pending);
    const rolling = stale && cluster.enableCPNodeRecycling && (config.desiredCount > 1 || config.maxSurge === 1);
    if (rolling) conditions.updateInProgress ??= { type: "cp_nodes_recycling" };
    else if (conditions.updateInProgress?.type === "cp_nodes_recycling") delete conditions.updateInProgress;
    const calm = nodes.every((node) => holds(node, "kubernetesReady"));
    const surplus = nodes.length > config.desiredCount;
    const preferred = config.nico?.instanceTypePreference[0];
    const rebalances = !stale && !config.nodeRebalanceDisabled && cluster.controlPlaneVIP && nodes.length >= 3;
    const misplaced = rebalances && nodes.find((node) => node.nico && node.nico.instanceTypeID !== preferred);
    const replacing = rolling ? stale : misplaced;
    // Each replacement joins before the node that it replaces goes.
    const surging = nodes.find((node) => nodes.includes(node.replaces));
    if (surging && calm) this.nodes = this.nodes.filter((node) => node !== surging.replaces);
    else if (surging) return;
    else if (calm && surplus && nodes.length > 3 && !config.autoScaleDownDisabled) {
      this.nodes = this.nodes.filter((node) => node !== (stale ?? nodes.at(-1)));
    } else if (nodes.length < config.desiredCount || (replacing && calm)) {
      const nico = { instanceTypeID: preferred };
      const node = this.addNode(cluster.id, { controlPlane: true, version, release, nico });
      node.controlPlaneRollout = { desiredConfigurationID: id, pending: false };
      if (nodes.length >= config.desiredCount) Object.defineProperty(node, "replaces", { value: replacing });
    }
  }

  /** It adds nodes, and never removes or replaces one. */
  private runPool(pool: any) {
    const nodes = this.nodesOf(pool);
    if (holds(pool, "deleting")) {
      if (this.blockDrain && nodes.length > 0) return;
      this.nodes = this.nodes.filter((node) => node !== nodes[0]);
      if (nodes.length === 0) this.pools = this.pools.filter((other) => other !== pool);
    } else if (!holds(pool, "provisioned")) Object.assign(pool.conditions, provisioned());
    else if (nodes.length < pool.desiredNodeCount && !pool.autoProvisionDisabled) {
      this.addNode(pool.clusterID, { controlPlane: false, nodePoolID: pool.id, nodeSetID: pool.currentNodeSetID });
    }
  }
}
