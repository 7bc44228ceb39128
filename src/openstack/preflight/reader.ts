import { setMaxListeners } from "node:events";
import { messageOf } from "../../core/errors";
import type { Session } from "../../core/session";
import type { Cloud } from "../cloud";
import { Api, type Service } from "./api";

/** Runs `work` with a signal that aborts after `timing.preflight`, and then waits for it no longer. */
export async function withDeadline<T>(session: Session, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { clock, timing } = session;
  const [deadline, done] = [new AbortController(), new AbortController()];
  // Every request of the pass listens to it.
  setMaxListeners(0, deadline.signal);
  void clock.sleep(timing.preflight, done.signal).then(() => {
    if (!done.signal.aborted) deadline.abort(new Error(`no answer within ${timing.preflight / 1000}s`));
  });
  try {
    return await work(deadline.signal);
  } finally {
    done.abort();
  }
}

/** Rejects when the signal aborts, even if `work` is a login that others share and that goes on. */
export const unlessAborted = <T>(signal: AbortSignal, work: Promise<T>): Promise<T> =>
  new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    signal.addEventListener("abort", abort, { once: true });
    if (signal.aborted) abort();
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });

interface Entry {
  answer: Promise<{ value?: unknown; failure?: string }>;
  askedAt: number;
  /** Its place among the project's requests. */
  serial: number;
  failed?: boolean;
}

/** One project's answers, shared by all the clusters of a run. */
export class Cache {
  readonly entries = new Map<string, Entry>();
  serial = 0;
}

export interface Freshness {
  maxAge: number;
  /** Answers to requests before this one are not used, unless they failed. */
  since?: number;
}

/** One pass over a project's lists. A list that cannot be read is `undefined`, and is noted in `unread`. */
export class Reader {
  /** By the reason: what could not be read. */
  readonly unread = new Map<string, Set<string>>();
  /** The first of the requests whose answers were used. */
  oldest = Infinity;
  private readonly api: Api;

  constructor(
    cloud: Cloud,
    private readonly session: Session,
    private readonly cache: Cache,
    private readonly freshness: Freshness,
    private readonly signal: AbortSignal,
  ) {
    this.api = new Api(cloud, signal);
  }

  /** `what` names the list in a message, and with `key` identifies it. */
  async read<T>(service: Service, what: string, ask: (api: Api) => Promise<T>, key = ""): Promise<T | undefined> {
    const entry = this.entry(`${what}/${key}`, ask);
    const { value, failure } = await entry.answer;
    if (failure === undefined) this.oldest = Math.min(this.oldest, entry.serial);
    else {
      const reason = `${service}: ${failure}`;
      this.unread.set(reason, (this.unread.get(reason) ?? new Set<string>()).add(what));
    }
    return value as T | undefined;
  }

  private entry(id: string, ask: (api: Api) => Promise<unknown>): Entry {
    const { maxAge, since = 0 } = this.freshness;
    const now = this.session.clock.now();
    const known = this.cache.entries.get(id);
    if (known && now - known.askedAt <= maxAge && (known.failed || known.serial >= since)) return known;
    const answer = unlessAborted(this.signal, ask(this.api)).then(
      (value) => ({ value }),
      (error: unknown) => {
        entry.failed = true;
        return { failure: messageOf(error) };
      },
    );
    const entry: Entry = { answer, askedAt: now, serial: this.cache.serial++ };
    this.cache.entries.set(id, entry);
    return entry;
  }
}
