import { setImmediate } from "node:timers/promises";
import type { Clock } from "../../src/core/time";

/** A clock that jumps to its next timer whenever the code under test has nothing left to do. */
export class FakeClock implements Clock {
  private time = 0;
  private readonly timers = new Set<{ at: number; wake(): void }>();

  now(): number {
    return this.time;
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const timer = { at: this.time + ms, wake: () => (this.timers.delete(timer), resolve()) };
      this.timers.add(timer);
      if (signal?.aborted) timer.wake();
      signal?.addEventListener("abort", timer.wake);
    });
  }

  /** Moves time on until `work` has settled. It may wait for this clock, and for no I/O. */
  async run<T>(work: Promise<T>): Promise<T> {
    let settled = false;
    void Promise.allSettled([work]).then(() => (settled = true));
    for (await setImmediate(); !settled; await setImmediate()) {
      const [next] = [...this.timers].sort((a, b) => a.at - b.at);
      if (!next) throw new Error("the work waits for something other than the clock");
      this.time = Math.max(this.time, next.at);
      next.wake();
    }
    return work;
  }
}
