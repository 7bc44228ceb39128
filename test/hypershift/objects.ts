import { isDeepStrictEqual } from "node:util";
import type { KubeClient } from "../rig/client";

export const API = "/apis/hypershift.openshift.io/v1beta1";

/** True, False, False with this message, or False for this reason. */
export type ConditionState = boolean | string | { reason: string; message: string };

let transitions = 0;

function withConditions(object: any, states: Record<string, ConditionState>) {
  const conditions = new Map<string, any>((object.status?.conditions ?? []).map((known: any) => [known.type, known]));
  for (const [type, state] of Object.entries(states)) {
    const [status, earlier] = [state === true ? "True" : "False", conditions.get(type)];
    // The API keeps whole seconds, and a fake roll takes less than one.
    const now = () => new Date(Date.UTC(2026, 0) + ++transitions * 1000).toISOString().replace(/\.\d+/, "");
    conditions.set(type, {
      type,
      status,
      reason: "AsExpected",
      message: typeof state === "string" ? state : "",
      ...(typeof state === "object" && state),
      observedGeneration: object.metadata.generation,
      lastTransitionTime: earlier?.status === status ? earlier.lastTransitionTime : now(),
    });
  }
  return [...conditions.values()];
}

/** One namespace's HostedClusters and NodePools, as the fake operator reads and writes them. */
export class Objects {
  /** Counts the writes sent, so that a pass without one shows. */
  writes = 0;
  private readonly paths: string[];
  private readonly watched: Map<string, any>[];
  private readonly newest = new Map<string, any>();

  constructor(
    readonly client: KubeClient,
    readonly namespace: string,
  ) {
    this.paths = ["hostedclusters", "nodepools"].map((plural) => `${API}/namespaces/${namespace}/${plural}`);
    this.watched = this.paths.map((path) => client.mirror(path, () => undefined));
  }

  /** From the watches, or with `fresh` from lists. Neither goes back behind what was seen before. */
  async read(fresh: boolean) {
    const lists = fresh
      ? await Promise.all(this.paths.map((path) => this.client.list(path)))
      : this.watched.map((objects) => [...objects.values()]);
    const [clusters, pools] = lists.map((items) => items.map((item) => this.remember(item)));
    return { clusters: clusters!, pools: pools! };
  }

  // Each write carries the version, so that one from a stale object has no effect.
  patch(object: any, body: any) {
    const metadata = { ...body.metadata, resourceVersion: object.metadata.resourceVersion };
    return this.write("PATCH", this.pathOf(object), { ...body, metadata });
  }

  async report(object: any, states: Record<string, ConditionState>, fields: object = {}) {
    const status = JSON.parse(
      JSON.stringify({ ...object.status, ...fields, conditions: withConditions(object, states) }),
    );
    if (!isDeepStrictEqual(status, object.status))
      await this.write("PUT", `${this.pathOf(object)}/status`, { ...object, status });
  }

  remove(object: any) {
    return this.write("DELETE", this.pathOf(object), { preconditions: { uid: object.metadata.uid } });
  }

  private async write(method: string, path: string, body: object) {
    this.writes++;
    const written = await this.client.call(method, path, body, [404, 409]);
    if (written?.metadata?.uid) this.remember(written);
  }

  private remember(object: any) {
    const known = this.newest.get(object.metadata.uid);
    if (known && Number(known.metadata.resourceVersion) > Number(object.metadata.resourceVersion)) return known;
    this.newest.set(object.metadata.uid, object);
    return object;
  }

  private pathOf({ kind, metadata }: any) {
    return `${API}/namespaces/${this.namespace}/${kind.toLowerCase()}s/${metadata.name}`;
  }
}
