import { ClusterGone } from "../../core/errors";
import type { Session } from "../../core/session";
import { copy } from "../../core/values";
import { userLabels } from "../model/labels";
import { factsOf } from "../model/observe";
import { nameOrId } from "../model/schema";
import { wireName } from "../model/wire";
import type { ClusterInfo, ClusterTemplateInfo } from "../spec";
import { declaredTemplate, listClusters, readCluster } from "./reads";
import { connect } from "./connection";

export async function clusterInfos(session: Session, connection: string | undefined): Promise<ClusterInfo[]> {
  const clusters = await listClusters(await connect(session, connection));
  return clusters
    .map((cluster) => ({ ...factsOf(cluster), id: cluster.uuid, labels: userLabels(cluster.labels) }))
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

export async function readEndpoint(session: Session, connection: string | undefined, id: string): Promise<string> {
  const cluster = await readCluster(await connect(session, connection), id);
  if (!cluster) throw new ClusterGone();
  return cluster.api_address ?? "";
}

const TEMPLATE_FIELDS = [
  "name",
  "imageId",
  "flavorId",
  "masterFlavorId",
  "networkDriver",
  "externalNetworkId",
  "fixedNetwork",
  "fixedSubnet",
  "floatingIpEnabled",
  "masterLbEnabled",
  "public",
] satisfies (keyof ClusterTemplateInfo)[];

export async function templateInfo(
  session: Session,
  connection: string | undefined,
  name: string,
): Promise<ClusterTemplateInfo> {
  const reference = nameOrId.safeParse(name).data;
  if (reference === undefined) throw new Error("name must be a template's name or UUID.");
  const template = await declaredTemplate(await connect(session, connection), reference);
  const { uuid, labels, keypair_id } = template;
  return copy({
    ...Object.fromEntries(TEMPLATE_FIELDS.map((field) => [field, template[wireName(field)] ?? undefined])),
    id: uuid,
    labels,
    version: labels.kube_tag?.replace(/^v/, ""),
    keypair: keypair_id ?? undefined,
  });
}
