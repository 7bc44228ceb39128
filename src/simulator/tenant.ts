import type { Ownership } from "./api/ownership";
import { ClusterController } from "./controllers/cluster";
import { Hosts } from "./controllers/hosts";
import type { Cluster } from "./objects";
import { Store } from "./store";

interface Settings {
  region: string;
  stepMs: number;
  hosts: number;
}

/** One namespace: its objects, and a controller for each cluster that runs only while it has work. */
export class Tenant {
  readonly clusters: Store<Cluster>;
  readonly machineDeployments: Store;
  readonly secrets: Store;
  readonly hosts: Hosts;
  readonly ownership = new Map<string, Ownership>();
  readonly controllers = new Map<string, ClusterController>();
  machinesHeld = false;
  private readonly timers = new Map<string, NodeJS.Timeout>();

  constructor(
    readonly namespace: string,
    private readonly settings: Settings,
  ) {
    this.clusters = new Store(namespace);
    this.machineDeployments = new Store(namespace);
    this.secrets = new Store(namespace);
    this.hosts = new Hosts(new Store(namespace), settings.region, () => this.wakeAll());
    this.hosts.add(settings.hosts);
    this.clusters.watchers.add(({ type, object: { metadata } }) => {
      if (type === "ADDED") this.controllers.set(metadata.name, new ClusterController(this, metadata.name));
      if (type === "DELETED") this.forget(metadata.name);
      else this.wake(metadata.name);
    });
  }

  wake(name: string): void {
    if (this.timers.has(name)) return;
    const step = (): void => {
      this.timers.delete(name);
      if (this.controllers.get(name)?.step()) this.wake(name);
    };
    this.timers.set(name, setTimeout(step, this.settings.stepMs));
  }

  wakeAll(): void {
    for (const name of this.controllers.keys()) this.wake(name);
  }

  stop(): void {
    this.controllers.clear();
    for (const timer of this.timers.values()) clearTimeout(timer);
  }

  private forget(name: string): void {
    this.controllers.get(name)?.removeDependents();
    this.controllers.delete(name);
    this.ownership.delete(name);
    clearTimeout(this.timers.get(name));
    this.timers.delete(name);
  }
}
