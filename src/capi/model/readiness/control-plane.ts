import type { Readiness } from "../../../core/wait";
import type { ControlPlane } from "../cluster";
import { describeCounts, isComplete } from "./deployments";
import { waiting } from "./goal";

const NOT_READY = "the control plane is not ready";

export function controlPlaneReadiness({ observed, version, counts }: ControlPlane, target: string): Readiness {
  if (!observed) return waiting(NOT_READY, "the change has not reached it yet");
  if (counts && !isComplete(counts, counts.desired)) return waiting(NOT_READY, describeCounts(counts, counts.desired));
  // A provider may add a build suffix of its own.
  const runs = target.includes("+") ? version : version?.split("+")[0];
  if (runs !== undefined && runs !== target) return waiting(NOT_READY, `it runs ${version}, not ${target}`);
  return { state: "ready" };
}
