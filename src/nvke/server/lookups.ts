import { ClusterGone } from "../../core/errors";
import type { Session } from "../../core/session";
import { endpointOf } from "../model/observe";
import type { Live } from "../model/wire";
import { Api } from "./api";

/** Every cluster of a management plane, with its pools and nodes. */
export async function listClusters(session: Session, connection: string | undefined): Promise<Live[]> {
  const api = new Api(session, connection);
  return Promise.all((await api.clusters()).map((cluster) => api.withNodes(cluster)));
}

export async function readEndpoint(session: Session, id: string, connection: string | undefined): Promise<string> {
  const api = new Api(session, connection);
  const cluster = await api.cluster(id);
  if (!cluster) throw new ClusterGone();
  return endpointOf(await api.withNodes(cluster));
}

export async function listReleases(session: Session, connection: string | undefined): Promise<string[]> {
  const releases = await new Api(session, connection).releases();
  if (!releases) throw new Error("this management plane does not list its releases.");
  return releases;
}
