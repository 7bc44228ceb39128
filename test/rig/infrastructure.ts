import { readFileSync } from "node:fs";
import type { ApiServer } from "./apiserver";
import { KubeClient } from "./client";
import { holds, labels, pathOf, type Resource } from "./names";
import type { ApiVersion } from "./releases";

// Ready alone is not enough for a machine to count as available in the v1beta2 status.
const healthyNode = [
  { type: "Ready", status: "True" },
  ...["MemoryPressure", "DiskPressure", "PIDPressure"].map((type) => ({ type, status: "False" })),
];

/** Stands in for the providers behind Cluster API: it makes clusters, control planes and machines ready at once. */
export class FakeInfrastructure {
  private readonly client: KubeClient;
  private readonly seen: Record<
    "clusters" | "controlPlanes" | "servers" | "machines" | "hosts" | "configMaps",
    Map<string, any>
  >;
  /** By server uid. Ahead of `seen`, which lags behind our own writes. */
  private readonly booted = new Map<string, { host?: any }>();
  /** Copies in `seen` that we have answered already. */
  private readonly handled = new WeakSet<object>();
  private state: "idle" | "busy" | "stale" | "stopped" = "idle";

  constructor(
    private readonly api: ApiServer,
    stored: ApiVersion,
  ) {
    this.client = new KubeClient(api);
    const mirror = (resource: Resource) => this.client.mirror(pathOf(resource, {}, stored), () => this.wake());
    this.seen = {
      clusters: mirror("pretendclusters"),
      controlPlanes: mirror("pretendcontrolplanes"),
      servers: mirror("pretendmachines"),
      machines: mirror("machines"),
      hosts: mirror("byohosts"),
      configMaps: mirror("configmaps"),
    };
  }

  async stop(): Promise<void> {
    this.state = "stopped";
    this.client.close();
  }

  /** One pass runs at a time, and changes that arrive during it cause one more. */
  private wake(): void {
    if (this.state === "busy") this.state = "stale";
    if (this.state !== "idle") return;
    this.state = "busy";
    void this.reconcile().then(() => {
      const again = this.state === "stale";
      if (this.state !== "stopped") this.state = "idle";
      if (again) this.wake();
    });
  }

  private async reconcile(): Promise<void> {
    const { clusters, controlPlanes, servers, machines } = this.seen;
    const steps = [
      ...[...this.booted.keys()].filter((uid) => !servers.has(uid)).map((uid) => this.retire(uid)),
      ...[...clusters.values()].map((cluster) => this.provision(cluster)),
      ...[...controlPlanes.values()].map((controlPlane) => this.runControlPlane(controlPlane)),
      ...[...servers.values()].map((server) => this.boot(server)),
      ...[...machines.values()].map((machine) => this.hurryDeletion(machine)),
    ];
    for (const step of await Promise.allSettled(steps)) {
      if (step.status === "fulfilled" || this.state === "stopped") continue;
      console.error(`rig: ${step.reason}`);
      setTimeout(() => this.wake(), 200).unref();
    }
  }

  private async provision(cluster: any): Promise<void> {
    if (cluster.status?.ready || this.handled.has(cluster)) return;
    const { namespace } = cluster.metadata;
    const name = cluster.metadata.labels[labels.cluster];
    // First: finding no kubeconfig for ready infrastructure, the manager would not look again for 30 seconds.
    const secret = {
      metadata: { name: `${name}-kubeconfig`, labels: { [labels.cluster]: name } },
      type: "cluster.x-k8s.io/secret",
      data: { value: readFileSync(this.api.kubeconfig, "base64") },
    };
    await this.client.call("POST", pathOf("secrets", { namespace }), secret, [409]);
    const failureDomains = cluster.spec.type === "openstack" ? { "host-cluster1": { controlPlane: true } } : undefined;
    // Without an endpoint a cluster never becomes Provisioned. PCD sets its own, which wins.
    const spec = { controlPlaneEndpoint: { host: `${name}.${namespace}.example.com`, port: 6443 } };
    await this.patch("pretendclusters", cluster, { spec, status: { ready: true, failureDomains } });
  }

  private async runControlPlane(controlPlane: any): Promise<void> {
    const { version, replicas } = controlPlane.spec;
    const { status } = controlPlane;
    if ((status?.version === version && status.replicas === replicas) || this.handled.has(controlPlane)) return;
    // An upgrade needs new machines, so it is held with them.
    if (status?.version && status.version !== version && this.isHeld(controlPlane.metadata.namespace)) return;
    // It has no Machines, but reports as many as it is asked for.
    const counts = replicas !== undefined && {
      replicas,
      readyReplicas: replicas,
      updatedReplicas: replicas,
      unavailableReplicas: 0,
      v1beta2: { readyReplicas: replicas, availableReplicas: replicas, upToDateReplicas: replicas },
    };
    await this.patch("pretendcontrolplanes", controlPlane, {
      status: { ready: true, initialized: true, version, ...counts },
    });
  }

  private async boot(server: any): Promise<void> {
    const { uid, namespace } = server.metadata;
    if (server.status?.ready || this.handled.has(server) || this.isHeld(namespace)) return;
    const host = this.booted.get(uid)?.host ?? (server.spec.type === "byoh" ? this.freeHost(namespace) : undefined);
    if (server.spec.type === "byoh" && !host) return;
    this.booted.set(uid, { host });
    if (host) await this.label(host, server.metadata.labels[labels.cluster]);

    // Every cluster's kubeconfig points back at this API server, so the nodes live here.
    const spec = { providerID: `pretend://${uid}` };
    // Up to 1.10, `minReadySeconds` counts from this time.
    const conditions = healthyNode.map((each) => ({ ...each, lastTransitionTime: new Date().toISOString() }));
    const node = { metadata: { name: uid }, spec, status: { conditions } };
    await this.client.call("POST", pathOf("nodes"), node, [409]);
    await this.patch("pretendmachines", server, { spec, status: { ready: true } });
  }

  /** Left alone, the manager takes a second to delete the infrastructure and another for the bootstrap config. */
  private async hurryDeletion(machine: any): Promise<void> {
    if (!machine.metadata.deletionTimestamp || this.handled.has(machine)) return;
    const config = { namespace: machine.metadata.namespace, name: machine.spec.bootstrap.configRef.name };
    await this.client.call("DELETE", pathOf("pretendconfigs", config), undefined, [404]);
    this.handled.add(machine);
  }

  private async retire(uid: string): Promise<void> {
    const { host } = this.booted.get(uid)!;
    if (host) await this.label(host, null);
    await this.client.call("DELETE", pathOf("nodes", { name: uid }), undefined, [404]);
    this.booted.delete(uid);
    if (host) this.wake();
  }

  private isHeld(namespace: string): boolean {
    return [...this.seen.configMaps.values()].some(
      ({ metadata, data }) =>
        metadata.namespace === namespace && metadata.name === holds.name && data?.[holds.machines],
    );
  }

  private freeHost(namespace: string): any {
    const taken = new Set([...this.booted.values()].map(({ host }) => host?.metadata.uid));
    return [...this.seen.hosts.values()].find(
      ({ metadata }) =>
        metadata.namespace === namespace && !metadata.labels?.[labels.cluster] && !taken.has(metadata.uid),
    );
  }

  private label(host: any, cluster: string | null): Promise<void> {
    return this.patch("byohosts", host, { metadata: { labels: { [labels.cluster]: cluster } } });
  }

  private async patch(resource: Resource, object: any, changes: object): Promise<void> {
    await this.client.call("PATCH", pathOf(resource, object.metadata), changes, [404]);
    this.handled.add(object);
  }
}
