import type { ObjectRef } from "../kube/id";
import type { DeploymentUnit } from "./spec";

/** Pulumi keeps only the id known while it previews an update, so all that never changes about a cluster is here. */
export interface ClusterRef extends ObjectRef {
  /** The Kubernetes API's host and port. */
  server?: string;
  unit?: DeploymentUnit;
}

const UNIT_FIELDS = { unit: "name", domain: "domain", region: "region", tenant: "keystoneTenant" } as const;

/** `namespace/name/uid?server=…&unit=…&domain=…&region=…&tenant=…` */
export function formatId({ namespace, name, uid, server, unit }: ClusterRef): string {
  const fields = [["server", server], ...Object.entries(UNIT_FIELDS).map(([key, field]) => [key, unit?.[field]])];
  const query = new URLSearchParams(fields.filter((pair): pair is [string, string] => !!pair[1]));
  return `${namespace}/${name}/${uid}?${query.toString().replaceAll("%3A", ":")}`;
}

export function parseId(id: string): ClusterRef | undefined {
  const [, namespace, name, uid, search] = /^([^/?#]+)\/([^/?#]+)\/([^/?#]+)\?([^#]*)(#.*)?$/.exec(id) ?? [];
  if (!namespace || !name || !uid) return undefined;
  const query = new URLSearchParams(search);
  const fields = Object.entries(UNIT_FIELDS).map(([key, field]) => [field, query.get(key) ?? undefined]);
  const unit = query.has("unit") ? (Object.fromEntries(fields) as DeploymentUnit) : undefined;
  return { namespace, name, uid, server: query.get("server") ?? undefined, unit };
}

export const endpointOf = (ref: ClusterRef | undefined): string | undefined => ref?.server && `https://${ref.server}`;
