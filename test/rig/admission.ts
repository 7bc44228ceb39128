import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { compare } from "fast-json-patch";
import type { ApiServer } from "./apiserver";
import type { KubeClient } from "./client";
import { defaultNewCluster, defaultPools } from "./defaults";
import { groups, holds, labels, pathOf, pausedAnnotation, plainPrefix, withoutFinalizer } from "./names";
import { listen, loopback } from "./processes";
import type { ApiVersion } from "./releases";

/** Serves and registers the mutating webhook that stands in for PCD's. */
export async function startAdmission(api: ApiServer, stored: ApiVersion): Promise<{ stop(): Promise<void> }> {
  const { certFile, keyFile } = api.servingCertificate;
  const options = { cert: readFileSync(certFile), key: readFileSync(keyFile), keepAliveTimeout: 600_000 };
  const server = createServer(options, (incoming, outgoing) => {
    json(incoming)
      .then((review) => answer(api.client, stored, review))
      .then((reply) => outgoing.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply)))
      .catch((error) => outgoing.writeHead(500).end(String(error)));
  });
  const url = `https://${loopback}:${await listen(server)}/`;

  // Each request arrives in its own version, so no conversion tidies it before the schema has seen it.
  const rule = { apiGroups: [groups.core], apiVersions: ["*"] };
  await api.client.call("POST", "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", {
    // Webhooks run in order of name, and Cluster API's needs the class that this one picks.
    metadata: { name: "0-pcd" },
    webhooks: [
      {
        name: "defaults.pcd.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { url, caBundle: readFileSync(api.caFile, "base64") },
        rules: [
          { ...rule, resources: ["clusters"], operations: ["CREATE", "UPDATE"] },
          { ...rule, resources: ["machinedeployments"], operations: ["CREATE"] },
        ],
      },
    ],
  });
  return { stop: async () => server.close().closeAllConnections() };
}

async function answer(client: KubeClient, stored: ApiVersion, { apiVersion, kind, request }: any): Promise<object> {
  const object = structuredClone(request.object);
  if (request.kind.kind === "MachineDeployment") {
    await defaultMachineDeployment(client, stored, request.namespace, object);
  } else if (object.spec?.topology && !request.namespace.startsWith(plainPrefix)) {
    if (request.operation === "CREATE") defaultNewCluster(object);
    defaultPools(object);
  }
  if (withoutFinalizer in (object.metadata.annotations ?? {})) delete object.metadata.finalizers;
  const patch = Buffer.from(JSON.stringify(compare(request.object, object))).toString("base64");
  return { apiVersion, kind, response: { uid: request.uid, allowed: true, patchType: "JSONPatch", patch } };
}

/** Makes a pool and its machines visible through the proxy, and extends a hold on rollouts to a new pool. */
async function defaultMachineDeployment(
  client: KubeClient,
  stored: ApiVersion,
  namespace: string,
  { metadata, spec }: any,
): Promise<void> {
  const [cluster, held] = await Promise.all([
    client.call("GET", pathOf("clusters", { namespace, name: spec.clusterName }, stored)),
    client.call("GET", pathOf("configmaps", { namespace, name: holds.name }), undefined, [404]),
  ]);
  const region = cluster.metadata.labels?.[labels.region];
  if (region) metadata.labels[labels.region] = spec.template.metadata.labels[labels.region] = region;
  if (held?.data?.[holds.rollouts(spec.clusterName)]) (metadata.annotations ??= {})[pausedAnnotation] = "true";
}
