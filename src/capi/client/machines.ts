import { messageOf } from "../../core/errors";
import { Collection } from "../../kube/collection";
import { MACHINES, OPENSTACK_MACHINES, OPENSTACK_SERVERS } from "../api/kinds";
import { isOnOpenStack } from "../api/machine";
import type { Live } from "../model/cluster";
import { deploymentsOf } from "../model/counts";
import { isBooting, type Machine, type MachineListing, type Server, withServer } from "../model/machine";
import type { Endpoint } from "./connection";

const HIDDEN = {
  machines: "the server does not show Machines to this login, so the machine that holds up a change cannot be named.",
  servers:
    "the server does not show OpenStackServers to this login, so a server that OpenStack refused may look as if it were still booting.",
};

export interface MachineReading {
  /** How old the lists, which all clusters of the run share, may be. Default: `timing.sharedList`. */
  maxAge?: number;
  /** Also finds the image of machines that are running, which costs a list of the provider's objects. */
  images?: boolean;
}

async function withServers(endpoint: Endpoint, machines: Machine[], maxAge?: number): Promise<MachineListing> {
  const { http, namespace } = endpoint;
  const hidden = new Set<string>();
  async function serverOf(machine: Machine): Promise<Server | undefined> {
    if (!isOnOpenStack(machine)) return undefined;
    const find = (kind: typeof OPENSTACK_SERVERS): Promise<Server[] | undefined> =>
      Collection.of(http, kind, namespace).sharedGroup(machine.infrastructure!.name, maxAge);
    let why = HIDDEN.servers;
    const servers = await find(OPENSTACK_SERVERS).catch((error: unknown) => {
      why = `OpenStackServers could not be read: ${messageOf(error)}`;
    });
    if (!servers && isBooting(machine)) hidden.add(why);
    return (servers ?? (await find(OPENSTACK_MACHINES).catch(() => undefined)))?.[0];
  }
  const explained = machines.map(async (listed) => {
    const server = await serverOf(listed);
    const machine = withServer(listed, server);
    // The provider never reads a server's fault. While it shows that a server has not failed, there is none to read.
    const suspect = isOnOpenStack(machine) && isBooting(machine) && (machine.stage === "failed" || hidden.size > 0);
    return suspect ? withServer(listed, server, await endpoint.serverFault?.(listed.infrastructure!.name)) : machine;
  });
  return { machines: await Promise.all(explained), hidden: [...hidden] };
}

/** A cluster's machines by name, each with the deepest cause that this login may read. It never rejects. */
export async function readMachines(
  endpoint: Endpoint,
  live: Live,
  { maxAge, images }: MachineReading = {},
): Promise<MachineListing> {
  const { metadata, status } = live.cluster;
  let listed: Machine[] | undefined;
  try {
    listed = await Collection.of(endpoint.http, MACHINES, endpoint.namespace).sharedGroup(metadata.name, maxAge);
  } catch (error) {
    return { machines: [], hidden: [`Machines could not be read: ${messageOf(error)}`] };
  }
  // A proxy may filter a list, where it does not refuse it.
  const counts = [status.totals?.workers, ...[...deploymentsOf(live).values()].map(({ counts }) => counts)];
  const filtered = listed?.length === 0 && !metadata.deletionTimestamp && counts.some((each) => each?.existing);
  if (!listed || filtered) return { machines: [], hidden: [HIDDEN.machines] };
  const machines = listed.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  return images || machines.some(isBooting) ? withServers(endpoint, machines, maxAge) : { machines, hidden: [] };
}
