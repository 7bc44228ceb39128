import type { Session } from "../../core/session";
import { withoutMarks } from "../model/marks";
import { factsOf } from "../model/observe";
import type { ClusterInfo } from "../program/lookups";
import { listClusters } from "./reads";
import { openSite } from "./site";

export async function clusterInfos(session: Session, connection: string | undefined): Promise<ClusterInfo[]> {
  const clusters = await listClusters(await openSite(session, connection));
  return clusters
    .map((cluster) => ({ ...factsOf(cluster), id: cluster.uuid, labels: withoutMarks(cluster.labels) }))
    .sort((a, b) => a.name.localeCompare(b.name, "en"));
}

export async function clusterInfo(
  session: Session,
  connection: string | undefined,
  name: string,
): Promise<ClusterInfo> {
  const all = await clusterInfos(session, connection);
  const found = all.filter((cluster) => cluster.name === name || cluster.id === name.toLowerCase());
  if (found.length > 1) throw new Error(`several have this name. Use one of ${found.map(({ id }) => id).join(", ")}.`);
  if (!found[0]) throw new Error("the project has none of this name or UUID.");
  return found[0];
}
