import { z } from "zod";
import { messageOf } from "../../core/errors";
import { urlPath } from "../../core/http/client";
import { isTransient } from "../../core/http/error";
import { controlPlaneSchema } from "../api/control-plane";
import type { Cluster, ControlPlane } from "../model/cluster";
import { controlPlaneReadiness } from "../model/readiness/control-plane";
import type { CapiOperation } from "./await";
import type { Connection } from "./connection";
import { causesAtTimeout } from "./stall";

const groupSchema = z.object({ preferredVersion: z.object({ version: z.string() }) });

async function readControlPlane(
  { http, namespace }: Connection,
  { group, version, kind, name }: NonNullable<Cluster["controlPlaneObject"]>,
): Promise<ControlPlane> {
  // A v1beta2 reference names no version.
  const served = version ?? (await http.json(groupSchema, { path: urlPath`/apis/${group}` })).preferredVersion.version;
  const path = urlPath`/apis/${group}/${served}/namespaces/${namespace}/${kind.toLowerCase()}s/${name}`;
  return http.json(controlPlaneSchema, { path });
}

/** The cluster's own status can look finished while its control plane is still being replaced. */
export async function awaitControlPlane(
  connection: Connection,
  cluster: Cluster,
  operation: CapiOperation,
): Promise<void> {
  const { controlPlaneObject: object, topology } = cluster;
  if (!object) return;
  await operation.until(async (overdue) => {
    try {
      const status = controlPlaneReadiness(await readControlPlane(connection, object), topology.version);
      if (!overdue || status.state !== "waiting") return status;
      return { ...status, causes: await causesAtTimeout(connection, cluster, ({ controlPlane }) => controlPlane) };
    } catch (error) {
      if (isTransient(error)) throw error;
      return { state: "ready", unchecked: `its ${object.kind} was not checked: ${messageOf(error)}` };
    }
  });
}
