import type { Live } from "../cluster";
import type { Machine } from "../machine";

/** All from one fresh read. For a machine of the control plane, `live` has the control plane's own object. */
export interface ReplacementFacts {
  live: Live;
  machine: Machine;
  /** All the cluster's, with `machine`. */
  machines: Machine[];
}

/** Why the machine must stay, and the way forward. */
export interface Refused {
  refusal: string;
}

export interface Replacement {
  /** Whether a working machine goes. */
  costsAvailability: boolean;
  /** The ready machines of its pool or control plane without it, and how many there should be. */
  left: number;
  size?: number;
  warnings: string[];
  /** The new machine comes only after someone has repaired another, so a wait for it may never end. */
  delayed?: boolean;
}

export type Verdict = Refused | Replacement;

export const isDeleting = ({ metadata }: Machine): boolean => metadata.deletionTimestamp !== undefined;

export const isServing = (machine: Machine): boolean => machine.nodeReady === true && !isDeleting(machine);

export const deploymentNameOf = ({ metadata }: Machine): string | undefined =>
  metadata.labels?.["cluster.x-k8s.io/deployment-name"];

/** The others of its MachineDeployment, or of the control plane. */
export const peersOf = ({ machine, machines }: ReplacementFacts): Machine[] =>
  machines.filter(
    (other) =>
      other.metadata.uid !== machine.metadata.uid &&
      other.controlPlane === machine.controlPlane &&
      deploymentNameOf(other) === deploymentNameOf(machine),
  );

/** A cluster without a class has no pools, only MachineDeployments. */
export const groupTitle = (machine: Machine): string =>
  machine.controlPlane ? "the control plane" : `pool "${machine.pool || deploymentNameOf(machine)}"`;

const MACHINES_NAMED = 3;

/** Such as `"a-x7k" is draining, "a-b2f" is not ready`. */
export function stagesOf(machines: Machine[]): string {
  const named = machines
    .slice(0, MACHINES_NAMED)
    .map(({ metadata, stage }) => `"${metadata.name}" ${stage === "failed" ? "has" : "is"} ${stage}`);
  return [...named, ...(machines.length > named.length ? [`and ${machines.length - named.length} more`] : [])].join(
    ", ",
  );
}

/** A proxy may filter a list, and a controller's counts lag behind one. */
export const disagreement = (title: string, listed: number, counted: number): Refused => ({
  refusal: `the server lists ${listed} of the machines of ${title}, and counts ${counted}. Try again when they agree.`,
});

export const surplus = (title: string): Refused => ({
  refusal: `${title} is shrinking, so nothing would take its place. Wait until it has its size.`,
});
