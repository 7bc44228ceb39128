import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parse, parseAllDocuments } from "yaml";
import { toolFolder } from "../support/tools";
import type { ApiServer } from "./apiserver";
import { KubeClient } from "./client";
import { type Daemon, freePorts, loopback, startDaemon } from "./processes";
import { type Release, RELEASES } from "./releases";

const fileOf = (release: Release, path: string) => join(toolFolder(`cluster-api-${release}`), "..", path);

/** Cluster API's own CustomResourceDefinitions. */
export function clusterApiCrds(release: Release): any[] {
  const folder = fileOf(release, "crds");
  return readdirSync(folder).map((file) => parse(readFileSync(join(folder, file), "utf8")));
}

/** The real controllers and webhooks, with their CustomResourceDefinitions. */
export async function startClusterApi(api: ApiServer, release: Release): Promise<Daemon> {
  const [port] = await freePorts(1);
  const url = `https://${loopback}:${port}`;
  const caBundle = readFileSync(api.caFile, "base64");
  const webhook = { conversionReviewVersions: ["v1"], clientConfig: { url: `${url}/convert`, caBundle } };
  const conversion = RELEASES[release].versions.length > 1 ? { strategy: "Webhook", webhook } : undefined;
  await api.installCrds(clusterApiCrds(release).map((crd) => ({ ...crd, spec: { ...crd.spec, conversion } })));

  const { certFile, keyFile } = api.servingCertificate;
  const flags = {
    kubeconfig: api.kubeconfig,
    "feature-gates": RELEASES[release].gates.join(","),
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
  const manager = startDaemon(fileOf(release, "bin/cluster-api"), flags, api.folder);
  const webhookServer = new KubeClient({ url, caFile: api.caFile, token: "" });
  try {
    await manager.ready(() => webhookServer.request("GET", "/"));
    await registerWebhooks(api, release, url);
    return manager;
  } catch (error) {
    await manager.stop();
    throw error;
  } finally {
    webhookServer.close();
  }
}

async function registerWebhooks(api: ApiServer, release: Release, url: string): Promise<void> {
  const manifests = readFileSync(fileOf(release, "webhooks/manifests.yaml"), "utf8");
  const caBundle = readFileSync(api.caFile, "base64");
  for (const configuration of parseAllDocuments(manifests).map((document) => document.toJS())) {
    for (const webhook of configuration.webhooks) {
      webhook.clientConfig = { url: url + webhook.clientConfig.service.path, caBundle };
    }
    const path = `/apis/${configuration.apiVersion}/${configuration.kind.toLowerCase()}s`;
    await api.client.call("POST", path, configuration);
  }
}
