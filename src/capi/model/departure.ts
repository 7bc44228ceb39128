import { isUncertain } from "../../core/plan/change";
import { sum } from "../../core/values";
import type { NodeGroup } from "../../workloads/model/disruption";
import type { Node } from "../../workloads/model/objects";
import type { StoredPool } from "./cluster";
import type { CapiChange } from "./edits";
import type { Machine } from "./machine";

// Which of a pool's Nodes go. A plan counts machines, and not every machine has a Node.

export type Departure = Pick<NodeGroup, "going" | "count" | "atATime" | "exact" | "shrinks" | "deletesFirst">;

interface PoolNow {
  nodes: Node[];
  /** Empty if they are hidden. */
  machines: Machine[];
  /** How many it has, if the server says. */
  existing?: number;
  /** Absent if it is removed. */
  after?: StoredPool;
}

const machinesIn = (lines: CapiChange[]): number => sum(lines.map(({ machines }) => machines?.count ?? Infinity));

/** A machine that is deleted by hand gets no surge. */
export const departureOfOne = (node: Node): Departure => ({
  going: [node],
  count: 1,
  atATime: 1,
  exact: true,
  shrinks: false,
  deletesFirst: true,
});

/** `lines` are those that delete or replace the pool's machines. */
export function departureOf(lines: CapiChange[], { nodes, machines, existing = 0, after }: PoolNow): Departure {
  const rolls = lines.filter(({ effect }) => effect === "rolls");
  const deletes = lines.filter(({ effect }) => effect === "deletes");
  const kind = {
    shrinks: deletes.length > 0,
    deletesFirst: !after || rolls.some(({ machines }) => machines?.surge === 0),
  };
  if (lines.length === 0) return { ...kind, going: [], count: 0, atATime: 0, exact: true };
  if (!after) return { ...kind, going: nodes, count: nodes.length, atATime: nodes.length, exact: true };

  // Machines without a Node are the first to be deleted.
  const spared = typeof after.replicas === "number" ? after.replicas : 0;
  const deleted = Math.min(machinesIn(deletes), Math.max(0, nodes.length - spared));
  // A shrink does not wait for a roll's pace.
  const atATime = deleted + sum(rolls.map(({ machines }) => machines?.atATime ?? 1));
  const certain = machinesIn(lines.filter((line) => !isUncertain(line)));

  // A movement that is under way has chosen its machines.
  const chosen = machines.filter(({ upToDate, metadata }) => upToDate === false || metadata.deletionTimestamp);
  if (lines.every(({ action }) => action === "resume") && chosen.length >= machinesIn(lines)) {
    const going = nodes.filter(({ name }) => chosen.some(({ node }) => node === name));
    return { ...kind, going, count: going.length, atATime, exact: certain >= chosen.length };
  }
  const count = Math.min(nodes.length, deleted + machinesIn(rolls));
  const all = Math.max(existing, machines.length, nodes.length);
  const exact = certain >= all || (rolls.length === 0 && certain === machinesIn(lines));
  return { ...kind, going: count > 0 ? nodes : [], count, atATime, exact };
}
