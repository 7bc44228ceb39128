import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:https";
import { watchEvents } from "../../src/kube/watch-stream";
import { conversionData } from "../contract/api";
import type { ApiAddress } from "../rig/client";
import { pathOf } from "../rig/names";
import type { ApiVersion } from "../rig/releases";
import { machineOf } from "./machines";
import { RESOURCES, type TraceEvent } from "./trace-file";

/** A copy without what the provider never reads, and without the rig's address, which a message may quote. */
export const stripped = (object: unknown): unknown =>
  JSON.parse(JSON.stringify(object).replace(/127\.0\.0\.1:\d+/g, "example.com"), (key, value) =>
    key === "managedFields" || key === conversionData ? undefined : value,
  );

/** The watches of one namespace in one API version. */
export class Recording {
  private readonly received: (TraceEvent & { resourceVersion: number })[] = [];
  private readonly news = new EventEmitter();
  private readonly stop = new AbortController();

  constructor(
    private readonly api: ApiAddress,
    namespace: string,
    readonly version: ApiVersion,
  ) {
    for (const resource of RESOURCES) {
      const path = pathOf(resource, { namespace }, version);
      this.watch(resource, path).catch((error) => this.stop.signal.aborted || this.news.emit("error", error));
    }
  }

  /** All resources are in one etcd, so their resource versions give the order in which things happened. */
  get events(): (TraceEvent & { resourceVersion: number })[] {
    return this.received.toSorted((a, b) => a.resourceVersion - b.resourceVersion);
  }

  async until(isReached: (events: TraceEvent[]) => boolean): Promise<void> {
    const signal = AbortSignal.timeout(180_000);
    while (!isReached(this.events)) await once(this.news, "event", { signal });
  }

  close(): void {
    this.stop.abort();
  }

  private async watch(resource: TraceEvent["resource"], path: string): Promise<void> {
    const { url, caFile, token } = this.api;
    const options = {
      ca: readFileSync(caFile),
      headers: { authorization: `Bearer ${token}` },
      signal: this.stop.signal,
    };
    // The namespace is empty, so any starting point will do. Asking for the latest times out on an idle cache.
    const request = get(`${url}${path}?watch=true&resourceVersion=0`, options).on("error", () => undefined);
    const [body] = await once(request, "response");
    for await (const { type, object } of watchEvents(body, () => undefined) as AsyncIterable<any>) {
      if (type === "ERROR") throw new Error(`the watch of ${resource} failed: ${object.message}`);
      const { name, resourceVersion } = object.metadata;
      const kept = resource === "machines" ? machineOf(object) : stripped(object);
      const event = { at: Date.now(), resource, name, object: type === "DELETED" ? undefined : kept };
      this.received.push({ ...event, resourceVersion: Number(resourceVersion) });
      this.news.emit("event");
    }
    throw new Error(`the watch of ${resource} ended`);
  }
}
