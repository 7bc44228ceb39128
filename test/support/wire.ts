import { clusterSchema, writeCluster } from "../../src/capi/api/cluster";
import { newCluster } from "../../src/capi/model/edits";
import { pcdFlavor } from "../../src/pcd/flavor";

export const owner = { project: "infra", stack: "test", name: "dev", claim: "c" };

/** What a create of these PCD-K inputs sends, as the server would store it. */
export function created(api: any, inputs: any): any {
  const cluster = newCluster(pcdFlavor.cluster.toTopology(inputs), pcdFlavor.rules, owner);
  const wire = writeCluster(api, undefined, cluster);
  return { ...wire, metadata: { ...wire.metadata, uid: "u", resourceVersion: "1" } };
}

const schemas = new Map();

export function parsed(api: any, wire: any): any {
  if (!schemas.has(api)) schemas.set(api, clusterSchema(api));
  return schemas.get(api).parse(JSON.parse(JSON.stringify(wire)));
}
