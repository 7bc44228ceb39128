// What Cluster API and the in-place upgrader do below a NodePool. It shares no code with the provider.

export interface Target {
  /** A hash of the version and of all node configuration. */
  config: string;
  template: string;
}

/** A machine that is rebooted in place gets a new name, so that a test can count it. */
export interface Machine extends Target {
  name: string;
  pool: string;
  ready: boolean;
}

export interface Limits {
  holdMachines?: boolean;
  blockDrain?: boolean;
  degradeNodes?: string;
}

let serial = 0;

const scaled = (amount: number | string, size: number, round: (exact: number) => number) =>
  typeof amount === "number" ? amount : round((parseInt(amount, 10) * size) / 100);

export const isOutdated = (machine: Machine, target: Target, { upgradeType }: any) =>
  machine.config !== target.config || (upgradeType === "Replace" && machine.template !== target.template);

/** The pool's machines after one step, or the same list if nothing can move. */
export function step(machines: Machine[], pool: any, size: number, target: Target, limits: Limits): Machine[] {
  const { management } = pool.spec;
  const make = (more: Partial<Machine> = {}): Machine => ({
    ...target,
    name: `machine-${++serial}`,
    pool: pool.metadata.name,
    ready: false,
    ...more,
  });
  const add = (count: number) => [...machines, ...Array.from({ length: count }, () => make())];
  /** Machines that never became nodes go first, and need no drain. */
  function drop(candidates: Machine[], count: number) {
    const going = candidates
      .toSorted((a, b) => Number(a.ready) - Number(b.ready))
      .filter(({ ready }) => !ready || !limits.blockDrain)
      .slice(0, Math.max(0, count));
    return going.length > 0 ? machines.filter((machine) => !going.includes(machine)) : machines;
  }

  const booting = machines.filter(({ ready }) => !ready);
  if (booting.length > 0 && !limits.holdMachines) return machines.map((machine) => ({ ...machine, ready: true }));
  const old = machines.filter((machine) => isOutdated(machine, target, management));

  if (management.upgradeType === "InPlace" || management.replace?.strategy === "OnDelete" || old.length === 0) {
    if (machines.length < size) return add(size - machines.length);
    if (machines.length > size) return drop(machines, machines.length - size);
    if (management.upgradeType !== "InPlace" || limits.degradeNodes) return machines;
    const room = Math.max(1, scaled(management.inPlace?.maxUnavailable ?? 1, size, Math.floor)) - booting.length;
    const next = old.filter(({ ready }) => ready).slice(0, Math.max(0, room));
    if (next.length === 0) return machines;
    return machines.map((machine) => (next.includes(machine) ? make({ template: machine.template }) : machine));
  }

  const { maxSurge = 1, maxUnavailable = 0 } = management.replace?.rollingUpdate ?? {};
  const surge = scaled(maxSurge, size, Math.ceil);
  const unavailable = scaled(maxUnavailable, size, Math.floor) || (surge === 0 ? 1 : 0);
  const missing = Math.min(size - (machines.length - old.length), size + surge - machines.length);
  if (missing > 0) return add(missing);
  const spare = Math.max(0, machines.length - booting.length - (size - unavailable));
  return drop(old, old.filter(({ ready }) => !ready).length + spare);
}
