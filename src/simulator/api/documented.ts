import { isFields, type Cluster, type ClusterStatus } from "../objects";
import { isSet, type Call, type Reply } from "./call";
import { notAllowed } from "./errors";
import { noAccess, route, type Target } from "./routes";

/** The API server, showing no more than the reference's five calls and their fields. */
export function routeDocumented(target: Target, call: Call): Reply {
  if (target.resource !== "clusters") throw noAccess(target.resource);
  if (isSet(call.query, "watch") || (target.method === "DELETE" && !call.name)) throw notAllowed();
  const query = new URLSearchParams(call.query);
  for (const option of ["limit", "continue", "fieldSelector"]) query.delete(option);
  // The reference's DELETE always answers with the cluster, which takes the finalizer of the first step.
  const { clusters, controllers } = call.tenant;
  if (target.method === "DELETE" && !clusters.get(call.name)?.status) controllers.get(call.name)?.step();

  const { status, body } = route(target, { ...call, query });
  if (!isFields(body) || body.kind === "Status") return { status, body };
  if (body.kind === "Cluster") return { status, body: documented(body as Cluster) };
  const { metadata, items } = body as { metadata: { resourceVersion: string }; items: Cluster[] };
  const { resourceVersion } = metadata;
  return { status, body: { ...body, metadata: { resourceVersion }, items: items.map(documented) } };
}

function documented(cluster: Cluster): Cluster {
  const { generation, ...metadata } = cluster.metadata;
  const { controlPlaneEndpoint, topology } = cluster.spec;
  return { ...cluster, metadata, spec: { controlPlaneEndpoint, topology }, status: documentedStatus(cluster) };
}

/** In the reference, `Provisioned` means that the control plane and every pool are up. */
function documentedStatus({ status, metadata }: Cluster): ClusterStatus {
  if (!status) return { phase: "Provisioning", conditions: [] };
  const { v1beta2, observedGeneration, ...rest } = status;
  const holds = (name: string): boolean => v1beta2?.conditions.find(({ type }) => type === name)?.status === "True";
  const busy = observedGeneration !== metadata.generation || ["RollingOut", "ScalingDown"].some(holds);
  const up = holds("Available") && holds("TopologyReconciled") && !busy;
  return { ...rest, phase: status.phase === "Provisioned" && !up ? "Provisioning" : status.phase };
}
