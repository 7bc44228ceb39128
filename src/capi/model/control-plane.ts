import type { Outcome, Unchecked } from "../../core/plan/change";
import type { Cluster, Live } from "./cluster";
import { hasControlPlaneMachines, hasKubeadmControlPlane } from "./cluster-class";

export function controlPlaneSize({ topology, status }: Cluster): number | undefined {
  return topology.controlPlane?.replicas ?? status.totals?.controlPlane?.desired;
}

/** `undefined` if the class is not known. */
export const controlPlaneHasMachines = (live: Live): boolean | undefined =>
  live.class && hasControlPlaneMachines(live.class);

/** What a new version or a new template does to the control plane. Only KubeadmControlPlane's rules are known. */
export function controlPlaneRoll(live: Live, after: Cluster, unchecked: Unchecked[] = []): Outcome {
  const hasMachines = controlPlaneHasMachines(live) ?? controlPlaneSize(after) !== undefined;
  if (!hasMachines) return { effect: "reconfigures", unchecked };
  const sizes = [live.cluster, after].map(controlPlaneSize);
  const count = sizes.every((size) => typeof size === "number") ? Math.min(...sizes) : undefined;
  const doubts: Unchecked[] =
    !live.class || count === undefined ? ["hidden"] : hasKubeadmControlPlane(live.class) ? [] : ["unpublished"];
  return { effect: "rolls", note: "(the control plane)", machines: { count }, unchecked: [...unchecked, ...doubts] };
}
