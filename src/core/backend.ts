import type { z } from "zod";
import type { Change } from "./plan/change";
import type { CommonSpec, Named, PoolStatus } from "./common";
import type { Hints } from "./hints";
import type { Problem } from "./inputs";
import type { WarningKind } from "./plan/record";
import type { WorkloadFinding } from "./plan/workloads";
import type { Size } from "./safety/lines";
import type { Permit } from "./safety/permit";
import type { Session } from "./session";
import type { Settings } from "./settings";
import type { Fields, Path } from "./values";
import type { ReadinessCheck } from "./wait";

/** Any backend's inputs, as `core` sees them. A pool's `cluster` is that cluster's id, or in HyperShift its name. */
export type AnySpec = Named<CommonSpec> & { cluster?: string };

/** What a backend has read from its server. `core` only hands it back. */
export type AnyLive = object;

/** The Pulumi resource that is asking. */
export interface Requester {
  /** Absent in what the first release wrote, which matches any organization. */
  organization?: string;
  project: string;
  stack: string;
  name: string;
}

/** What a create writes on the server to say whose the object is. */
export interface Owner extends Requester {
  claim: string;
  /** The create has not returned to Pulumi yet. */
  pending?: boolean;
  /** The uid in its Pulumi id. A restore or a move gives the object another, and readers of the id have no claim. */
  uid?: string;
  /** On a pool: its last operation ended before its machines were ready. Its cluster cannot read its state. */
  unproved?: boolean;
}

export interface Identity {
  /** The Pulumi id. It must never change, and `Remote.get` must find the object by it. */
  id: string;
  /** It guards one write against a race. The claim is what says that the object is ours. */
  uid: string;
  /** The uid in `id`, where the API can restore an object under a new one. */
  firstUid?: string;
  owner?: Owner;
  /** Where the owner cannot be rewritten, and so stays `pending`: when the object was made, if the server says. */
  createdAt?: number;
  /** What else manages the object, for whoever adopts it. */
  otherManagers?: string[];
  deleting?: boolean;
  /** Why nothing but the object itself could be read. That is enough to delete it, but not to refresh or change it. */
  incomplete?: string;
}

/** The resource's public outputs. `pcdk review` reads these two of a deleted resource. */
export interface Outputs extends Fields {
  name: string;
  poolStatus: Record<string, PoolStatus>;
}

/** What a cluster's wave records on the server, since Pulumi saves nothing for a resource that has no change. */
export interface SoakRecord {
  /** When it was found unhealthy, and when healthy again. Its soak starts anew from then. By the server's clock. */
  relapse?: { at: number; recoveredAt?: number };
  /** Its soak is over, and its wave's gate has not passed since. */
  awaitsGate?: boolean;
}

export interface ObserveOptions<Spec> {
  /** Whatever `declared` names counts as ours. */
  adopting?: boolean;
  /** Set after a failed operation, to the inputs before it. `declared` then blends those with what it was asked for. */
  beforeFailure?: Spec;
}

export interface Observation<Spec = AnySpec> {
  /** `declared`, with the live value of everything that is ours. */
  spec: Spec;
  outputs: Outputs;
  /** Nothing is still on its way. */
  settled: boolean;
  /** Why the object is not usable now, if it is not. A later wave waits for this. */
  notReady?: string;
  /** What `Remote.recordSoak` stored. */
  soak?: SoakRecord;
  /** What could not be read. A refresh prints these. */
  warnings?: string[];
  /** The inputs in `spec` that the server's annotations call ours and `declared` lacks, as after a killed update. */
  unrecorded?: Path[];
}

/** Who asks, with what the program knows and the inputs do not say. */
export interface Context {
  requester: Requester;
  hints: Hints;
}

export interface PlanContext<Live = AnyLive> extends Context {
  /** An earlier operation may have left machines on their way. */
  unfinished?: boolean;
  /** From `live` if there is one, else from state. */
  outputs: Outputs;
  /** Absent at first, and whenever the server cannot be asked. It may sharpen a change, never add drift. */
  live?: Live;
  /** For a pool: the plan of its cluster in this run, which is carried out first. */
  clusterChanges?: Change[];
}

export interface Operation<Spec = AnySpec, Live = AnyLive> extends Context {
  action: "create" | "update" | "delete";
  spec: Spec;
  owner: Owner;
  /** An earlier operation may have left machines on their way. */
  resuming: boolean;
  /** Keeps the latest observed state, for the outputs, which a failure needs too. */
  onObserved(live: Live): void;
  /** Looks until ready, and throws on failure or at the deadline. Without `subscribe` it polls. */
  until(look: ReadinessCheck, subscribe?: (wake: () => void) => () => void): Promise<void>;
  warn(message: string): Promise<void>;
}

/** One of a cluster's pools, whoever declares it. */
export interface PoolState extends Pick<PoolStatus, "desired"> {
  pool: string;
  /** How many machines are proved ready. Absent only if the server never shows that. */
  ready?: number;
  /** Set if it is a resource of its own. */
  owner?: Owner;
  autoscale?: Size;
}

/** A create or an update. */
export interface Reconciliation<Spec = AnySpec, Live = AnyLive> extends Operation<Spec, Live> {
  /** The wait ends when the cluster's API answers, since its add-ons come before its workers. */
  apiOnly?: boolean;
  /**
   * The permit for one write, from the cluster's pools as just read. Throws a `Refusal`. The pools that the plan adds or
   * grows must be ready before any shrinks, and so must those in `successors`.
   */
  authorize(changes: Change[], pools: PoolState[], successors?: string[]): Permit;
}

export interface PreflightContext<Spec, Live = unknown> extends Context {
  /** In a preview, any value in it may be unknown. */
  spec: Spec;
  preview: boolean;
  /** The same for every call about one resource. */
  key: string;
  /** For a create: the object that is deleted first to make way for it. */
  replacing?: Live;
  /** Resolves when the resource's create or update has ended, well or badly. In a preview it never does. */
  finished: Promise<void>;
  warn: (message: string, kind?: WarningKind) => Promise<void>;
}

/** What the workload preflight is asked about. */
export interface WorkloadQuestion<C> {
  /** "removal" is the delete of the object itself. */
  changes: C[] | "removal";
  /** What other resources do to the same cluster in this run, as far as it is planned and not yet done. */
  others?: C[];
  /** Of the pools whose plans are not in `others`: those that gain machines, and those that may change in any way. */
  growing?: string[];
  unplanned?: string[];
  /** Nothing is written in this run, so one read of the cluster may serve all its pools. */
  preview: boolean;
}

export interface WorkloadAnswer {
  findings: WorkloadFinding[];
  /** Those that hold `preflight`. */
  settings: Settings;
}

/** "shared" may answer from a list that the whole run shares; "listed" may also trust that list's silence. */
export type Freshness = "fresh" | "shared" | "listed";

/** The I/O half of a backend: one connection's view of one kind of object. */
export interface Remote<Spec = AnySpec, Live = AnyLive, C extends Change = Change> {
  /** The endpoint and scope. "Not found" means gone only from the place that state recorded. */
  place: string;
  /** Stands for the server's CA, if the settings name one. Two servers may be behind one address. */
  authority?: string;
  /** The server would create a second object of the same name, so a create looks first and is never repeated. */
  acceptsDuplicateNames?: boolean;
  /** By name. `undefined` only if the API itself says that there is none. */
  find(spec: Spec, freshness: Freshness): Promise<Live | undefined>;
  /** By id, likewise. */
  get(id: string, freshness: Freshness): Promise<Live | undefined>;
  /** Adds to `live` whatever else an exact plan of these changes needs. It never fails. */
  prepare?(live: Live, changes: C[]): Promise<Live>;
  /** One attempt, recording `owner` on the object if the API has room for it. */
  create(spec: Spec, owner: Owner): Promise<Live>;
  /** Rewrites the owner and, when adopting, records what `adopted` declares as ours. Omit it if the API cannot. */
  setOwner?(live: Live, owner: Owner, adopted?: Spec): Promise<Live>;
  /** Makes the changes (there may be none), then waits as `spec.waitFor` says. It also follows every create. */
  reconcile(live: Live, changes: C[], operation: Reconciliation<Spec, Live>): Promise<void>;
  /** Deletes, and waits until the object is gone. */
  remove(live: Live, permit: Permit, operation: Operation<Spec, Live>): Promise<void>;
  /** A fresh read with all that `Observation.notReady` and `Backend.pools` need. Default: `get(id, "fresh")`. */
  inspect?(id: string): Promise<Live | undefined>;
  /** Like `inspect`, from the run's informers. It calls `onChange` once, when the answer may be out of date. */
  follow?(id: string, onChange: () => void): Promise<Live | undefined>;
  /** The server's time, as of its last answer and never ahead of it. Default: the runner's. */
  now?(): number;
  /** Stores the fields that `record` has, and leaves the others. */
  recordSoak?(live: Live, owner: Owner, record: SoakRecord): Promise<unknown>;
  /**
   * Has the server validate the create or the changes without writing. Throws a `Refusal`; returns warnings. Before a
   * delete-first replacement the name is still taken, under `owner`'s claim: a 409 then means that the create is valid.
   */
  dryRun?(live: Live | undefined, changes: C[], spec: Spec, owner: Owner): Promise<string[]>;
  /**
   * Asks whether the cloud can carry out the create or the changes: in a preview, and again before the first write.
   * Throws a `Refusal` if that must stop the command. What it returns goes into the plan's record.
   */
  preflight?(live: Live | undefined, changes: C[], context: PreflightContext<Spec, Live>): Promise<Fields | void>;
  /** What the changes do to the cluster's workloads. It only reads, and what it cannot read is a finding too. */
  workloads?(live: Live, question: WorkloadQuestion<C>): Promise<WorkloadAnswer | undefined>;
}

/** One kind of resource. Everything but `connect` is pure. */
export interface Backend<Spec extends Named<CommonSpec> = AnySpec, Live = AnyLive, C extends Change = Change> {
  noun: "cluster" | "pool";
  schema: z.ZodType;
  /** Problems that span properties. A value that the schema refused arrives as unknown. */
  rules(spec: Spec): Problem[];
  /** The lines of a create. */
  creation(spec: Spec): Change[];
  /** From what state last saw to what the program wants. The common inputs, but for `name`, are not its concern. */
  plan(olds: Spec, news: Spec, context: PlanContext<Live>): C[];
  /** Said in every preview, also when nothing changes. */
  warnings?(news: Spec, context: PlanContext<Live>): string[];
  /** The size of each worker pool that `spec` declares. In a preview either end may be unknown. */
  sizes(spec: Spec, live?: Live): Record<string, Size>;
  /** All the pools of the cluster, or `undefined` if `live` lacks them. Default: those in the output `poolStatus`. */
  pools?(live: Live): PoolState[] | undefined;
  /** Whether these inputs stop the object's controllers, and with them its status. */
  isPaused?(spec: Spec): boolean;
  /** For a cluster that can have `NodePool`s: the input that holds its labels, which a review shows for those too. */
  labelsAt?: Path;
  /** For a pool: its cluster's name. */
  clusterOf?(spec: Spec): string | undefined;
  identify(live: Live, context: Context): Identity;
  observe(live: Live, declared: Spec, options?: ObserveOptions<Spec>): Observation<Spec>;
  /** The inputs that `connect` and `find` need, so that a preview does not ask the server while one is unknown. */
  address(spec: Spec): unknown[];
  connect(spec: Spec, session: Session, context: Context): Remote<Spec, Live, C> | Promise<Remote<Spec, Live, C>>;
}
