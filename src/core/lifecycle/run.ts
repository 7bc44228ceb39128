import type { Change } from "../plan/change";
import { Session, type Environment } from "../session";
import { DeleteGuard } from "./delete-guard";
import { Slots } from "./slots";
import type { RunOptions } from "./state";
import { Waves } from "./waves";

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

/** What `check` leaves for the `diff` that follows it. */
export interface Checked extends RunOptions {
  /** The inputs that `ignoreChanges` holds at their old value. */
  ignored: string[];
}

/** The object that a replacement deletes. `live` is absent if the server was not asked, or no longer has it. */
export interface Replaced {
  uid: string;
  live?: unknown;
}

/** What the calls of one `pulumi` command know of each other. */
export class Run {
  readonly session: Session;
  readonly guard = new DeleteGuard();
  readonly slots: Slots;
  readonly waves: Waves;
  private readonly checked = new Map<string, Checked>();
  private readonly replacements = new Map<string, Replaced>();
  private readonly plans = new Map<string, Change[]>();
  private readonly preflighted = new Set<string>();
  private readonly claims = new Set<string>();

  constructor(
    environment: Environment,
    readonly log: Log,
  ) {
    const warn = (message: string): Promise<void> => log("warning", "", message);
    this.session = new Session({ ...environment, warn });
    this.slots = new Slots(this.session, warn);
    this.waves = new Waves(this.session);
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

  noteReplacement(urn: string, replaced: Replaced): void {
    this.replacements.set(urn, replaced);
  }

  /** Set once `diff` has asked for a replacement. `up --replace` skips `diff`. */
  replacedBy(urn: string): Replaced | undefined {
    return this.replacements.get(urn);
  }

  /** Remembers a cluster's plan, for the `NodePool`s that are checked after it. */
  notePlan(clusterId: string, changes: Change[]): void {
    this.plans.set(clusterId, changes);
  }

  planOf(clusterId: unknown): Change[] | undefined {
    return this.plans.get(String(clusterId));
  }

  fateOfPool(clusterId: string, pool: string): "handedOver" | "deleted" | undefined {
    const changes = this.planOf(clusterId)?.filter((change) => change.pool === pool) ?? [];
    if (changes.some(({ action }) => action === "handOver")) return "handedOver";
    return changes.some(({ action, effect }) => action === "delete" && effect === "deletes") ? "deleted" : undefined;
  }

  /** The cloud was asked about this create before its delete-first replacement began. */
  notePreflight(urn: string): void {
    this.preflighted.add(urn);
  }

  wasPreflighted(urn: string): boolean {
    return this.preflighted.has(urn);
  }

  noteClaim(claim: string): void {
    this.claims.add(claim);
  }

  /** A create of this run wrote the claim, so its object is not left over from a killed run. */
  hasClaim(claim: string): boolean {
    return this.claims.has(claim);
  }
}
