import type { Http } from "../../core/http/client";
import type { Settings } from "../../core/settings";
import { Collection } from "../../kube/collection";
import { CLUSTERS, DEPLOYMENTS, MACHINE_POOLS } from "../api/kinds";
import type { Cluster, Deployment } from "../model/cluster";

/** One namespace of one management cluster. */
export interface Endpoint {
  http: Http;
  namespace: string;
  /** The two as text, which state records. */
  place: string;
  /** Those that hold `preflight`. */
  settings: Settings;
  /** Its clusters are of any class, so they may have MachinePools, runtime extensions and control plane machines. */
  anyClass?: boolean;
  /** What keeps a cluster's name from being sent to this server, if anything. */
  nameProblem?(name: string): string | undefined;
  /** Why the cloud could not start the server of this name, if it says so. It never rejects. */
  serverFault?(name: string): Promise<string | undefined>;
}

export interface Connection extends Endpoint {
  clusters: Collection<Cluster>;
  deployments: Collection<Deployment>;
  machinePools: Collection<Deployment>;
}

export const withCollections = <E extends Endpoint>(endpoint: E): E & Connection => ({
  ...endpoint,
  clusters: Collection.of(endpoint.http, CLUSTERS, endpoint.namespace),
  deployments: Collection.of(endpoint.http, DEPLOYMENTS, endpoint.namespace),
  machinePools: Collection.of(endpoint.http, MACHINE_POOLS, endpoint.namespace),
});
