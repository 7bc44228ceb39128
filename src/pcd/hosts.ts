import { z } from "zod";
import type { PreflightRequest } from "../capi/flavor";
import { CLUSTER_NAME_LABEL } from "../capi/model/cluster";
import { counted } from "../core/plan/render";
import { sum } from "../core/values";
import { Collection, type Kind } from "../kube/collection";
import { type KubeObject, metadataSchema } from "../kube/object";
import type { PcdConnection } from "./connect";

/** Platform9 keeps a host for its cluster with this label, which outlives the host's machine. */
const RESERVATION_LABEL = "kaapi.pf9.io/cluster-name";

const reservedFor = (cluster: string): string => `reserved/${cluster}`;

function groupOf({ metadata: { labels } }: KubeObject): string {
  if (labels?.[CLUSTER_NAME_LABEL]) return "taken";
  const cluster = labels?.[RESERVATION_LABEL];
  return cluster ? reservedFor(cluster) : "free";
}

export const HOSTS: Kind<KubeObject> = {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1",
  plural: "byohosts",
  schema: z.object({ metadata: metadataSchema }),
  groupOf,
};

/** How many hosts without a machine any cluster may take, and how many only this one. `undefined` if they are hidden. */
export async function idleHosts(
  { http, namespace }: Pick<PcdConnection, "http" | "namespace">,
  cluster: string,
): Promise<{ free: number; reserved: number } | undefined> {
  const hosts = Collection.of(http, HOSTS, namespace);
  const [free, reserved] = await Promise.all([hosts.sharedGroup("free"), hosts.sharedGroup(reservedFor(cluster))]);
  return free && reserved && { free: free.length, reserved: reserved.length };
}

/** A BYOH pool without a free host waits for ever. The count runs on across the clusters of one preview. */
export async function warnOfHostShortage(request: PreflightRequest<PcdConnection>): Promise<void> {
  const { http, namespace } = request.connection;
  const needed = sum(
    request.stages.flat().map(({ existing = Infinity, desired = 0 }) => Math.max(0, desired - existing)),
  );
  if (needed === 0 || !request.preview) return;
  const idle = await idleHosts(request.connection, request.name).catch(() => undefined);
  if (!idle) return;
  const promised = (group: string): { count: number } =>
    http.shared(["promised hosts", namespace, group], () => ({ count: 0 }));
  const [ofReserved, ofFree] = [promised(reservedFor(request.name)), promised("free")];
  const reserved = Math.max(0, idle.reserved - ofReserved.count);
  const left = reserved + Math.max(0, idle.free - ofFree.count);
  ofReserved.count += needed;
  ofFree.count += Math.max(0, needed - reserved);
  if (needed <= left) return;
  await request.warn(
    `it needs ${counted(needed, "free host")}, but has only ${left}. The other machines will wait for a host.`,
  );
}
