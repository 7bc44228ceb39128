import { connect } from "../../contract/api";
import type { KubeClient } from "../../rig/client";
import { labels, pathOf, pausedAnnotation } from "../../rig/names";
import { backOff } from "../../rig/processes";
import type { ApiVersion } from "../../rig/releases";
import type { Platform } from "../../support/platform";
import { CONTROL_PLANE, type Machine } from "../subject";

type Collection = "clusters" | "machinedeployments" | "machinesets" | "machines" | "kubeadmcontrolplanes";

/** One namespace of a Cluster API server, reached without the provider's code. */
export interface Server {
  version: ApiVersion;
  list(collection: Collection): Promise<any[]>;
  /** A JSON Patch of a cluster, or without one its deletion. */
  write(cluster: string, patch?: object[]): Promise<{ status: number; body: any }>;
  /** Calls back with all the Machines whenever one changes. */
  watchMachines(onChange: (machines: any[]) => void): void;
}

const JSON_PATCH = "application/json-patch+json";

/** In the version that the server stores, which spares it the conversions. */
export function realServer(client: KubeClient, namespace: string, version: ApiVersion): Server {
  const path = (collection: Collection, name?: string) => pathOf(collection, { namespace, name }, version);
  return {
    version,
    list: (collection) => client.list(path(collection)),
    write: (name, patch) =>
      client.request(patch ? "PATCH" : "DELETE", path("clusters", name), patch, patch && JSON_PATCH),
    watchMachines(onChange) {
      const machines: Map<string, any> = client.mirror(path("machines"), () => onChange([...machines.values()]));
    },
  };
}

export function simulatedServer(platform: Platform): Server {
  const api = connect(platform);
  return {
    version: "v1beta1",
    // The simulator's MachineSets have no counts.
    list: async (collection) => (collection === "machinesets" ? [] : (await api.get(collection)).items),
    write: (name, patch) => api.send(patch ? "PATCH" : "DELETE", `clusters/${name}`, patch, patch && JSON_PATCH),
    watchMachines(onChange) {
      const machines = new Map<string, any>();
      const follow = async () => {
        const { resourceVersion } = (await api.get("machines")).metadata;
        for await (const { type, object } of api.watch(`machines?watch=true&resourceVersion=${resourceVersion}`)) {
          if (type === "DELETED") machines.delete(object.metadata.name);
          else if (type !== "BOOKMARK") machines.set(object.metadata.name, object);
          onChange([...machines.values()]);
        }
      };
      // It ends when the simulator closes. If it ended sooner, `settle` would time out.
      follow().catch(() => undefined);
    },
  };
}

export const poolsIn = (cluster: any): any[] => cluster?.spec.topology.workers?.machineDeployments ?? [];

const isDeleting = ({ metadata }: any) => metadata.deletionTimestamp !== undefined;
const isPaused = ({ metadata, spec }: any) => spec.paused || pausedAnnotation in (metadata.annotations ?? {});
const isObserved = ({ metadata, status }: any) => status?.observedGeneration === metadata.generation;
const labelled = (objects: any[], key: string, value: string) =>
  objects.filter(({ metadata }) => metadata.labels?.[key] === value);

const describe = (machines: any[]): Machine[] =>
  machines
    .filter((machine) => !isDeleting(machine))
    .map((machine) => ({ name: machine.metadata.name, pool: poolOf(machine), ready: Boolean(machine.status?.nodeRef) }))
    .sort((a, b) => a.name.localeCompare(b.name));

/** Cluster API gives a pool no new machine while the control plane starts or upgrades, or has a newer version. */
const isBlocked = ({ status }: any) =>
  (status?.deprecated?.v1beta1 ?? status)?.conditions?.some(({ reason }: any) => reason === "PreflightCheckFailed");

/** Why a MachineDeployment may still move a machine, if it may. */
function busyDeployment(deployment: any, sets: any[], machines: any[], held: boolean): string | undefined {
  const { spec, status = {} } = deployment;
  const { upToDateReplicas = 0, availableReplicas = 0 } = { ...status, ...status.v1beta2 };
  const ready = describe(machines).filter(({ ready }) => ready).length;
  if (isPaused(deployment)) return undefined;
  if (isDeleting(deployment) || machines.some(isDeleting)) return "is deleting";
  if (![deployment, ...sets].every(isObserved)) return "has not seen its spec";
  const blocked = held && sets.some(isBlocked);
  if (!blocked && sets.length > 0 && sets.reduce((sum, set) => sum + set.spec.replicas, 0) !== machines.length)
    return "has a MachineSet that is scaling";
  // The controller decides from the counts that it writes, so with true counts it has made its last move.
  if ((status.replicas ?? 0) !== machines.length || availableReplicas !== ready) return "has stale counts";
  if (held) return machines.length < spec.replicas && !blocked ? "is short of machines" : undefined;
  if (machines.length !== spec.replicas || ready !== spec.replicas) return "is not at its size";
  const { type } = spec.strategy ?? spec.rollout?.strategy ?? {};
  return type === "OnDelete" || upToDateReplicas === spec.replicas ? undefined : "has old machines";
}

/** The same for a KubeadmControlPlane, which creates and deletes one machine at a time. */
function busyControlPlane(controlPlane: any, machines: any[], held: boolean): string | undefined {
  const { spec, status = {} } = controlPlane;
  const ready = describe(machines).filter(({ ready }) => ready).length;
  if (isDeleting(controlPlane) || machines.some(isDeleting)) return "is deleting";
  // Until its first machine has booted it can do nothing, and fails on any new spec.
  if (held && machines.length > 0 && !status.initialization?.controlPlaneInitialized && ready === 0) return undefined;
  if (!isObserved(controlPlane)) return "has not seen its spec";
  if (status.replicas !== machines.length || status.availableReplicas !== ready) return "has stale counts";
  if (held && ready < machines.length) return undefined;
  if (machines.length !== spec.replicas || ready !== spec.replicas) return "is not at its size";
  return status.upToDateReplicas === spec.replicas ? undefined : "has old machines";
}

const topologyOf = ({ status }: any) =>
  (status?.v1beta2 ?? status)?.conditions?.find(({ type }: any) => type === "TopologyReconciled");

export const isUpgrading = (cluster: any) => topologyOf(cluster)?.reason === "ClusterUpgrading";

function busyCluster(cluster: any, deployments: any[], held: boolean): string | undefined {
  const { metadata } = cluster;
  if (isDeleting(cluster)) return "is deleting";
  if (isPaused(cluster)) return undefined;
  const topology = topologyOf(cluster);
  // An upgrade stays under way for as long as its machines are held.
  if (topology?.observedGeneration !== metadata.generation || (topology.status !== "True" && !held))
    return `has not reconciled its topology: ${topology?.message}`;
  const [wanted, present] = [poolsIn(cluster).map(({ name }) => name), deployments.map(poolOf)];
  // A new pool waits for the control plane's upgrade.
  if (held && isUpgrading(cluster) && present.every((pool) => wanted.includes(pool))) return undefined;
  return wanted.sort().join() === present.sort().join() ? undefined : "has other pools than its spec";
}

const poolOf = ({ metadata }: any): string => metadata.labels[labels.pool] ?? CONTROL_PLANE;

/** Reports every change of a Machine, and knows when no more will come. */
export class Observer {
  held = false;
  private reported = "[]";

  constructor(
    private readonly server: Server,
    report: (machines: Machine[]) => void,
    private readonly hasControlPlane = false,
  ) {
    server.watchMachines((objects) => {
      const machines = describe(objects);
      if (JSON.stringify(machines) === this.reported) return;
      this.reported = JSON.stringify(machines);
      report(machines);
    });
  }

  async settle(): Promise<void> {
    let previous = "";
    const pause = backOff();
    for (let since = Date.now(); ; await pause()) {
      const { busy, versions } = await this.look();
      // A stuck roll has no end state to look for, so it must also be seen standing still.
      if (!busy && (!this.held || versions === previous)) return;
      if (versions !== previous) [previous, since] = [versions, Date.now()];
      if (Date.now() - since > 180_000) throw new Error(`the server does not settle: ${busy}`);
    }
  }

  /** Reads owners before what they own, so that a decision which one has made shows in the next. */
  private async look() {
    const clusters = await this.server.list("clusters");
    const controlPlanes = this.hasControlPlane ? await this.server.list("kubeadmcontrolplanes") : [];
    const deployments = await this.server.list("machinedeployments");
    const sets = await this.server.list("machinesets");
    const machines = await this.server.list("machines");
    const reasons = [
      ...clusters.map((cluster) => {
        const own = labelled(deployments, labels.cluster, cluster.metadata.name);
        const reason = busyCluster(cluster, own, this.held);
        return reason && `cluster ${cluster.metadata.name} ${reason}`;
      }),
      ...controlPlanes.map((controlPlane) => {
        const own = labelled(machines, "cluster.x-k8s.io/control-plane-name", controlPlane.metadata.name);
        const reason = busyControlPlane(controlPlane, own, this.held);
        return reason && `the control plane ${reason}`;
      }),
      ...deployments.map((deployment) => {
        const own = (objects: any[]) => labelled(objects, "cluster.x-k8s.io/deployment-name", deployment.metadata.name);
        const reason = busyDeployment(deployment, own(sets), own(machines), this.held);
        return reason && `pool ${poolOf(deployment)} ${reason}`;
      }),
      machines.some((machine) => ![...controlPlanes, ...deployments].map(poolOf).includes(poolOf(machine))) &&
        "a removed pool has machines",
      JSON.stringify(describe(machines)) !== this.reported && "the watch is behind",
    ];
    const versions = [clusters, controlPlanes, deployments, sets, machines]
      .flat()
      .map(({ metadata }) => metadata.resourceVersion);
    return { busy: reasons.find(Boolean), versions: versions.join() };
  }
}
