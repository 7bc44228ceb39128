import { stringify } from "yaml";
import { z } from "zod";
import { urlPath } from "../../core/http/client";
import type { WireCluster } from "../model/wire";
import { read, readTemplate, unlessGone } from "./reads";
import { adminSigningRequest } from "./signing-request";
import { type Connection, versioned } from "./connection";

const certificate = z.object({ pem: z.string().min(1) });

const base64 = (text: string): string => Buffer.from(text).toString("base64");

/** What a kubeconfig says of its cluster. When that changes, the kubeconfig no longer works. */
export interface Access {
  server?: string;
  /** Absent where the template disables TLS. */
  ca?: string;
}

export async function readAccess(magnum: Connection, cluster: WireCluster): Promise<Access> {
  const server = cluster.api_address ?? undefined;
  // A hidden template does not say, and TLS is the default.
  const template = await unlessGone(cluster.cluster_template_id, readTemplate(magnum, cluster.cluster_template_id));
  if (template?.tls_disabled) return { server };
  return { server, ca: (await read(magnum, certificate, urlPath`/certificates/${cluster.uuid}`)).pem };
}

async function adminCredentials(magnum: Connection, { uuid }: WireCluster): Promise<object> {
  const { key, csr } = await adminSigningRequest();
  const request = {
    method: "POST",
    path: "/certificates",
    body: { cluster_uuid: uuid, csr },
    repeatable: true,
  } as const;
  const { pem } = await magnum.http.json(certificate, versioned(magnum, request));
  return { "client-certificate-data": base64(pem), "client-key-data": base64(key) };
}

/** Magnum has no kubeconfig to hand out. It signs a key of ours, anew each time. */
export async function issueKubeconfig(
  magnum: Connection,
  cluster: WireCluster,
  { server, ca }: Access,
): Promise<string> {
  const { name } = cluster;
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, "certificate-authority-data": ca && base64(ca) } }],
    users: [{ name: "admin", user: ca ? await adminCredentials(magnum, cluster) : {} }],
    contexts: [{ name, context: { cluster: name, user: "admin" } }],
    "current-context": name,
  };
  // Kubernetes reads YAML 1.1, where a cluster called "no" needs its quotes.
  return stringify(config, { version: "1.1", lineWidth: 0 });
}
