import { change, fieldChanges, movesMachines, uncheckedIf } from "../../core/plan/change";
import { isSameStack } from "../../core/owner";
import { isUnknown } from "../../core/values";
import { type Cluster, poolNames, type Topology } from "./cluster";
import { deploymentsOf } from "./counts";
import type { CapiChange } from "./edits";
import { ownsPause, poolOwners } from "./ownership";
import type { PlanFacts } from "./pool-facts";
import { isComplete } from "./readiness/deployments";

// The input `paused`, in a plan.

export function planPause({ paused: from }: Topology, { paused: to }: Topology): CapiChange[] {
  if (from === to) return [];
  // Of the values that an unknown one may take, only `false` can set machines off.
  const edit = { op: "pause", from, to: isUnknown(to) ? false : to } as const;
  const unchecked = uncheckedIf(isUnknown(to), "unknownInput");
  return [change({ effect: "in place", fields: fieldChanges(from, to, ["paused"]), unchecked, edit })];
}

export const startsPause = ({ edit }: CapiChange): boolean => edit?.op === "pause" && edit.to === true;

/** Whether the program has the cluster paused after these changes. Nothing is awaited then, since nothing would come. */
export function staysPaused(before: Cluster, changes: CapiChange[]): boolean {
  const line = changes.find(({ edit }) => edit?.op === "pause");
  return line ? startsPause(line) : !!before.pausedBy && ownsPause(before);
}

const quoted = (pools: string[]): string => pools.map((pool) => `"${pool}"`).join(", ");

/** Pulumi creates and deletes the program's NodePools after it has updated their cluster. */
function pausing(line: CapiChange, { live, offline, hints, requester }: PlanFacts): CapiChange {
  const [existing, declared, ownerOf] = [poolNames(live.cluster), hints.nodePools ?? [], poolOwners(live.cluster)];
  const coming = offline ? [] : declared.filter((pool) => !existing.includes(pool));
  if (coming.length > 0) {
    const note = `would come before the NodePool ${quoted(coming)} is created. Pause in a later \`pulumi up\`.`;
    return { ...line, effect: "refused", note };
  }
  const going = existing.filter((pool) => {
    const held = ownerOf(pool);
    return (
      held.by === "node pool" && held.owner.attached && isSameStack(held.owner, requester) && !declared.includes(pool)
    );
  });
  const moving = [...deploymentsOf(live).values()].filter(({ counts }) => !isComplete(counts, counts.desired));
  const warnings = [
    "while it is paused, Cluster API scales, repairs and deletes none of its machines, and its status is not renewed.",
    moving.length > 0 &&
      `the pause stops pool ${quoted(moving.map(({ pool }) => pool))} before all its machines are ready and up to date.`,
    going.length > 0 && `the NodePool ${quoted(going)} cannot be deleted until the pause ends.`,
  ];
  return { ...line, warnings: warnings.filter((warning) => typeof warning === "string") };
}

function forecastOf(line: CapiChange, plan: PlanFacts): CapiChange {
  const { cluster } = plan.live;
  if (startsPause(line)) return pausing(line, plan);
  if (!cluster.pausedBy || ownsPause(cluster)) return line;
  return plan.after.pausedBy
    ? { ...line, note: "(another writer's pause stays)" }
    : { ...line, warnings: ["`paused: false` ends a pause that another writer set."] };
}

/** The lines of a plan, as the input leaves them. Those that would move machines are refused afterwards. */
export function forecastPause(lines: CapiChange[], plan: PlanFacts): CapiChange[] {
  const all = lines.map((line) => (line.edit?.op === "pause" ? forecastOf(line, plan) : line));
  if (!staysPaused(plan.live.cluster, plan.changes)) return all;
  const needsControllers = ({ edit, effect }: CapiChange): boolean =>
    effect === "in place" && !!edit && edit.op !== "pause" && edit.op !== "set metadata";
  return (
    all
      // What was under way stops, and the end of the pause announces it again.
      .filter((line) => !(line.action === "resume" && !line.edit && movesMachines(line)))
      .map((line) =>
        needsControllers(line) ? { ...line, note: line.note ?? "(waits for the end of the pause)" } : line,
      )
  );
}
