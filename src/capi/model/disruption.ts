import { disrupts } from "../../core/plan/change";
import { addTo, entriesOf, hasUnknown, isUnknown, keysOf, own, same } from "../../core/values";
import type { NewNodes, NodeGroup } from "../../workloads/model/disruption";
import type { Node, Taint } from "../../workloads/model/objects";
import { isZone } from "../../workloads/model/places";
import { reachesNodes } from "./annotations";
import { type Cluster, type Live, poolNames, poolOf, type StoredPool } from "./cluster";
import { poolClassOf } from "./cluster-class";
import { deploymentsOf } from "./counts";
import { departureOf, departureOfOne } from "./departure";
import { type DrainFacts, drainOf } from "./drain";
import { type CapiChange, isOpenLine } from "./edits";
import { isRemoval } from "./leaving-pools";
import type { Machine } from "./machine";
import { poolsBuiltLike } from "./machine-kinds";

// What a plan does to a cluster's Nodes. `undefined` in place of a pool's name stands for the control plane.

export interface DisruptionFacts extends Omit<DrainFacts, "cluster" | "machines"> {
  live: Live;
  after: Cluster;
  changes: CapiChange[];
  /** Pools that gain machines of an unknown kind, and pools that may change in any way. */
  growing: string[];
  unplanned: string[];
  /** Also those without a Node. Empty if they are hidden. */
  everyMachine: Machine[];
  nodes: Node[];
  /** The one machine that someone deletes for a new one, in place of `changes`. */
  replaced?: Machine;
}

const taintsOf = (part: StoredPool | undefined): Taint[] =>
  Array.isArray(part?.taints) ? part.taints.filter((taint) => !hasUnknown(taint)) : [];

const isAmong = (taints: Taint[], taint: Taint): boolean =>
  taints.some(
    ({ key, value = "", effect }) => key === taint.key && value === (taint.value ?? "") && effect === taint.effect,
  );

const evictingTaints = (before: StoredPool | undefined, after: StoredPool | undefined): Taint[] =>
  taintsOf(after).filter((taint) => taint.effect === "NoExecute" && !isAmong(taintsOf(before), taint));

/** A replacement is asked about as the removal of what it replaces, and pools that are not known yet once they are. */
const takesMachines = (line: CapiChange): boolean =>
  disrupts(line) &&
  line.effect !== "replaces" &&
  (line.pool !== undefined || !!line.ofControlPlane || !isOpenLine(line));

/** Whether the line may take a pod from its Node. Dropping a pool's own taints brings back its class's. */
export function disturbsPods(line: CapiChange, { cluster, class: known }: Live): boolean {
  const { edit } = line;
  if (takesMachines(line)) return true;
  if (edit?.op !== "set pool" && edit?.op !== "set control plane") return false;
  const pool = edit.op === "set pool" ? poolOf(cluster, edit.pool) : undefined;
  const defaults = (pool ? poolClassOf(known, pool) : known?.controlPlane)?.defaults;
  return evictingTaints(withDefaults(edit.from, defaults), withDefaults(edit.to, defaults)).length > 0;
}

const withDefaults = (part: StoredPool, defaults: StoredPool = {}): StoredPool => ({
  ...part,
  failureDomain: part.failureDomain ?? defaults.failureDomain,
  nodeDrainTimeout: part.nodeDrainTimeout ?? defaults.nodeDrainTimeout,
  taints: part.taints?.length ? part.taints : defaults.taints,
  labels: isUnknown(part.labels) ? part.labels : { ...defaults.labels, ...part.labels },
});

const nodeLabelsOf = (part: StoredPool | undefined): [string, string][] =>
  entriesOf(part?.labels).filter(([key]) => reachesNodes(key));

const CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane";
const NO_POOL = "";

export class Disruption {
  private readonly nodesByPool = new Map<string | undefined, Node[]>();
  private readonly facts: DisruptionFacts & Pick<DrainFacts, "machines">;

  constructor(facts: DisruptionFacts) {
    const machines = new Map(facts.everyMachine.flatMap((machine) => (machine.node ? [[machine.node, machine]] : [])));
    this.facts = { ...facts, machines };
    for (const node of facts.nodes) {
      const pool = this.poolOfNode(node);
      addTo(this.nodesByPool, pool, node);
    }
  }

  /** The pools that lose machines although none of their Nodes can be told. */
  unmatched(): string[] {
    const { changes, machines } = this.facts;
    if (machines.size > 0 || !this.nodesByPool.has(NO_POOL)) return [];
    const pools = changes.filter(takesMachines).flatMap(({ pool }) => pool ?? []);
    return [...new Set(pools)].filter((pool) => !this.nodesByPool.has(pool));
  }

  groups(): NodeGroup[] {
    const pools = new Set([...this.nodesByPool.keys(), ...poolNames(this.facts.after), ...this.facts.growing]);
    return [...pools].map((pool) => this.groupOf(pool));
  }

  /** Where Machines are hidden, a Node still names its MachineSet, whose name starts with its MachineDeployment's. */
  private poolOfNode({ name, owner = "", labels }: Node): string | undefined {
    const { live, machines } = this.facts;
    const machine = machines.get(name);
    if (machine) return machine.controlPlane ? undefined : machine.pool;
    const deployment = live.deployments.find(({ metadata }) => [owner, owner.slice(0, -6)].includes(metadata.name));
    if (deployment) return deployment.pool;
    // By default that is the cluster's name, the pool's, and five random characters.
    const named = poolNames(live.cluster).find(
      (pool) => owner.slice(0, -12) === `${live.cluster.metadata.name}-${pool}`,
    );
    return named ?? (machines.size === 0 && CONTROL_PLANE_ROLE in labels ? undefined : NO_POOL);
  }

  /** With its class's defaults. `undefined` if that side of the change has no such pool. */
  private partOf(side: "before" | "after", name: string | undefined): StoredPool | undefined {
    const { live, after } = this.facts;
    const [cluster, known] = side === "before" ? [live.cluster, live.class] : [after, live.nextClass ?? live.class];
    if (name === undefined) return withDefaults(cluster.topology.controlPlane ?? {}, known?.controlPlane.defaults);
    const pool = poolOf(cluster, name);
    return pool && withDefaults(pool, poolClassOf(known, pool)?.defaults);
  }

  private groupOf(pool: string | undefined): NodeGroup {
    const { live, changes, machines, everyMachine, unplanned, replaced } = this.facts;
    const lines = changes.filter((line) => line.pool === pool && takesMachines(line));
    const before = this.partOf("before", pool) ?? {};
    // A pool may be deleted and created again under its name.
    const after = lines.some(isRemoval) ? undefined : this.partOf("after", pool);
    const nodes = (this.nodesByPool.get(pool) ?? []).map((node) => (after ? updated(node, before, after) : node));
    const ofPool = everyMachine.filter((machine) => (machine.controlPlane ? undefined : machine.pool) === pool);
    const existing = deploymentsOf(live).get(pool ?? NO_POOL)?.counts.existing;
    const lost = nodes.find(({ name }) => name === replaced?.node);
    const departure = lost ? departureOfOne(lost) : departureOf(lines, { nodes, machines: ofPool, existing, after });
    const rolls = lines.some(({ effect }) => effect === "rolls");
    const machine = machines.get(departure.going[0]?.name ?? "");
    return {
      ...departure,
      pool,
      title: pool === undefined ? "the control plane" : `pool "${pool}"`,
      nodes,
      mayChange: unplanned.includes(pool ?? NO_POOL),
      evicting: evictingTaints(before, after),
      drain: drainOf(
        { pool, before, after, rolls, hidesDefaults: !live.class, machine },
        { ...this.facts, cluster: live.cluster },
      ),
      coming: this.comingTo(pool, nodes.length - departure.count, rolls || (!!lost && replaced?.upToDate === false)),
    };
  }

  private comingTo(name: string | undefined, staying: number, rolls: boolean): NewNodes | undefined {
    const { live, after, growing } = this.facts;
    if (name !== undefined && growing.includes(name))
      return { count: Infinity, taints: [], labels: {}, like: [], sameBuild: false };
    const part = this.partOf("after", name);
    if (!part) return undefined;
    const present = this.nodesByPool.get(name) ?? [];
    const size =
      part.replicas ?? part.autoscale?.max ?? deploymentsOf(live).get(name ?? "")?.counts.desired ?? present.length;
    const count = typeof size === "number" && !isUnknown(part.autoscale) ? size - staying : Infinity;
    if (count <= 0) return undefined;
    const pool = name === undefined ? undefined : poolOf(after, name);
    // A pool that has Nodes is judged by those alone.
    const twins = (pool ? poolsBuiltLike(pool, live, after) : [])
      .filter((twin) => twin.name === name || present.length === 0)
      .flatMap((twin) => this.nodesByPool.get(twin.name) ?? []);
    // kubeadm gives this taint, and no input shows it.
    const ofRole = present[0]?.taints.filter(({ key }) => key === CONTROL_PLANE_ROLE) ?? [];
    return {
      count,
      taints: [...ofRole, ...taintsOf(part)],
      labels: this.labelsOf(part),
      like: twins.length > 0 ? twins : present,
      sameBuild: pool ? twins.length > 0 : !rolls,
    };
  }

  /** A label that some pool declares comes from there alone, and a zone label follows `failureDomain` if it has so far. */
  private labelsOf(part: StoredPool): NewNodes["labels"] {
    const present = [...this.nodesByPool].map(([pool, nodes]) => ({ nodes, was: this.partOf("before", pool) }));
    const declared = isUnknown(part.labels) ? [] : present.flatMap(({ was }) => nodeLabelsOf(was));
    const zones = present.flatMap(({ nodes: [node], was }) =>
      keysOf(node!.labels).filter((key) => isZone(key) && own(node!.labels, key) === was?.failureDomain),
    );
    const known = [
      ...declared.map(([key]) => [key, undefined] as const),
      ...nodeLabelsOf(part),
      ...(part.failureDomain ? zones.map((key) => [key, part.failureDomain] as const) : []),
    ];
    return Object.fromEntries([...new Map<string, string | undefined>(known)].filter(([, value]) => !isUnknown(value)));
  }
}

/** Cluster API brings a pool's labels and taints to its running Nodes. */
function updated(node: Node, before: StoredPool, after: StoredPool): Node {
  if (same([before.labels, before.taints], [after.labels, after.taints]) || hasUnknown(after.labels)) return node;
  const dropped = new Set(nodeLabelsOf(before).map(([key]) => key));
  return {
    ...node,
    labels: Object.fromEntries([
      ...entriesOf(node.labels).filter(([key]) => !dropped.has(key)),
      ...nodeLabelsOf(after),
    ]),
    taints: [...node.taints.filter((taint) => !isAmong(taintsOf(before), taint)), ...taintsOf(after)],
  };
}
