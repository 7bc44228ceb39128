import { canonical, clusterApi, clusterGroup, isFields, type KubeObject } from "../objects";
import type { ApiVersion } from "../options";
import type { Call, Reply } from "./call";
import { toV1beta2 } from "./conversion";

export const conversionData = "cluster.x-k8s.io/conversion-data";
const known: readonly ApiVersion[] = ["v1beta2", "v1beta1"];

/** The versions of Cluster API that are served now. */
export class ServedVersions {
  /** The preferred one comes first. */
  list: ApiVersion[] = [];
  /** Called after each change. */
  readonly listeners = new Set<() => void>();

  constructor(versions: readonly ApiVersion[]) {
    this.set(versions);
  }

  /** Whether this is Cluster API 1.14, which has v1beta2, or else 1.10. */
  get hasV1beta2(): boolean {
    return this.list.includes("v1beta2");
  }

  set(versions: readonly ApiVersion[]): void {
    if (
      !Array.isArray(versions) ||
      !versions.length ||
      versions.some((version) => !known.includes(version as ApiVersion))
    ) {
      throw new Error(`apiVersions must list "v1beta1", "v1beta2" or both, but is ${JSON.stringify(versions)}.`);
    }
    this.list = known.filter((version) => versions.includes(version));
    for (const listener of [...this.listeners]) listener();
  }
}

/** `GET /apis/cluster.x-k8s.io` */
export function discovery(served: ApiVersion[]): Reply {
  const versions = served.map((version) => ({ groupVersion: `${clusterGroup}/${version}`, version }));
  const body = { kind: "APIGroup", apiVersion: "v1", name: clusterGroup, versions, preferredVersion: versions[0] };
  return { status: 200, body };
}

/** A stored object, which is always v1beta1, as this call sees it. */
export function asRequested(object: KubeObject, { apiVersion, versions }: Call): KubeObject {
  if (object.apiVersion !== clusterApi || !versions.hasV1beta2) return object;
  const converted = toV1beta2(object);
  if (apiVersion !== clusterApi) return converted;
  // A bookmark has no spec, and is not converted.
  if (!object.spec) return object;
  const { metadata, ...data } = converted;
  return {
    ...object,
    metadata: { ...metadata, annotations: { ...metadata.annotations, [conversionData]: canonical(data) } },
  };
}

/** Converts the object, list or events in a reply. */
export function inRequestedVersion(reply: Reply, call: Call): Reply {
  const show = (body: unknown): unknown => {
    if (!isFields(body) || body.apiVersion !== clusterApi) return body;
    if (!Array.isArray(body.items)) return asRequested(body as KubeObject, call);
    return { ...body, apiVersion: call.apiVersion, items: body.items.map(show) };
  };
  const { body, stream } = reply;
  if (!stream) return { ...reply, body: show(body) };
  return { ...reply, stream: (send, end) => stream(({ type, object }) => send({ type, object: show(object) }), end) };
}
