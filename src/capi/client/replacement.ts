import { Refusal } from "../../core/errors";
import { hasStatus, isAmbiguous } from "../../core/http/error";
import type { Permit } from "../../core/safety/permit";
import { type Wait, waitUntil } from "../../core/wait";
import { Collection } from "../../kube/collection";
import { rewrite } from "../../kube/edit";
import { MACHINES } from "../api/kinds";
import { CLUSTER_NAME_LABEL, type Live } from "../model/cluster";
import type { Machine } from "../model/machine";
import { isDeleting, type ReplacementFacts } from "../model/replacement/facts";
import { replacementProgress, successorsOf } from "../model/replacement/progress";
import type { Connection } from "./connection";
import { readControlPlane } from "./control-plane";
import { readMachines } from "./machines";
import { readLive } from "./reads";

const machinesAt = ({ http, namespace }: Connection): Collection<Machine> => Collection.of(http, MACHINES, namespace);

const clusterNameOf = ({ metadata }: Machine): string => metadata.labels?.[CLUSTER_NAME_LABEL] ?? "";

/** A machine is found in this list, and never asked for by a typed name: PCD's proxy turns some into the collection. */
export async function listMachines(connection: Connection): Promise<Machine[]> {
  try {
    return (await machinesAt(connection).list()).items;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    throw new Error(`this login may not list Machines at ${connection.place}.`, { cause: error });
  }
}

async function readCluster(connection: Connection, machine: Machine): Promise<Live | undefined> {
  const name = clusterNameOf(machine);
  const live = name ? await readLive(connection, name, "fresh", { all: true }) : undefined;
  if (!live || !machine.controlPlane) return live;
  return { ...live, controlPlane: await readControlPlane(connection, live.cluster) };
}

/** The machines are read last, since the judgement rests on them most. */
export async function readReplacementFacts(connection: Connection, known: Machine): Promise<ReplacementFacts> {
  const live = await readCluster(connection, known);
  if (!live) throw new Refusal("its cluster is gone, so nothing would recreate it.");
  const machines = (await listMachines(connection)).filter((each) => clusterNameOf(each) === clusterNameOf(known));
  const machine = machines.find(({ metadata }) => metadata.uid === known.metadata.uid);
  if (!machine) throw new Refusal("it is gone already.");
  return { live, machine, machines };
}

/** Each attempt needs a permit for a fresh read, and deletes the Machine only as it was read. Returns that read. */
export async function deleteMachine(
  connection: Connection,
  known: Machine,
  permitFor: (facts: ReplacementFacts) => Permit,
): Promise<ReplacementFacts> {
  const collection = machinesAt(connection);
  let sent: ReplacementFacts | undefined;
  async function attempt(current: Machine): Promise<ReplacementFacts> {
    if (sent && isDeleting(current)) return sent;
    const facts = await readReplacementFacts(connection, known);
    permitFor(facts);
    sent = facts;
    await collection.delete(facts.machine).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      throw new Error(`the server does not let this login delete it: ${(error as Error).message}`, { cause: error });
    });
    return facts;
  }
  function ifGone(): ReplacementFacts {
    if (sent) return sent;
    throw new Refusal("it is gone already.");
  }
  return rewrite(collection, known, attempt, ifGone).catch((error: unknown) => {
    if (!sent || !isAmbiguous(error)) throw error;
    throw new Error(`it may have been deleted: ${(error as Error).message}`, { cause: error });
  });
}

/** Returns the new machines. There is none if a roll had made one already. */
export async function awaitReplacement(
  connection: Connection,
  before: ReplacementFacts,
  wait: Wait,
): Promise<Machine[]> {
  let successors: Machine[] = [];
  await waitUntil(async () => {
    const live = await readCluster(connection, before.machine);
    if (!live) return { state: "failed", reason: "its cluster is gone" };
    const { machines, hidden } = await readMachines(connection, live, { maxAge: 0 });
    if (machines.length === 0 && hidden.length > 0)
      return { state: "waiting", awaited: "no machine is listed", atTimeout: hidden[0] };
    successors = successorsOf(before, machines);
    return replacementProgress(before, { live, machines });
  }, wait);
  return successors;
}
