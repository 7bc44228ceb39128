import type { ApiServer } from "./apiserver";
import { KubeClient } from "./client";
import { ScalingGroup } from "./machine-pools";
import { holds, labels, networkPluginOf, pathOf, type Resource } from "./names";
import type { ApiVersion } from "./releases";
import { onManagementCluster, startKubeadmCluster, type WorkloadCluster } from "./workload-cluster";

const clusterOf = ({ metadata }: any) => `${metadata.namespace}/${metadata.labels[labels.cluster]}`;

/** Stands in for the providers behind Cluster API: it makes clusters, control planes and machines ready at once. */
export class FakeInfrastructure {
  private readonly client: KubeClient;
  private readonly seen: Record<
    "clusters" | "controlPlanes" | "servers" | "machines" | "groups" | "machinePools" | "hosts" | "configMaps",
    Map<string, any>
  >;
  /** By server uid. Ahead of `seen`, which lags behind our own writes. */
  private readonly booted = new Map<string, { host?: any; workload: WorkloadCluster; hasNetwork: boolean }>();
  /** By the uid of the infrastructure cluster. `running` is missing while it starts. */
  private readonly workloads = new Map<string, { cluster: string; running?: WorkloadCluster }>();
  /** By the uid of the provider's object. */
  private readonly scalingGroups = new Map<string, ScalingGroup>();
  /** Copies in `seen` that we have answered already. */
  private readonly handled = new WeakSet<object>();
  private state: "idle" | "busy" | "stale" | "stopped" = "idle";

  constructor(
    private readonly api: ApiServer,
    stored: ApiVersion,
    private readonly hosted?: WorkloadCluster,
  ) {
    this.client = new KubeClient(api);
    const mirror = (resource: Resource) => this.client.mirror(pathOf(resource, {}, stored), () => this.wake());
    this.seen = {
      clusters: mirror("pretendclusters"),
      controlPlanes: mirror("pretendcontrolplanes"),
      servers: mirror("pretendmachines"),
      machines: mirror("machines"),
      groups: mirror("pretendmachinepools"),
      machinePools: mirror("machinepools"),
      hosts: mirror("byohosts"),
      configMaps: mirror("configmaps"),
    };
  }

  async stop(): Promise<void> {
    this.state = "stopped";
    this.client.close();
    for (const { running } of this.workloads.values()) await running?.stop();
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
    const { clusters, controlPlanes, servers, machines, groups } = this.seen;
    const steps = [
      ...[...this.booted.keys()].filter((uid) => !servers.has(uid)).map((uid) => this.retire(uid)),
      ...[...this.workloads.keys()].filter((uid) => !clusters.has(uid)).map((uid) => this.tearDown(uid)),
      ...[...clusters.values()].map((cluster) => this.provision(cluster)),
      ...[...controlPlanes.values()].map((controlPlane) => this.runControlPlane(controlPlane)),
      ...[...servers.values()].map((server) => this.connect(server)),
      ...[...servers.values()].map((server) => this.boot(server)),
      ...[...this.scalingGroups]
        .filter(([uid]) => !groups.has(uid))
        .map(([uid, group]) => (this.scalingGroups.delete(uid), group.keep())),
      ...[...groups.values()].map((group) => this.scale(group)),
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
    const { uid, namespace } = cluster.metadata;
    const name = cluster.metadata.labels[labels.cluster];
    if (!this.workloads.has(uid)) this.startWorkload(cluster);
    const { running } = this.workloads.get(uid)!;
    if (!running) return;
    // First: finding no kubeconfig for ready infrastructure, the manager would not look again for 30 seconds.
    for (const [suffix, content] of Object.entries(running.secrets)) {
      const metadata = { namespace, name: `${name}-${suffix}`, labels: { [labels.cluster]: name } };
      // An earlier cluster of this name may have left one.
      const created = await this.client.call("POST", pathOf("secrets", { namespace }), { metadata, ...content }, [409]);
      if (!created) await this.client.call("PATCH", pathOf("secrets", metadata), content);
    }
    const failureDomains = cluster.spec.type === "openstack" ? { "host-cluster1": { controlPlane: true } } : undefined;
    // Without an endpoint a cluster never becomes Provisioned. PCD sets its own, which wins.
    const spec = { controlPlaneEndpoint: { host: `${name}.${namespace}.example.com`, port: 6443 } };
    await this.patch("pretendclusters", cluster, { spec, status: { ready: true, failureDomains } });
  }

  /** An API server takes seconds to start, which must not hold up the other clusters. */
  private startWorkload(cluster: any): void {
    const workload = { cluster: clusterOf(cluster), running: undefined as WorkloadCluster | undefined };
    this.workloads.set(cluster.metadata.uid, workload);
    if (cluster.spec.type !== "kubeadm") workload.running = this.hosted ?? onManagementCluster(this.api, this.client);
    else
      startKubeadmCluster().then(
        (running) => (this.state === "stopped" ? running.stop() : ((workload.running = running), this.wake())),
        // That cluster's test fails, and the others go on.
        (error) => console.error(`rig: ${error}`),
      );
  }

  private async tearDown(uid: string): Promise<void> {
    const { running } = this.workloads.get(uid)!;
    if (!running) return;
    this.workloads.delete(uid);
    await running.stop();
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
    const workload = [...this.workloads.values()].findLast(({ cluster }) => cluster === clusterOf(server))?.running;
    const machine = [...this.seen.machines.values()].find(
      ({ metadata, spec }) => metadata.namespace === namespace && spec.infrastructureRef.name === server.metadata.name,
    );
    // A real bootstrap provider has work to do first.
    if (!workload || (this.hosted && !machine)) return;
    if (server.spec.type === "kubeadm" && !machine?.spec.bootstrap.dataSecretName) return;
    const host = this.booted.get(uid)?.host ?? (server.spec.type === "byoh" ? this.freeHost(namespace) : undefined);
    if (server.spec.type === "byoh" && !host) return;
    const hasNetwork = this.hasNetwork(server);
    this.booted.set(uid, { host, workload, hasNetwork });
    if (host) await this.label(host, server.metadata.labels[labels.cluster]);

    const spec = { providerID: `pretend://${uid}` };
    await workload.join(uid, spec.providerID, machine, hasNetwork, server.spec.flavor);
    await this.patch("pretendmachines", server, { spec, status: { ready: true } });
  }

  private async connect(server: any): Promise<void> {
    const booted = this.booted.get(server.metadata.uid);
    if (!booted || booted.hasNetwork || !this.hasNetwork(server)) return;
    await booted.workload.connect(server.metadata.uid);
    booted.hasNetwork = true;
  }

  private hasNetwork({ metadata: { namespace, labels: own } }: any): boolean {
    const isPlugin = ({ metadata }: any) =>
      metadata.namespace === namespace && metadata.name === networkPluginOf(own[labels.cluster]);
    return !this.isHeld(namespace, holds.network) || [...this.seen.configMaps.values()].some(isPlugin);
  }

  private async scale(group: any): Promise<void> {
    const { uid, namespace, name } = group.metadata;
    const workload = [...this.workloads.values()].findLast(({ cluster }) => cluster === clusterOf(group))?.running;
    const { spec } =
      [...this.seen.machinePools.values()].find(
        ({ metadata, spec }) => metadata.namespace === namespace && spec.template.spec.infrastructureRef.name === name,
      ) ?? {};
    if (!workload || !spec) return;
    if (!this.scalingGroups.has(uid)) this.scalingGroups.set(uid, new ScalingGroup(workload));
    const { version } = spec.template.spec;
    const build = `${version} ${group.spec.flavor}`;
    const ids = await this.scalingGroups.get(uid)!.reconcile(spec.replicas, version, build, this.isHeld(namespace));
    if (group.status?.ready && ids.join() === group.spec.providerIDList.join()) return;
    await this.patch("pretendmachinepools", group, {
      spec: { providerIDList: ids },
      status: { ready: true, replicas: ids.length },
    });
  }

  /** Left alone, the manager takes a second to delete the infrastructure and another for the bootstrap config. */
  private async hurryDeletion(machine: any): Promise<void> {
    if (!machine.metadata.deletionTimestamp || this.handled.has(machine)) return;
    const config = { namespace: machine.metadata.namespace, name: machine.spec.bootstrap.configRef.name };
    await this.client.call("DELETE", pathOf("pretendconfigs", config), undefined, [404]);
    this.handled.add(machine);
  }

  private async retire(uid: string): Promise<void> {
    const { host, workload } = this.booted.get(uid)!;
    if (host) await this.label(host, null);
    await workload.leave(uid);
    this.booted.delete(uid);
    if (host) this.wake();
  }

  private isHeld(namespace: string, what = holds.machines): boolean {
    return [...this.seen.configMaps.values()].some(
      ({ metadata, data }) => metadata.namespace === namespace && metadata.name === holds.name && data?.[what],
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
