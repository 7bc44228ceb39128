import { ClusterGone } from "../../core/errors";
import type { Session } from "../../core/session";
import { readSecret } from "../../kube/secret";
import { formatId, parseId } from "../id";
import { outputsOf, refOf } from "../model/observe";
import { type Live, poolsOf } from "../model/wire";
import type { ClusterInfo } from "../program/lookups";
import { type Address, openSite, readLive, type Connection } from "./site";

/** Every cluster of the site's region, by name. */
export async function listLive(site: Connection): Promise<Live[]> {
  const { items } = await site.clusters.list();
  const sorted = items.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  return Promise.all(
    sorted.map(async (cluster) => ({
      cluster,
      deployments: (await site.deployments.sharedGroup(cluster.metadata.name)) ?? [],
    })),
  );
}

export async function existingLive(site: Connection, name: string): Promise<Live> {
  const live = await readLive(site, name, "shared");
  if (!live) throw new Error(`there is no cluster "${name}" at ${site.place}`);
  return live;
}

function infoOf(site: Connection, { deploymentUnit }: Address, live: Live): ClusterInfo {
  const ref = refOf(live.cluster);
  const id = formatId({
    ...ref,
    namespace: site.namespace,
    unit: deploymentUnit ?? (ref.unit && { ...ref.unit, keystoneTenant: undefined }),
  });
  const outputs = outputsOf(
    live,
    poolsOf(live.cluster).map(({ name }) => name),
  );
  return { ...outputs, id, labels: live.cluster.metadata.labels ?? {} } as unknown as ClusterInfo;
}

export async function clusterInfo(session: Session, args: Address & { name: string }): Promise<ClusterInfo> {
  const site = await openSite(session, args);
  return infoOf(site, args, await existingLive(site, args.name));
}

export async function clusterInfos(session: Session, args: Address): Promise<ClusterInfo[]> {
  const site = await openSite(session, args);
  return (await listLive(site)).map((live) => infoOf(site, args, live));
}

/** PCD publishes no call for this; Cluster API keeps it in a Secret. */
export async function readKubeconfig(
  session: Session,
  id: string,
  connection: string | undefined,
): Promise<string | undefined> {
  const ref = parseId(id);
  if (!ref) throw new Error("that is not a Cluster's `id`");
  const site = await openSite(session, { connection, deploymentUnit: ref.unit, namespace: ref.namespace });
  // Another cluster may have taken the name, and its kubeconfig would send workloads there.
  const isSame = async (freshness: "shared" | "fresh"): Promise<boolean> =>
    (await site.clusters.get(ref.name, freshness))?.metadata.uid === ref.uid;
  if (!(await isSame("shared")) && !(await isSame("fresh"))) throw new ClusterGone();
  return readSecret(site.http, site.namespace, `${ref.name}-kubeconfig`, "value");
}
