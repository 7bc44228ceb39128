import type { Cluster } from "../objects";
import type { SimulatorOptions, Stall } from "../options";
import type { Store } from "../store";
import type { Cloud } from "./cloud";
import type { Hosts } from "./hosts";

/** What is the same for every namespace. */
export interface Settings extends Pick<SimulatorOptions, "poolClassStrategy"> {
  /** With v1beta2 the controllers act as Cluster API 1.14, and without it as 1.10. */
  versions: { readonly hasV1beta2: boolean };
  stalls: () => readonly Stall[];
  cloud?: Cloud;
  /** Where the simulator listens. */
  origin: () => string;
}

/** What the controllers of one namespace read and write. */
export interface World {
  readonly settings: Settings;
  readonly clusters: Store<Cluster>;
  readonly machineDeployments: Store;
  readonly machineSets: Store;
  readonly machines: Store;
  readonly openStackMachines: Store;
  readonly openStackServers: Store;
  readonly secrets: Store;
  readonly hosts: Hosts;
  readonly machinesHeld: boolean;
  /** Asks for another step of a cluster's controller, no later than `time` if that is given. */
  wake(cluster: string, time?: number): void;
}

/** Whether `time` has come. If not, the cluster's controller runs again when it does. */
export function hasCome(world: World, cluster: string, time: number): boolean {
  if (time > Date.now()) world.wake(cluster, time);
  return time <= Date.now();
}

/** The first stall with this cause whose filters all match. */
export function findStall(world: World, subject: Omit<Stall, "message">): Stall | undefined {
  const keys = ["cause", "cluster", "pool", "imageName"] as const;
  return world.settings.stalls().find((stall) => keys.every((key) => [undefined, subject[key]].includes(stall[key])));
}
