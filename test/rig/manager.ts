import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parse, parseAllDocuments } from "yaml";
import { toolFolder } from "../support/tools";
import type { ApiServer } from "./apiserver";
import { KubeClient } from "./client";
import { type Daemon, freePorts, loopback, startDaemon } from "./processes";
import { type Manager, type Release, RELEASES } from "./releases";

const fileOf = (manager: Manager, release: Release, path: string) =>
  join(toolFolder(`${manager}-${release}`), "..", path);

// With one worker, events wait in a controller's queue and merge there. That saves most writes of a status, which are
// the bulk of the API server's work.
const ONE_WORKER = Object.fromEntries(
  ["cluster", "clustertopology", "machinedeployment", "machineset", "machine"].map((name) => [
    `${name}-concurrency`,
    1,
  ]),
);

export function crdsOf(manager: Manager, release: Release): any[] {
  const folder = fileOf(manager, release, "crds");
  return readdirSync(folder).map((file) => parse(readFileSync(join(folder, file), "utf8")));
}

/** One of Cluster API's real managers: its controllers, its webhooks and its CustomResourceDefinitions. */
export async function startManager(api: ApiServer, manager: Manager, release: Release): Promise<Daemon> {
  const { versions, gates } = RELEASES[release];
  const [port] = await freePorts(1);
  const url = `https://${loopback}:${port}`;
  const caBundle = readFileSync(api.caFile, "base64");
  const webhook = { conversionReviewVersions: ["v1"], clientConfig: { url: `${url}/convert`, caBundle } };
  const conversion = versions.length > 1 ? { strategy: "Webhook", webhook } : undefined;
  // By these labels Cluster API finds the version of a provider's kind. Upstream adds them with kustomize.
  const labels = Object.fromEntries(versions.map((version) => [`cluster.x-k8s.io/${version}`, version]));
  await api.installCrds(
    crdsOf(manager, release).map(({ metadata, spec }) => ({
      metadata: { ...metadata, labels },
      spec: { ...spec, conversion },
    })),
  );

  const { certFile, keyFile } = api.servingCertificate;
  const flags = {
    kubeconfig: api.kubeconfig,
    "feature-gates": gates.join(","),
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
    ...(manager === "cluster-api" && ONE_WORKER),
    // A resync would reconcile every object at once, at a moment that no test chose.
    "sync-period": "24h",
    "skip-crd-migration-phases": "StorageVersionMigration,CleanupManagedFields",
  };
  const daemon = startDaemon(fileOf(manager, release, `bin/${manager}`), flags, api.folder);
  const webhookServer = new KubeClient({ url, caFile: api.caFile, token: "" });
  try {
    await daemon.ready(() => webhookServer.request("GET", "/"));
    const manifests = readFileSync(fileOf(manager, release, "webhooks/manifests.yaml"), "utf8");
    for (const configuration of parseAllDocuments(manifests).map((document) => document.toJS())) {
      // Every manager gives its configurations the same names.
      configuration.metadata.name = `${manager}-${configuration.metadata.name}`;
      for (const webhook of configuration.webhooks)
        webhook.clientConfig = { url: url + webhook.clientConfig.service.path, caBundle };
      const path = `/apis/${configuration.apiVersion}/${configuration.kind.toLowerCase()}s`;
      await api.client.call("POST", path, configuration);
    }
    return daemon;
  } catch (error) {
    await daemon.stop();
    throw error;
  } finally {
    webhookServer.close();
  }
}
