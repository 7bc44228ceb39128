import { hasUnknown } from "../../core/values";
import { versionParts } from "../../core/version";
import type { PlanFacts } from "./pool-facts";
import { blueprintOf } from "./render";
import { between, type Count } from "./transition";

// A class that lists its versions lets one upgrade span several minor versions, in several rolls.

/** Cluster API upgrades the workers only when they would trail the control plane by more minor versions than this. */
export const WORKER_SKEW = 3;

/** How many minor versions the upgrade from `running` goes through. 1 unless it is such a chain. */
export function upgradeSteps({ live, after }: PlanFacts, running: string): number {
  const { version } = after.topology;
  if (version === running || hasUnknown(version) || !blueprintOf(live, after)?.clusterClass.versions) return 1;
  return Math.max(1, versionParts(version)[1]! - versionParts(running)[1]!);
}

/** The machines that all the rolls replace. Each roll after the first replaces `size`. */
export function replacedInRolls(first: Count, size: Count, rolls: number): Count {
  const later = rolls - 1;
  if (later === 0) return first;
  return between(first.min + size.min * later, first.max + size.max * later, ...first.doubts, ...size.doubts);
}
