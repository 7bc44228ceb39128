import type { Session } from "../session";
import type { RunOptions } from "./state";

/** Follows the operations that hold the engine's parallel slots. */
export class Slots {
  private readonly queued = new Map<string, AbortController>();
  private readonly endings = new Map<string, { promise: Promise<void>; resolve(): void }>();
  private readonly deferred = new Map<AbortController, Promise<unknown>>();
  private working = 0;
  private warned = false;

  constructor(
    private readonly session: Session,
    private readonly warn: (message: string) => Promise<void>,
  ) {
    session.onClose(() => this.queued.forEach((started) => started.abort()));
  }

  /** The engine has all it needs to start this operation. If it does not start soon, the slots are full. */
  expect(urn: string, { preview, parallel = 0 }: RunOptions): void {
    if (preview || this.warned || this.queued.has(urn)) return;
    const started = new AbortController();
    this.queued.set(urn, started);
    void this.session.clock.sleep(this.session.timing.slotWait, started.signal).then(async () => {
      if (started.signal.aborted || this.warned || this.working < Math.max(1, parallel / 2)) return;
      this.warned = true;
      const advice = "Waiting costs next to nothing: pass --parallel with at least the number of clusters.";
      await this.warn(`Clusters are queued while ${this.working} that wait hold Pulumi's slots. ${advice}`);
    });
  }

  async hold<T>(urn: string, operation: () => Promise<T>): Promise<T> {
    this.queued.get(urn)?.abort();
    this.queued.delete(urn);
    this.working++;
    try {
      return await operation();
    } finally {
      // The engine may end this process as soon as the last operation returns.
      if (--this.working === 0) await this.runDeferred();
    }
  }

  /** Resolves when `finish` is called for this resource. */
  finished(urn: string): Promise<void> {
    if (!this.endings.has(urn)) {
      let resolve!: () => void;
      const promise = new Promise<void>((done) => (resolve = done));
      this.endings.set(urn, { promise, resolve });
    }
    return this.endings.get(urn)!.promise;
  }

  finish(urn: string): void {
    this.endings.get(urn)?.resolve();
  }

  /** Makes a write that may fail, once the engine has had time to record the operation. */
  defer(write: () => unknown): void {
    const hurry = new AbortController();
    const due = this.session.clock.sleep(this.session.timing.poll, hurry.signal);
    const forget = (): boolean => this.deferred.delete(hurry);
    this.deferred.set(hurry, due.then(write).then(forget, forget));
  }

  private async runDeferred(): Promise<void> {
    for (const hurry of this.deferred.keys()) hurry.abort();
    await Promise.all(this.deferred.values());
  }
}
