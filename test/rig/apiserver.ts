import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { toolFolder } from "../support/tools";
import { issueCertificates, type KeyPair } from "./certificates";
import { type ApiAddress, KubeClient } from "./client";
import { type Daemon, freePorts, loopback, startDaemon, waitUntil } from "./processes";

export interface ApiServer extends ApiAddress {
  /** The path of a kubeconfig that logs in with the token. */
  kubeconfig: string;
  /** An administrator's client certificate. */
  clientCertificate: KeyPair;
  /** Valid for any server on loopback, under `caFile`. */
  servingCertificate: KeyPair;
  /** Holds the logs, and goes with `stop`. */
  folder: string;
  client: KubeClient;
  /** Creates CustomResourceDefinitions, and waits until they are served. */
  installCrds(definitions: any[]): Promise<void>;
  stop(): Promise<void>;
}

/** A bare etcd and kube-apiserver. No controller runs. */
export async function startApiServer(flags: Record<string, string> = {}): Promise<ApiServer> {
  const programs = toolFolder("kube");
  const folder = mkdtempSync(join(tmpdir(), "pcdk-rig-"));
  const { caFile, serving, client: clientCertificate } = issueCertificates(folder);
  const [port, etcdPort, peerPort] = await freePorts(3);
  const address = { url: `https://${loopback}:${port}`, caFile, token: randomUUID() };
  const etcdUrl = `http://${loopback}:${etcdPort}`;
  const peerUrl = `http://${loopback}:${peerPort}`;
  const kubeconfig = join(folder, "kubeconfig");
  writeFileSync(kubeconfig, kubeconfigFor(address));
  writeFileSync(join(folder, "tokens.csv"), `${address.token},admin,admin,system:masters\n`);

  const client = new KubeClient(address);
  const daemons: Daemon[] = [];
  function start(program: string, flags: Parameters<typeof startDaemon>[1]): Daemon {
    daemons.unshift(startDaemon(join(programs, program), flags, folder));
    return daemons[0]!;
  }
  async function stop(): Promise<void> {
    client.close();
    for (const daemon of daemons) await daemon.stop();
    rmSync(folder, { recursive: true, force: true });
  }

  try {
    await start("etcd", {
      "data-dir": join(folder, "etcd"),
      "listen-client-urls": etcdUrl,
      "advertise-client-urls": etcdUrl,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": `default=${peerUrl}`,
      "unsafe-no-fsync": true,
    }).ready(async () => (await fetch(`${etcdUrl}/health`)).text());
    await start("kube-apiserver", {
      "etcd-servers": etcdUrl,
      "bind-address": loopback,
      "advertise-address": loopback,
      // The default one refuses to publish a loopback address.
      "endpoint-reconciler-type": "none",
      "secure-port": port!,
      "tls-cert-file": serving.certFile,
      "tls-private-key-file": serving.keyFile,
      "client-ca-file": caFile,
      "token-auth-file": join(folder, "tokens.csv"),
      "authorization-mode": "RBAC",
      // Queueing for fairness only costs CPU here, and could answer a busy test with 429.
      "enable-priority-and-fairness": false,
      "service-account-issuer": address.url,
      "service-account-key-file": serving.keyFile,
      "service-account-signing-key-file": serving.keyFile,
      "service-cluster-ip-range": "10.96.0.0/24",
      ...flags,
    }).ready(() => client.call("GET", "/readyz"));
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    ...address,
    kubeconfig,
    clientCertificate,
    servingCertificate: serving,
    folder,
    client,
    installCrds: async (definitions) => void (await Promise.all(definitions.map((crd) => installCrd(client, crd)))),
    stop,
  };
}

async function installCrd(client: KubeClient, definition: any): Promise<void> {
  await client.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition);
  const { group, names, versions } = definition.spec;
  const path = `/apis/${group}/${versions.find((version: any) => version.storage).name}`;
  // Discovery lags behind serving, and a controller that misses a kind there exits.
  await waitUntil(`${path}/${names.plural} is discovered`, async () => {
    const { body } = await client.request("GET", path);
    return body?.resources?.some(({ name }: any) => name === names.plural);
  });
}

function kubeconfigFor({ url, caFile, token }: ApiAddress): string {
  const cluster = { server: url, "certificate-authority-data": readFileSync(caFile, "base64") };
  return stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "rig", cluster }],
    users: [{ name: "admin", user: { token } }],
    contexts: [{ name: "rig", context: { cluster: "rig", user: "admin" } }],
    "current-context": "rig",
  });
}
