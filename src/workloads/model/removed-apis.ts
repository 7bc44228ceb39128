import type { WorkloadFinding } from "../../core/plan/workloads";
import { compareVersions } from "../../core/version";

/** An API that a client has asked for since the API server started, and that a later release no longer serves. */
export interface DeprecatedApi {
  /** Such as "flowcontrol.apiserver.k8s.io/v1beta3 flowschemas". */
  name: string;
  /** Such as "1.32". */
  removedIn: string;
}

/** Reads one line of the API server's `/metrics`. */
export function deprecatedApiIn(line: string): DeprecatedApi | undefined {
  if (!line.startsWith("apiserver_requested_deprecated_apis{") || /\} 0$/.test(line)) return undefined;
  const label = (name: string): string | undefined => new RegExp(`[{,]${name}="([\\w.-]+)"`).exec(line)?.[1];
  const [group, removedIn] = [label("group"), label("removed_release")];
  return removedIn
    ? { name: `${group ? `${group}/` : ""}${label("version")} ${label("resource")}`, removedIn }
    : undefined;
}

export function removedApiFindings(apis: DeprecatedApi[], version: string): WorkloadFinding[] {
  const removed = apis.filter(({ removedIn }) => compareVersions(`${removedIn}.0`, version) <= 0);
  // Each subresource has a line of its own.
  return [...new Map(removed.map((api) => [api.name, api])).values()].map(({ name, removedIn }) => ({
    effect: "removedApi",
    certain: true,
    text: `a client has requested ${name}, which Kubernetes ${removedIn} removes. Move it to a newer version first.`,
  }));
}
