import { isOutage, isTransient } from "../core/http/error";
import type { Session } from "../core/session";
import { backoff } from "../core/time";
import { type Listing, Store } from "./store";
import { isDenied, isOlder, type KubeObject } from "./object";
import { watchEvents } from "./watch-stream";

export interface InformerSource<T> {
  list(): Promise<Listing<T>>;
  watch(from: string | undefined, signal: AbortSignal): Promise<AsyncIterable<Buffer>>;
  parse(object: unknown): T;
  groupOf(item: T): string;
  current?: (item: T) => T;
  /** Shared by one connection's informers: whether the path to the server is known to pass streams on promptly. */
  streams: { prompt: boolean };
}

/**
 * One list-then-watch for all who wait on a collection. Whenever the watch is absent or in doubt, the
 * informer polls with a LIST. So a refused, cut, buffered or stuck stream costs time, and never gives a wrong answer.
 */
export class Informer<T extends KubeObject> {
  readonly store: Store<T>;
  /** Settles after the first list, whether or not that worked. */
  readonly loaded: Promise<void>;
  /** Why the latest list failed. */
  error?: unknown;
  private readonly life = new AbortController();
  private stream?: AbortController;
  private watching = false;
  private hasListed = false;
  /** A list has shown something that the open watch had not. */
  private missed = false;
  /** A resource version that a write has returned and the watch has yet to deliver. */
  private awaited?: { version?: string; since: number };
  /** When the stream stopped in the middle of an event. */
  private partialSince?: number;
  /** `heard` is the watch's last event of any kind, and `advanced` the last that was newer than the store. */
  private readonly times = { listed: 0, heard: 0, advanced: 0, connected: 0, needed: 0 };
  /** How long the last two lists took. One slow list is a hiccup, and two are a busy server. */
  private listTimes: [number, number] = [0, 0];
  /** How many lists in a row have shown no change. */
  private quietLists = 0;

  constructor(
    private readonly source: InformerSource<T>,
    private readonly session: Session,
  ) {
    this.store = new Store((item) => source.groupOf(item), source.current);
    this.keepAlive();
    session.onClose(() => this.stop());
    this.loaded = this.relist();
    void this.loaded.then(() => Promise.all([this.keepListing(), this.keepWatching()]));
  }

  get stopped(): boolean {
    return this.life.signal.aborted;
  }

  /** The store cannot be relied on, and will not recover by itself soon. */
  get broken(): boolean {
    return this.stopped || (this.error !== undefined && !this.recovers);
  }

  /** Only once a list has worked can a 404 be told from a kind that the server does not show. */
  private get recovers(): boolean {
    return this.hasListed ? isOutage(this.error) : isTransient(this.error);
  }

  private get denied(): boolean {
    return isDenied(this.error) && !this.recovers;
  }

  keepAlive(): void {
    this.times.needed = this.session.clock.now();
  }

  /** The server has reached this version. A watch that does not say so soon is buffered or dead. */
  expect(version: string | undefined): void {
    if (!isOlder(this.store.position, version) || isOlder(version, this.awaited?.version)) return;
    this.awaited = { version, since: this.awaited?.since ?? this.session.clock.now() };
  }

  private stop(): void {
    this.life.abort();
    this.stream?.abort();
  }

  private nextListAt(): number {
    const { poll, watchEcho, watchSilence } = this.session.timing;
    const { listed, advanced } = this.times;
    if (!this.watching || this.missed || this.error !== undefined) {
      return listed + Math.max(poll * Math.min(1.25, 0.75 + this.quietLists / 4), 3 * Math.min(...this.listTimes));
    }
    const patience = this.source.streams.prompt
      ? watchSilence
      : Math.min(watchSilence, watchEcho * 2 ** this.quietLists);
    const doubtedSince = Math.min(this.awaited?.since ?? Infinity, this.partialSince ?? Infinity);
    return Math.min(Math.max(listed, advanced) + patience, Math.max(doubtedSince, listed) + watchEcho);
  }

  private async relist(): Promise<void> {
    const { clock, timing } = this.session;
    const started = clock.now();
    try {
      const news = this.store.replace(await this.source.list());
      this.error = undefined;
      this.hasListed = true;
      this.quietLists = news ? 0 : this.quietLists + 1;
      if (!isOlder(this.store.position, this.awaited?.version)) this.awaited = undefined;
      this.partialSince = undefined;
      if (news && this.watching) [this.missed, this.source.streams.prompt] = [true, false];
      const silent = started - this.times.heard >= timing.watchSilence;
      if ((this.missed || silent) && started - this.times.connected >= timing.watchSilence / 3) this.stream?.abort();
    } catch (error) {
      this.error = error;
    }
    this.times.listed = clock.now();
    this.listTimes = [this.listTimes[1], this.error === undefined ? this.times.listed - started : 0];
    this.store.wakeAll();
  }

  private async keepListing(): Promise<void> {
    const { clock, timing } = this.session;
    while (!this.stopped) {
      await clock.sleep(timing.poll / 8, this.life.signal);
      if (this.store.hasListeners) this.keepAlive();
      else if (clock.now() - this.times.needed > timing.watchLinger) this.stop();
      const worthAsking = !this.stopped && this.store.hasListeners && !this.denied;
      if (worthAsking && clock.now() >= this.nextListAt()) await this.relist();
    }
  }

  private async keepWatching(): Promise<void> {
    const { clock, timing } = this.session;
    for (let failures = 0; !this.stopped && !this.denied;) {
      const from = this.store.position;
      const outcome = { useful: false };
      try {
        // Without a position to start from, events could be lost in between.
        if (from !== undefined) await this.watchOnce(from, outcome);
      } catch (error) {
        if (isDenied(error)) return;
      } finally {
        this.watching = false;
      }
      failures = outcome.useful ? 0 : failures + 1;
      await clock.sleep(failures === 0 ? backoff(timing, 0) / 4 : backoff(timing, failures + 1), this.life.signal);
    }
  }

  /** Sets `useful` if the stream delivered something new, or stayed open and alive for a good while. */
  private async watchOnce(from: string, outcome: { useful: boolean }): Promise<void> {
    const { clock, timing } = this.session;
    const { store, source, times } = this;
    this.stream = new AbortController();
    times.connected = clock.now();
    const body = await source.watch(from, this.stream.signal);
    this.watching = true;
    const onChunk = (partial: boolean): void => void (this.partialSince = partial ? clock.now() : undefined);
    for await (const { type, object } of watchEvents(body, onChunk)) {
      // Such as a 410. The lists that are made meanwhile bring a position to resume from.
      if (type === "ERROR") return void (outcome.useful = false);
      times.heard = clock.now();
      outcome.useful ||= times.heard - times.connected >= timing.watchSilence / 3;
      const version = object.metadata?.resourceVersion;
      const item = type === "BOOKMARK" ? undefined : source.parse(object);
      // A stuck cache goes on sending its last bookmark, so only a newer version may put off the next list.
      if (!(item || version) || !store.apply(version, item, type === "DELETED")) continue;
      times.advanced = times.heard;
      outcome.useful = true;
      this.missed = false;
      source.streams.prompt = true;
      const stillAwaited = this.awaited && isOlder(store.position, this.awaited.version);
      this.awaited = stillAwaited ? { ...this.awaited, since: times.advanced } : undefined;
    }
  }
}
