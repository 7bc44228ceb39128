import type { Freshness } from "../../core/backend";
import type { Session } from "../../core/session";
import { Collection } from "../../kube/collection";
import { type Address, connect, type PcdConnection } from "../connect";
import { clusterName } from "../model/schema";
import { CLUSTERS, type Deployment, DEPLOYMENTS, type Host, HOSTS, type Live, type WireCluster } from "../model/wire";

export type { Address };

export interface Connection extends PcdConnection {
  clusters: Collection<WireCluster>;
  deployments: Collection<Deployment>;
  hosts: Collection<Host>;
}

export async function openSite(session: Session, address: Address): Promise<Connection> {
  const connection = await connect(session, address);
  const { http, namespace } = connection;
  return {
    ...connection,
    clusters: Collection.of(http, CLUSTERS, namespace),
    deployments: Collection.of(http, DEPLOYMENTS, namespace),
    hosts: Collection.of(http, HOSTS, namespace),
  };
}

/** A cluster by name. A fresh read is for a write, and leaves the MachineDeployments to the wait that follows. */
export async function readLive(site: Connection, name: string, freshness: Freshness): Promise<Live | undefined> {
  const problem = clusterName.safeParse(name).error?.issues[0];
  if (problem) throw new Error(`the cluster name ${problem.message}`);
  const cluster = await site.clusters.get(name, freshness);
  if (!cluster) return undefined;
  return { cluster, deployments: freshness === "fresh" ? [] : ((await site.deployments.sharedGroup(name)) ?? []) };
}
