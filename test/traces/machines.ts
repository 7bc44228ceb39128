// The ground truth. It reads the Machines as the server sent them, and shares no code with the provider.
import { labels } from "../rig/names";
import type { Step } from "./steps";

/** All that a trace keeps of a Machine. It is the same in every API version. */
export interface Machine {
  name: string;
  pool: string;
  hasNode: boolean;
  deleting: boolean;
}

export const machineOf = ({ metadata, status }: any): Machine => ({
  name: metadata.name,
  pool: metadata.labels[labels.pool],
  hasNode: Boolean(status?.nodeRef),
  deleting: Boolean(metadata.deletionTimestamp),
});

/** Whether the pools have the machines that the step asks for, and no others. `before` are those that it began with. */
export function areDone(machines: Machine[], { spec, rolls }: Step, before: Machine[]): boolean {
  const mustGo = ({ name }: Machine) => rolls && before.some((old) => old.name === name);
  return (
    machines.every((machine) => machine.hasNode && !machine.deleting && !mustGo(machine)) &&
    Object.entries(spec.pools!).every(
      ([name, { replicas }]) => machines.filter(({ pool }) => pool === name).length === replicas,
    )
  );
}
