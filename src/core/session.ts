import { type Clock, systemClock, TIMING, type Timing } from "./time";

export interface Environment {
  env: Record<string, string | undefined>;
  /** Reads stack config by its full key, such as "pcd:token". */
  config?: (key: string) => unknown;
  clock?: Clock;
  timing?: Partial<Timing>;
}

/** What one process shares among its resources: settings, logins, connections and watches. */
export class Session {
  readonly env: Environment["env"];
  readonly config: (key: string) => unknown;
  readonly clock: Clock;
  readonly timing: Timing;
  /** Tokens and passwords met so far, to be kept out of every message. */
  readonly credentials = new Set<string>();
  private readonly things = new Map<string, unknown>();
  private readonly cleanups: (() => unknown)[] = [];

  constructor({ env, config = () => undefined, clock = systemClock, timing }: Environment) {
    this.env = env;
    this.config = config;
    this.clock = clock;
    this.timing = { ...TIMING, ...timing };
  }

  /** Makes a thing once for each key. */
  shared<T>(key: unknown[], make: () => T): T {
    const id = JSON.stringify(key);
    if (!this.things.has(id)) this.things.set(id, make());
    return this.things.get(id) as T;
  }

  onClose(cleanup: () => unknown): void {
    this.cleanups.push(cleanup);
  }

  async close(): Promise<void> {
    await Promise.all(this.cleanups.splice(0).map((cleanup) => cleanup()));
  }
}
