import type { Declared } from "../declarations";
import { Waves } from "../fleet/waves";
import type { Change } from "../plan/change";
import type { Wave } from "../hints";
import type { Line } from "../safety/lines";
import { Session, type Environment } from "../session";
import { Replacements } from "./replacements";
import { Slots } from "./slots";
import type { RunOptions } from "./state";
import { Successors } from "./successors";

/**
 * "status" is the passing line beside a resource; the others stay in the output. Pulumi repeats the first line of a
 * message in each progress row of its resource, so a message that should be printed once has a `heading`.
 */
export type Log = (
  level: "status" | "info" | "warning",
  urn: string,
  message: string,
  heading?: string,
) => Promise<void>;

/** What the program has declared so far, or `undefined` if that is not known. `file` is from `RunOptions`. */
export type DeclarationsReader = (file: string | undefined) => Declared[] | undefined;

/** What `check` leaves for the `diff` that follows it. */
export interface Checked extends RunOptions {
  /** The inputs that `ignoreChanges` holds at their old value. */
  ignored: string[];
  /** Set if the old inputs have this option. State has it only since the last update. */
  wasRetained?: boolean;
  /** The program gives no name, and the one in the old inputs was kept. */
  keptName?: boolean;
  /** The old inputs are from before its wave had a gate. */
  gainsGate?: boolean;
  /** For a cluster: its `NodePool`s, which Pulumi changes after it. */
  laterPools?: LaterPool[];
}

export interface LaterPool {
  pool: string;
  size: number;
  /** Since the program last ran. */
  change?: "new" | "larger";
}

/** What `check` or `diff` said of a resource. */
export interface Announcement {
  lines: Line[];
  laterPools?: LaterPool[];
}

/** A cluster whose add-ons the program installs. */
export interface WithAddons {
  /** From its state. */
  leftUnreadyAt?: number;
  wave?: Wave;
  /** Reports under the URN, and returns the server's time at the end. */
  awaitWorkers(urn: string): Promise<number>;
}

/** What the calls of one `pulumi` command know of each other. */
export class Run {
  readonly session: Session;
  readonly slots: Slots;
  readonly waves: Waves;
  readonly replacements = new Replacements();
  readonly successors = new Successors();
  /** By URN. */
  readonly announcements = new Map<string, Announcement>();
  /** By id. */
  readonly withAddons = new Map<string, WithAddons>();
  /** By a cluster's id: its `NodePool`s. */
  readonly laterPools = new Map<string, LaterPool[] | undefined>();
  private readonly checked = new Map<string, Checked>();
  private readonly poolPlans = new Map<string, Map<string, Change[]>>();
  private readonly plans = new Map<string, Change[]>();
  private readonly claims = new Set<string>();
  private declarationsFile?: string;

  constructor(
    environment: Environment,
    readonly log: Log,
    private readonly readDeclarations: DeclarationsReader = () => undefined,
  ) {
    const warn = (message: string): Promise<void> => log("warning", "", message);
    this.session = new Session({ ...environment, warn });
    this.slots = new Slots(this.session, warn);
    this.waves = new Waves(this.session);
  }

  /** A program that names no file has still run, and must not pass for a `destroy`. */
  noteProgram({ declarations = "" }: RunOptions): void {
    this.declarationsFile ||= declarations;
  }

  declarations(): Declared[] | undefined {
    return this.readDeclarations(this.declarationsFile);
  }

  expectDiff(urn: string, checked: Checked): void {
    this.checked.set(urn, checked);
  }

  /** Only the `diff` of a preview or an update follows a `check`. That of a refresh gets `undefined`. */
  takeChecked(urn: string): Checked | undefined {
    const checked = this.checked.get(urn);
    this.checked.delete(urn);
    return checked;
  }

  /** Remembers a cluster's plan, for the `NodePool`s that are checked after it. */
  notePlan(clusterId: string, changes: Change[]): void {
    this.plans.set(clusterId, changes);
  }

  planOf(clusterId: string | undefined): Change[] | undefined {
    return this.plans.get(String(clusterId));
  }

  /** By name: the plans of the cluster's `NodePool`s that have been made so far. Each pool adds its own. */
  poolPlansOf(clusterId: string | undefined): Map<string, Change[]> {
    if (!this.poolPlans.has(String(clusterId))) this.poolPlans.set(String(clusterId), new Map());
    return this.poolPlans.get(String(clusterId))!;
  }

  fateOfPool(clusterId: string, pool: string): "handedOver" | "deleted" | undefined {
    const changes = this.planOf(clusterId)?.filter((change) => change.pool === pool) ?? [];
    if (changes.some(({ action }) => action === "handOver")) return "handedOver";
    return changes.some(({ action, effect }) => action === "delete" && effect === "deletes") ? "deleted" : undefined;
  }

  noteClaim(claim: string): void {
    this.claims.add(claim);
  }

  /** A create of this run wrote the claim, so its object is not left over from a killed run. */
  hasClaim(claim: string): boolean {
    return this.claims.has(claim);
  }
}
