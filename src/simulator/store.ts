import { randomUUID } from "node:crypto";
import { isSame, timestamp, type KubeObject } from "./objects";

export interface Change {
  type: "ADDED" | "MODIFIED" | "DELETED";
  object: KubeObject;
}

const historyLength = 5000;

/** The objects of one kind in one namespace, with their recent changes. A stored object is never mutated. */
export class Store<T extends KubeObject = KubeObject> {
  /** Starts high, so that a made-up small version has expired, as on a real server. */
  revision = 1000;
  readonly watchers = new Set<(change: Change) => void>();
  private readonly objects = new Map<string, T>();
  private readonly history: Change[] = [];

  constructor(private readonly namespace: string) {}

  get(name: string): T | undefined {
    return this.objects.get(name);
  }

  list(): T[] {
    return [...this.objects.values()].sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  }

  /** The object as `put` would store it, but for a new resourceVersion. */
  stamp(object: T): T {
    const old = this.get(object.metadata.name)?.metadata;
    const { uid = randomUUID(), creationTimestamp = timestamp(), resourceVersion } = old ?? {};
    const metadata = { ...object.metadata, namespace: this.namespace, uid, creationTimestamp, resourceVersion };
    return { ...object, metadata };
  }

  /** A write that changes nothing keeps the resourceVersion and tells no watcher. */
  put(object: T): T {
    const old = this.get(object.metadata.name);
    const stamped = this.stamp(object);
    if (old && isSame(old, stamped)) return old;
    return this.record(old ? "MODIFIED" : "ADDED", stamped);
  }

  delete(name: string): void {
    const old = this.get(name);
    if (old) this.record("DELETED", old);
  }

  /** What happened after `revision`, or undefined if that is no longer known. */
  since(revision: number): Change[] | undefined {
    const start = this.history.length - (this.revision - revision);
    return start < 0 ? undefined : this.history.slice(start);
  }

  private record(type: Change["type"], written: T): T {
    const object = { ...written, metadata: { ...written.metadata, resourceVersion: String(++this.revision) } };
    if (type === "DELETED") this.objects.delete(object.metadata.name);
    else this.objects.set(object.metadata.name, object);
    if (this.history.push({ type, object }) > historyLength) this.history.shift();
    for (const watcher of this.watchers) watcher({ type, object });
    return object;
  }
}
