import { keysOf, own } from "../../core/values";
import { type ClusterSpec, MASTERS, WORKERS } from "../spec";
import { hasAutoscaler } from "./autoscaling";
import type { Checked } from "./driver";
import { checkNewGroup } from "./group-plan";
import { sizeInputs } from "./pool";
import { inheritsLabels, type WireTemplate } from "./wire";

const UNBALANCED = "masterCount above 1 needs masterLbEnabled, which the template does not set.";
const EVEN = "the Cluster API drivers fail a cluster whose masterCount is even.";
const TAG_DROPPED =
  "labels replace the template's, so its kube_tag is lost, which the Vexxhost driver takes the version from. " +
  "Set mergeLabels: true.";
const LATE_MINIMUM =
  "the Vexxhost driver starts the default workers below minNodeCount, and Magnum then refuses that minimum. " +
  "Give it to a group in nodeGroups.";

/** Magnum has no dry run. These are the faults that the template shows, most of which Magnum would meet only halfway. */
export function checkCreate(spec: ClusterSpec, template: WireTemplate): Checked {
  const { masterCount = 1, masterLbEnabled = template.master_lb_enabled } = spec;
  const labels = { ...(inheritsLabels(spec) && template.labels), ...spec.labels };
  const names = [WORKERS, ...keysOf(spec.nodeGroups)];
  // The driver shows only once the cluster exists.
  const groups = names.flatMap((pool) => {
    const scaling = { driver: "unknown", pool, labels } as const;
    return checkNewGroup(sizeInputs(spec, pool)!, scaling, [MASTERS, ...names]).warnings;
  });
  // The default workers get their bounds only after the create, by when the driver has reported their real count.
  const lateMinimum = hasAutoscaler(labels) && (spec.minNodeCount ?? 0) > 1;
  return {
    refusal: masterCount > 1 && !masterLbEnabled ? UNBALANCED : undefined,
    warnings: [
      ...(masterCount % 2 === 0 ? [EVEN] : []),
      ...(template.labels.kube_tag && own(labels, "kube_tag") === undefined ? [TAG_DROPPED] : []),
      ...(lateMinimum ? [LATE_MINIMUM] : []),
      ...groups,
    ],
  };
}
