// What lies under a driver: for each cluster, the values that it asked for, and machines that follow them at once.

export interface GroupValues {
  name: string;
  machineCount: number;
  autoscale?: string;
  machineCountMin?: number;
  machineCountMax?: number;
  kubernetesVersion?: string;
  machineImageId?: string;
}

/** The part of the Helm driver's chart values that decides on machines. The fake driver sends the same shape. */
export interface Values {
  kubernetesVersion: string;
  machineImageId: string;
  controlPlane: { machineCount: number };
  nodeGroups: GroupValues[];
  deleteFirst?: string[];
}

export interface Machine {
  name: string;
  pool: string;
  ready: boolean;
  version: string;
  image: string;
}

export interface Settings {
  /** Which driver the fake one imitates. */
  driver: "vexxhost" | "helm" | "heat";
  /** No new machine boots, and no operation ends. */
  hold: boolean;
  /** No new machine boots, and only an operation that needs none ends. */
  holdMachines: boolean;
  /** No new machine boots, and every operation ends in failure. */
  fail: boolean;
  /** The driver's writes are refused, so it throws. */
  refuse: boolean;
}

export interface Release {
  /** Absent once it is uninstalled. */
  values?: Values;
  machines: Machine[];
  /** By pool, the size that its spec or the autoscaler has set. */
  sizes: Record<string, number>;
}

export const CONTROL_PLANE = "default-master";

export class Project {
  readonly settings: Settings = { driver: "vexxhost", hold: false, holdMachines: false, fail: false, refuse: false };
  readonly releases = new Map<string, Release>();
  /** All the project's machines, after each change to one. */
  readonly history: Machine[][] = [[]];
  /** Every set of values that a driver has sent. */
  readonly requests: Values[] = [];
  private born = 0;

  apply(name: string, values?: Values) {
    if (values) this.requests.push(values);
    this.releases.set(name, { machines: [], sizes: {}, ...this.releases.get(name), values });
    this.reconcile();
  }

  /** Acts as the autoscaler, on each group of this name that is given to it. */
  autoscale(pool: string, size: number) {
    for (const { sizes } of this.releases.values()) sizes[pool] = size;
    this.reconcile();
  }

  reconcile() {
    for (const release of this.releases.values()) {
      const { values } = release;
      const groups = values ? [{ name: CONTROL_PLANE, ...values.controlPlane }, ...values.nodeGroups] : [];
      release.sizes = Object.fromEntries(groups.map((group) => [group.name, sizeOf(group, release)]));
      for (const machine of release.machines) if (!(machine.pool in release.sizes)) this.remove(release, machine);
      for (const group of groups) this.roll(release, group);
    }
  }

  /** Brings a group to its size, and replaces its old machines one at a time, each after its successor is ready. */
  private roll(release: Release, group: GroupValues) {
    const { kubernetesVersion: version, machineImageId: image, deleteFirst = [] } = { ...release.values!, ...group };
    const size = release.sizes[group.name]!;
    const { hold, holdMachines, fail } = this.settings;
    const isOld = (machine: Machine) => machine.version !== version || machine.image !== image;
    for (;;) {
      const machines = release.machines.filter(({ pool }) => pool === group.name);
      const [old, current] = [machines.filter(isOld), machines.filter((machine) => !isOld(machine))];
      const booting = current.find(({ ready }) => !ready);
      const chosen = current.find(({ name }) => deleteFirst.includes(name));
      const spare = old.find(({ ready }) => !ready) ?? (machines.filter(({ ready }) => ready).length > size && old[0]);
      if (spare) this.remove(release, spare);
      else if (current.length > size) this.remove(release, chosen ?? booting ?? current[0]!);
      else if (booting && !hold && !holdMachines && !fail) this.record(() => (booting.ready = true));
      else if (current.length < size && machines.length <= size) {
        const machine = { name: `machine-${++this.born}`, pool: group.name, ready: false, version, image };
        this.record(() => (release.machines = [...release.machines, machine]));
      } else return;
    }
  }

  private remove(release: Release, machine: Machine) {
    this.record(() => (release.machines = release.machines.filter((other) => other !== machine)));
  }

  private record(change: () => unknown) {
    change();
    this.history.push(structuredClone([...this.releases.values()].flatMap(({ machines }) => machines)));
  }
}

/** An autoscaled group has no replicas in its spec: it starts at its minimum, and is then kept within its bounds. */
function sizeOf({ name, machineCount, autoscale, machineCountMin, machineCountMax }: GroupValues, { sizes }: Release) {
  return autoscale ? Math.max(machineCountMin!, Math.min(sizes[name] ?? 0, machineCountMax!)) : machineCount;
}
