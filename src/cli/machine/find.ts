import type { Connection } from "../../capi/client/connection";
import { listMachines } from "../../capi/client/replacement";
import type { Machine } from "../../capi/model/machine";
import { nearest } from "../../core/inputs";
import { BACKEND_NAMES, BACKENDS } from "../backends";
import type { Invocation } from "../command";
import { targetOf } from "../connection";
import { readStack } from "../status/stack";

export const SERVED = BACKEND_NAMES.filter((name) => BACKENDS[name].machine);

export interface Found {
  connection: Connection;
  machine: Machine;
}

const NAMES_OFFERED = 5;

/** A machine's name is long and ends at random, so what was typed may be a part of it, or its Node's name. */
function nearNames(typed: string, machines: Machine[]): string[] {
  const names = machines.map(({ metadata }) => metadata.name).sort();
  const ofNode = machines.filter(({ node }) => node === typed).map(({ metadata }) => metadata.name);
  const near = [...ofNode, nearest(typed, names) ?? [], names.filter((name) => name.includes(typed))].flat();
  return [...new Set(near)].slice(0, NAMES_OFFERED);
}

/** The one machine of this name, on the server that the options name or on those of their stack. */
export async function findMachine(name: string, invocation: Invocation): Promise<Found> {
  const { servers } = await readStack(invocation, targetOf(invocation, SERVED));
  const served = servers.filter(({ target }) => SERVED.includes(target.backend));
  if (served.length === 0) throw new Error(`the stack has no cluster of ${SERVED.join(" or ")}.`);
  const opened = await Promise.all(
    served.map(async ({ session, target: { backend, ...target } }) =>
      (await BACKENDS[backend].machine!()).open(session, target),
    ),
  );
  const connections = [...new Map(opened.map((connection) => [connection.place, connection])).values()];
  const listed = await Promise.all(
    connections.map(async (connection) => (await listMachines(connection)).map((machine) => ({ connection, machine }))),
  );
  const [found, other] = listed.flat().filter(({ machine }) => machine.metadata.name === name);
  if (found && other) {
    const places = `${found.connection.place} and at ${other.connection.place}`;
    throw new Error(`there is a machine "${name}" at ${places}. Choose with --namespace or --connection.`);
  }
  if (found) return found;
  const near = nearNames(
    name,
    listed.flat().map(({ machine }) => machine),
  );
  const hint =
    near.length > 0
      ? `Did you mean ${near.map((each) => `"${each}"`).join(" or ")}?`
      : "`pcdk status --machines` lists the machines.";
  throw new Error(`there is no machine "${name}" at ${connections.map(({ place }) => place).join(" or ")}. ${hint}`);
}
