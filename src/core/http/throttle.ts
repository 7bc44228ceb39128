import type { Clock } from "../time";

/** Caps one connection's concurrent requests, and holds them all back when the server asks one to slow down. */
export class Throttle {
  private running = 0;
  private readonly queue: (() => void)[] = [];
  private pausedUntil = 0;

  constructor(
    private readonly cap: number,
    private readonly clock: Clock,
  ) {}

  pause(ms: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, this.clock.now() + ms);
  }

  async run<T>(request: () => Promise<T>): Promise<T> {
    if (this.running < this.cap) this.running++;
    else await new Promise<void>((turn) => this.queue.push(turn));
    try {
      while (this.clock.now() < this.pausedUntil) await this.clock.sleep(this.pausedUntil - this.clock.now());
      return await request();
    } finally {
      const next = this.queue.shift();
      if (next) next();
      else this.running--;
    }
  }
}
