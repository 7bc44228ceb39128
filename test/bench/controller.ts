import { createHash } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type ApiAddress, KubeClient } from "../rig/client";
import { groups, labels, pathOf } from "../rig/names";
import type { Options } from "./options";
import { clusterStatus, deploymentStatus, type Stage } from "./status";

const POOLS_AT_ONCE = 10;

/** Stands in for Cluster API's manager in one namespace, at a small part of its cost. */
export class Controller {
  /** By cluster: when the server acknowledged the write that made it ready. */
  readonly readyAt = new Map<string, number>();
  /** Rejects if a write fails, since the contender would then wait in vain. It never resolves. */
  readonly failure: Promise<never>;
  private readonly client: KubeClient;
  private readonly life = new AbortController();

  constructor(
    api: ApiAddress,
    private readonly namespace: string,
    private readonly ready: Options["ready"],
  ) {
    this.client = new KubeClient(api);
    setMaxListeners(0, this.life.signal);
    this.failure = new Promise((_, fail) => {
      const seen = new Set<string>();
      const clusters = this.client.mirror(pathOf("clusters", { namespace }), () => {
        if (clusters.size === seen.size) return;
        for (const [uid, cluster] of clusters) {
          if (!seen.has(uid)) this.provision(cluster).catch(fail);
          seen.add(uid);
        }
      });
    });
    this.failure.catch(() => undefined);
  }

  async stop(): Promise<void> {
    this.life.abort();
    this.client.close();
  }

  /** The same for a name, whichever contender made the cluster. */
  private delayOf(name: string): number {
    const { min, max, seed } = this.ready;
    const fraction = createHash("sha256").update(`${seed} ${name}`).digest().readUInt32BE() / 2 ** 32;
    return 1000 * (min + fraction * (max - min));
  }

  private async provision(cluster: any): Promise<void> {
    const { client, namespace } = this;
    const { name } = cluster.metadata;
    const [created, delay] = [Date.now(), this.delayOf(name)];
    const until = (part: number) =>
      sleep(Math.max(0, created + part * delay - Date.now()), undefined, { signal: this.life.signal });
    const deployments: any[] = cluster.spec.topology.workers.machineDeployments.map((pool: any) =>
      deploymentFor(cluster, pool),
    );
    const eachPool = async (write: (deployment: any) => Promise<unknown>) => {
      for (let at = 0; at < deployments.length; at += POOLS_AT_ONCE)
        await Promise.all(deployments.slice(at, at + POOLS_AT_ONCE).map(write));
    };
    const reportPools = (ready: boolean) =>
      eachPool(({ metadata, spec }) =>
        client.call("PATCH", `${pathOf("machinedeployments", { namespace, name: metadata.name })}/status`, {
          status: deploymentStatus(spec.replicas, ready),
        }),
      );
    const workers = deployments.reduce((total, { spec }) => total + spec.replicas, 0);
    const reportCluster = (stage: Stage) =>
      client.call("PATCH", `${pathOf("clusters", { namespace, name })}/status`, {
        status: clusterStatus(workers, stage),
      });

    await eachPool((deployment) => client.call("POST", pathOf("machinedeployments", { namespace }), deployment));
    await reportCluster("reconciled");
    await until(1 / 3);
    await reportCluster("provisioned");
    await reportPools(false);
    await until(1);
    // The control plane comes last, so that one write makes it ready both for who reads pools and for who does not.
    await reportPools(true);
    await reportCluster("ready");
    this.readyAt.set(name, Date.now());
  }
}

function deploymentFor({ apiVersion, kind, metadata, spec }: any, pool: any) {
  const { name: clusterName, uid } = metadata;
  const name = `${clusterName}-${pool.name}-${uid.slice(0, 5)}`;
  const matchLabels = { [labels.cluster]: clusterName, [labels.pool]: pool.name };
  const allLabels = { ...matchLabels, [labels.region]: metadata.labels[labels.region] };
  const template = (group: string, kind: string) => ({ apiVersion: `${group}/v1beta1`, kind, name });
  return {
    apiVersion,
    kind: "MachineDeployment",
    metadata: { name, labels: allLabels, ownerReferences: [{ apiVersion, kind, name: clusterName, uid }] },
    spec: {
      clusterName,
      replicas: pool.replicas,
      selector: { matchLabels },
      strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
      template: {
        metadata: { labels: allLabels },
        spec: {
          clusterName,
          version: spec.topology.version,
          failureDomain: pool.failureDomain,
          bootstrap: { configRef: template(groups.bootstrap, "KubeadmConfigTemplate") },
          infrastructureRef: template(groups.infrastructure, "OpenStackMachineTemplate"),
        },
      },
    },
  };
}
