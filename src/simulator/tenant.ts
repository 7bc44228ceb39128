import type { Ownership } from "./api/ownership";
import { ClusterController } from "./controllers/cluster";
import { Hosts } from "./controllers/hosts";
import type { Settings, World } from "./controllers/world";
import { clusterLabel, type Cluster } from "./objects";
import { Store } from "./store";

/** Well within what a timer can hold. A controller that wakes too early asks again. */
const longestSleepMs = 24 * 3600 * 1000;

/** One namespace: its objects, and a controller for each cluster that runs only while it has work. */
export class Tenant implements World {
  readonly clusters: Store<Cluster>;
  readonly machineDeployments: Store;
  readonly machineSets: Store;
  readonly machines: Store;
  readonly openStackMachines: Store;
  readonly openStackServers: Store;
  readonly secrets: Store;
  /** Always empty. */
  readonly drainRules: Store;
  readonly hosts: Hosts;
  readonly ownership = new Map<string, Ownership>();
  readonly controllers = new Map<string, ClusterController>();
  machinesHeld = false;
  private readonly timers = new Map<string, { due: number; timer: NodeJS.Timeout }>();

  constructor(
    readonly namespace: string,
    readonly settings: Settings & { region: string; stepMs: number; hosts: number },
  ) {
    this.clusters = new Store(namespace);
    this.machineDeployments = new Store(namespace);
    this.machineSets = new Store(namespace);
    this.machines = new Store(namespace);
    this.openStackMachines = new Store(namespace);
    this.openStackServers = new Store(namespace);
    this.drainRules = new Store(namespace);
    this.secrets = new Store(namespace);
    this.hosts = new Hosts(new Store(namespace), settings.region, () => this.wakeAll());
    this.hosts.add(settings.hosts);
    this.clusters.watchers.add(({ type, object: { metadata } }) => {
      if (type === "ADDED") this.controllers.set(metadata.name, new ClusterController(this, metadata.name));
      if (type === "DELETED") this.forget(metadata.name);
      else this.wake(metadata.name);
    });
    this.machines.watchers.add(({ type, object: { metadata } }) => {
      if (type === "MODIFIED" && metadata.deletionTimestamp) this.wake(metadata.labels?.[clusterLabel] ?? "");
    });
  }

  wake(name: string, time = 0): void {
    const delay = Math.max(this.settings.stepMs, Math.min(time - Date.now(), longestSleepMs));
    const [due, scheduled] = [Date.now() + delay, this.timers.get(name)];
    if (scheduled && scheduled.due <= due) return;
    clearTimeout(scheduled?.timer);
    const step = (): void => {
      this.timers.delete(name);
      if (this.controllers.get(name)?.step()) this.wake(name);
    };
    this.timers.set(name, { due, timer: setTimeout(step, delay) });
  }

  wakeAll(): void {
    for (const name of this.controllers.keys()) this.wake(name);
  }

  stop(): void {
    this.controllers.clear();
    for (const { timer } of this.timers.values()) clearTimeout(timer);
  }

  private forget(name: string): void {
    this.controllers.get(name)?.removeDependents();
    this.controllers.delete(name);
    this.ownership.delete(name);
    clearTimeout(this.timers.get(name)?.timer);
    this.timers.delete(name);
  }
}
