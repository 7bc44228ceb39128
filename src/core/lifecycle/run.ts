import type { CommonSpec } from "../common";
import { Session, type Environment } from "../session";
import type { RunOptions } from "./state";

/** "status" is the passing line beside a resource; the others stay in the output. */
export type Log = (level: "status" | "info" | "warning", urn: string, message: string) => Promise<void>;

/** What the calls of one `pulumi` command know of each other. */
export class Run {
  readonly session: Session;
  /** By URN: `check` was just called, so the next `diff` belongs to a preview or an update, not a refresh. */
  readonly checked = new Map<string, RunOptions>();
  /** URNs whose `diff` asked for a replacement. */
  readonly replacing = new Set<string>();
  /** By URN: the `adopt` of a create with `deleteBeforeReplace`, whose own old entry may go first. */
  readonly deletesFirst = new Map<string, CommonSpec["adopt"]>();
  /** By URN: the kind and name that a create wants and has not got yet. */
  readonly wanted = new Map<string, string>();
  /** By kind: the name of one whose create or update has failed. */
  readonly failed = new Map<string, string>();
  /** By uid: the claim of the resource that keeps the object. */
  readonly kept = new Map<string, string>();
  /** The claims of this run's creates, none of which is abandoned. */
  readonly claims = new Set<string>();
  private readonly queued = new Map<string, AbortController>();
  private readonly chores = new Map<AbortController, Promise<unknown>>();
  private working = 0;
  private namedParallel = false;

  constructor(
    environment: Environment,
    readonly log: Log,
  ) {
    this.session = new Session({ ...environment, warn: (message) => log("warning", "", message) });
    this.session.onClose(() => this.queued.forEach((started) => started.abort()));
  }

  /** The engine has all it needs to start this operation. If it does not, its slots are full. */
  expectOperation(urn: string, { preview, parallel = 0 }: RunOptions): void {
    if (preview || this.namedParallel || this.queued.has(urn)) return;
    const started = new AbortController();
    this.queued.set(urn, started);
    void this.session.clock.sleep(this.session.timing.slotWait, started.signal).then(async () => {
      if (started.signal.aborted || this.namedParallel || this.working < Math.max(1, parallel / 2)) return;
      this.namedParallel = true;
      const advice = "Waiting costs next to nothing: pass --parallel with at least the number of clusters.";
      await this.log(
        "warning",
        "",
        `Clusters are queued while ${this.working} that wait hold Pulumi's slots. ${advice}`,
      );
    });
  }

  async holdingSlot<T>(urn: string, operation: () => Promise<T>): Promise<T> {
    this.queued.get(urn)?.abort();
    this.queued.delete(urn);
    this.working++;
    try {
      return await operation();
    } finally {
      // The engine may end this process as soon as the last operation returns.
      if (--this.working === 0) await this.finishChores();
    }
  }

  /** Does a write that may fail once the engine has had time to record the operation, which need not wait for it. */
  afterwards(chore: () => unknown): void {
    const hurry = new AbortController();
    const due = this.session.clock.sleep(this.session.timing.poll, hurry.signal);
    const forget = (): boolean => this.chores.delete(hurry);
    this.chores.set(hurry, due.then(chore).then(forget, forget));
  }

  private async finishChores(): Promise<void> {
    for (const hurry of this.chores.keys()) hurry.abort();
    await Promise.all(this.chores.values());
  }
}
