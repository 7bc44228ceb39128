import { hasUnknown } from "../../core/values";
import { controlPlanePause, DEFER_UPGRADE, pauseOf } from "./annotations";
import type { Cluster } from "./cluster";
import type { CapiChange } from "./edits";

// What would never finish, and is therefore refused.

export interface Situation {
  before: Cluster;
  after: Cluster;
  /** The pool that the plan grows while its upgrade is deferred, if any. */
  growsDeferred?: string;
}

/** Returns the refusal's note. */
type Obstacle = (line: CapiChange, situation: Situation) => string | undefined;

const paused: Obstacle = ({ effect, action, pool, ofControlPlane }, { before, after }) => {
  if (!["deletes", "rolls", "reconfigures", "scales"].includes(effect)) return undefined;
  const pause =
    pauseOf(action === "delete" ? { ...after, topology: before.topology } : after, pool) ??
    (ofControlPlane ? controlPlanePause(after) : undefined);
  const way = after.pausedBy && !before.pausedBy ? "Pause in a later `pulumi up`." : "End the pause first.";
  return pause && `would not happen, because ${pause}. ${way}`;
};

/** Cluster API upgrades one pool at a time, and counts one as done when its last old machine is gone. */
const upgradeOnDelete: Obstacle = ({ onDelete }, { before, after }) => {
  const { version } = after.topology;
  if (!onDelete || hasUnknown(version) || version === before.topology.version) return undefined;
  return onDelete === "shrinks"
    ? "would stall the upgrade before it shrinks, as its strategy is OnDelete. Shrink it first."
    : `would stall the upgrade, as its strategy is OnDelete. Give it a rollingUpdate, or the annotation ${DEFER_UPGRADE}.`;
};

/** Cluster API holds back a deferred pool's growth, so the machines of a pool that shrinks would have nowhere to go. */
const shrinkBeforeDeferredGrowth: Obstacle = ({ edit, pool, effect }, { growsDeferred }) =>
  growsDeferred !== undefined && edit && pool !== undefined && effect === "deletes"
    ? `would come before pool "${growsDeferred}" grows, whose upgrade is deferred. End that first.`
    : undefined;

const OBSTACLES = [upgradeOnDelete, paused, shrinkBeforeDeferredGrowth];

export function refusedIfStuck(line: CapiChange, situation: Situation): CapiChange {
  const note = OBSTACLES.map((obstacle) => obstacle(line, situation)).find(Boolean);
  return note ? { ...line, effect: "refused", unchecked: [], note } : line;
}
