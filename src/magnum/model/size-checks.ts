import { type NodeGroup, WORKERS } from "../spec";
import { autoscalerRange, hasAutoscaler, helmRange, type Scaling, type Sizing } from "./autoscaling";
import { type Checked, type Limit, limitsOn } from "./driver";

const AT_CREATION = "Labels can be set only when a cluster is created.";

function helmMinimum(sizing: Sizing, scaling: Scaling): Limit[] {
  // Magnum creates the default workers with a minimum of 0, before we can set theirs.
  const stored = scaling.pool === WORKERS && scaling.driver === "unknown" ? { ...sizing, min: 0 } : sizing;
  const { min } = helmRange(stored, scaling);
  if (!hasAutoscaler(scaling.labels) || (min >= 1 && min <= sizing.count)) return [];
  const input = scaling.pool === WORKERS ? "the label min_node_count" : "minNodeCount";
  const need = min < 1 ? `${input} to be 1 or more` : `minNodeCount to be at least the label min_node_count, ${min},`;
  return [
    { driver: "helm", message: `With auto_scaling_enabled, the Helm driver needs ${need} for "${scaling.pool}".` },
  ];
}

/** Magnum refuses bounds that exclude the size. A resize makes no room here: the driver writes the real count back. */
export function vexxhostBounds(size: number, after: Sizing, scaling: Scaling): Limit[] {
  const { min, max = Infinity } = after;
  if (!autoscalerRange(after, { ...scaling, driver: "vexxhost" }) || (min <= size && size <= max)) return [];
  const message =
    `On the Vexxhost driver, the bounds of "${scaling.pool}" must include the size that the autoscaler gave it, ${size}. ` +
    "Move them as far as that, or add a group with the new bounds.";
  return [{ driver: "vexxhost", message }];
}

/** Where a driver will not size a group of workers the way that `declared` reads. */
export function checkSizing(declared: NodeGroup, sizing: Sizing, scaling: Scaling, limits: Limit[] = []): Checked {
  const { refusal, warnings } = limitsOn(scaling.driver, [...limits, ...helmMinimum(sizing, scaling)]);
  const { nodeCount, minNodeCount, maxNodeCount } = declared;
  const range = autoscalerRange(sizing, scaling);
  const subject = `pool "${scaling.pool}"`;
  if ((minNodeCount ?? maxNodeCount) !== undefined && !hasAutoscaler(scaling.labels)) {
    warnings.push(
      `${subject} has bounds, but no autoscaler runs without the label auto_scaling_enabled. ${AT_CREATION}`,
    );
  }
  if (range && nodeCount !== undefined) {
    warnings.push(`${subject} is autoscaled, so nodeCount changes no machine. Use minNodeCount and maxNodeCount.`);
  }
  if (range && ((minNodeCount ?? range.min) !== range.min || (maxNodeCount ?? range.max) !== range.max)) {
    warnings.push(`${subject} takes its bounds from the labels min_node_count and max_node_count. ${AT_CREATION}`);
  }
  return { refusal, warnings };
}
