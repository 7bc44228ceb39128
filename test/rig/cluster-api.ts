import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parse, parseAllDocuments } from "yaml";
import { toolFolder } from "../support/tools";
import type { ApiServer } from "./apiserver";
import { KubeClient } from "./client";
import { type Daemon, freePorts, loopback, startDaemon } from "./processes";

export const clusterApiCrdFolder = () => join(toolFolder("cluster-api"), "../crds");

/** Cluster API's own CustomResourceDefinitions: all, or those with the given plural names. */
export function clusterApiCrds(...plurals: string[]): any[] {
  const folder = clusterApiCrdFolder();
  return readdirSync(folder)
    .filter((file) => plurals.length === 0 || plurals.some((plural) => file.endsWith(`_${plural}.yaml`)))
    .map((file) => parse(readFileSync(join(folder, file), "utf8")));
}

/** The real controllers and webhooks. Their CustomResourceDefinitions must be installed. */
export async function startManager(api: ApiServer): Promise<Daemon> {
  const [port] = await freePorts(1);
  const url = `https://${loopback}:${port}`;
  const { certFile, keyFile } = api.servingCertificate;
  const flags = {
    kubeconfig: api.kubeconfig,
    "feature-gates": "ClusterTopology=true",
    "webhook-port": port!,
    "webhook-cert-dir": dirname(certFile),
    "webhook-cert-name": basename(certFile),
    "webhook-key-name": basename(keyFile),
    "health-addr": 0,
    "diagnostics-address": 0,
    "kube-api-qps": 1000,
    "kube-api-burst": 2000,
    "clustercache-client-qps": 1000,
    "clustercache-client-burst": 2000,
    "skip-crd-migration-phases": "StorageVersionMigration,CleanupManagedFields",
  };
  const manager = startDaemon(join(toolFolder("cluster-api"), "cluster-api"), flags, api.folder);
  const webhookServer = new KubeClient({ url, caFile: api.caFile, token: "" });
  try {
    await manager.ready(() => webhookServer.request("GET", "/"));
    await registerWebhooks(api, url);
    return manager;
  } catch (error) {
    await manager.stop();
    throw error;
  } finally {
    webhookServer.close();
  }
}

async function registerWebhooks(api: ApiServer, url: string): Promise<void> {
  const manifests = readFileSync(join(toolFolder("cluster-api"), "../webhooks/manifests.yaml"), "utf8");
  const caBundle = readFileSync(api.caFile, "base64");
  for (const configuration of parseAllDocuments(manifests).map((document) => document.toJS())) {
    for (const webhook of configuration.webhooks) {
      webhook.clientConfig = { url: url + webhook.clientConfig.service.path, caBundle };
    }
    const path = `/apis/${configuration.apiVersion}/${configuration.kind.toLowerCase()}s`;
    await api.client.call("POST", path, configuration);
  }
}
