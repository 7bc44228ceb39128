import { z } from "zod";
import type { PreflightRequest } from "../capi/flavor";
import { CLUSTER_NAME_LABEL } from "../capi/model/cluster";
import { counted } from "../core/plan/render";
import { sum } from "../core/values";
import { Collection, type Kind } from "../kube/collection";
import { type KubeObject, metadataSchema } from "../kube/object";
import type { PcdConnection } from "./connect";

export const HOSTS: Kind<KubeObject> = {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1",
  plural: "byohosts",
  schema: z.object({ metadata: metadataSchema }),
  groupOf: ({ metadata }) => (metadata.labels?.[CLUSTER_NAME_LABEL] ? "taken" : "free"),
};

/** A BYOH pool without a free host waits for ever. The count runs on across the clusters of one preview. */
export async function warnOfHostShortage(request: PreflightRequest<PcdConnection>): Promise<void> {
  const { http, namespace } = request.connection;
  const needed = sum(
    request.stages.flat().map(({ existing = Infinity, desired = 0 }) => Math.max(0, desired - existing)),
  );
  if (needed === 0 || !request.preview) return;
  const free = await Collection.of(http, HOSTS, namespace)
    .sharedGroup("free")
    .catch(() => undefined);
  if (!free) return;
  const promised = http.shared(["promised hosts", namespace], () => ({ count: 0 }));
  const left = Math.max(0, free.length - promised.count);
  promised.count += needed;
  if (needed <= left) return;
  await request.warn(
    `it needs ${counted(needed, "free host")}, but has only ${left}. The other machines will wait for a host.`,
  );
}
