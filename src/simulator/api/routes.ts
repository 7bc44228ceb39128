import { clusterApi, infrastructureApi, openStackServerApi } from "../objects";
import type { Store } from "../store";
import type { Tenant } from "../tenant";
import { isSet, type Call, type Reply } from "./call";
import { ApiError, notAllowed, notFound } from "./errors";
import { list, watch, type Collection } from "./reads";
import { create, patch, remove } from "./writes";

function collectionsOf(tenant: Tenant): Map<string, Collection> {
  const collection = (apiVersion: string, kind: string, store: Store, regional = false): [string, Collection] => [
    `${kind.toLowerCase()}s`,
    { apiVersion, kind, store, regional },
  ];
  return new Map([
    collection(clusterApi, "Cluster", tenant.clusters, true),
    collection(clusterApi, "MachineDeployment", tenant.machineDeployments, true),
    collection(clusterApi, "MachineSet", tenant.machineSets),
    collection(clusterApi, "Machine", tenant.machines, true),
    collection(clusterApi, "MachineDrainRule", tenant.drainRules),
    collection(infrastructureApi, "ByoHost", tenant.hosts.store, true),
    collection(infrastructureApi, "OpenStackMachine", tenant.openStackMachines),
    collection(openStackServerApi, "OpenStackServer", tenant.openStackServers),
    collection("v1", "Secret", tenant.secrets),
  ]);
}

export interface Target {
  method: string;
  apiVersion: string;
  resource: string;
}

/** What an unknown path or an unserved version gets. Unlike a missing object, it is not a `Status`. */
export const pageNotFound: Reply = { status: 404, body: "404 page not found\n" };

export function kindOf({ resource }: Target, tenant: Tenant): string | undefined {
  return collectionsOf(tenant).get(resource)?.kind;
}

/** The API server: clusters can be written, Machines deleted, and the rest only read. */
export function route({ method, apiVersion, resource }: Target, call: Call): Reply {
  const collection = collectionsOf(call.tenant).get(resource);
  if (collection?.apiVersion !== apiVersion) return pageNotFound;
  if (method === "GET" && !call.name) return (isSet(call.query, "watch") ? watch : list)(call, collection);
  if (method === "GET") {
    const body = collection.store.get(call.name);
    if (!body) throw notFound(call.name, resource, apiVersion.replace(/\/?[^/]+$/, ""));
    return { status: 200, body };
  }
  if (resource === "machines" && method === "DELETE" && call.name) return remove(call, resource);
  if (resource !== "clusters") throw noAccess(resource);
  if (method === "POST" && !call.name) return create(call);
  if (method === "PATCH" && call.name) return patch(call);
  if (method === "DELETE") return call.name ? remove(call) : removeAll(call, collection);
  throw notAllowed();
}

export function noAccess(resource: string): ApiError {
  return new ApiError(403, "Forbidden", `${resource} is forbidden: the token does not have this permission`);
}

function removeAll(call: Call, collection: Collection): Reply {
  const listed = list(call, collection);
  const { items } = listed.body as { items: { metadata: { name: string } }[] };
  for (const { metadata } of items) remove({ ...call, name: metadata.name });
  return listed;
}
