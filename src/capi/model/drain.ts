import { isMachinePool } from "../../core/plan/pool-names";
import { parseDuration } from "../../core/time";
import { isUnknown, own } from "../../core/values";
import type { KubeObject } from "../../kube/object";
import type { Drain, DrainBehavior } from "../../workloads/model/disruption";
import type { Labels, Pod, Selector } from "../../workloads/model/objects";
import { selects } from "../../workloads/model/selectors";
import { SKIPS_DRAIN } from "./annotations";
import type { Cluster, StoredPool } from "./cluster";
import type { Machine } from "./machine";

// How Cluster API drains the Node of a machine that it deletes.

/** An empty list, or an empty selector, matches everything. */
export interface DrainRule extends KubeObject {
  behavior: DrainBehavior;
  machines: { selector: Selector; clusterSelector: Selector }[];
  pods: { selector: Selector; namespaceSelector: Selector }[];
}

export interface DrainFacts {
  cluster: Cluster;
  /** By the name of their Node. Empty if they are hidden. */
  machines: Map<string, Machine>;
  /** Absent if they are hidden. */
  rules?: DrainRule[];
  namespaces: Map<string, Labels>;
  /** Whether a pool's new settings reach the machines that it is replacing, as from Cluster API 1.12. */
  updatesOldMachines: boolean | undefined;
}

/** A pool or a control plane, with its class's defaults. */
export interface DrainedPart {
  pool?: string;
  before: StoredPool;
  /** Absent if it is removed. */
  after?: StoredPool;
  rolls: boolean;
  /** Its class could not be read, and may have defaults. */
  hidesDefaults: boolean;
  /** One of its machines. */
  machine?: Machine;
}

function behaviorOf(pod: Pod, { cluster, machines, rules = [], namespaces }: DrainFacts): DrainBehavior {
  const label = own(pod.labels, "cluster.x-k8s.io/drain")?.toLowerCase();
  if (label === "skip") return "Skip";
  if (label?.replace("-", "") === "waitcompleted") return "WaitCompleted";
  const machine = machines.get(pod.node!)?.metadata.labels;
  const anyOrAll = <T>(list: T[], matches: (item: T) => boolean): boolean => list.length === 0 || list.some(matches);
  const applies = (rule: DrainRule): boolean =>
    anyOrAll(
      rule.machines,
      ({ selector, clusterSelector }) =>
        selects(selector, machine) && selects(clusterSelector, cluster.metadata.labels),
    ) &&
    anyOrAll(
      rule.pods,
      ({ selector, namespaceSelector }) =>
        selects(selector, pod.labels) && selects(namespaceSelector, namespaces.get(pod.namespace)),
    );
  return rules.find(applies)?.behavior ?? "Drain";
}

const skipsDrain = ({ annotations }: StoredPool): boolean => own(annotations, SKIPS_DRAIN) !== undefined;

export function drainOf(part: DrainedPart, facts: DrainFacts): Drain {
  const { pool, before, after = before, rolls, hidesDefaults, machine } = part;
  // KubeadmControlPlane has always updated all its machines.
  const reaches = !part.after ? false : !rolls || pool === undefined || facts.updatesOldMachines;
  const retimed = after.nodeDrainTimeout !== before.nodeDrainTimeout;
  const reskipped = skipsDrain(after) !== skipsDrain(before);
  const present = machine ? machine.drainTimeout : before.nodeDrainTimeout;
  const timeout = retimed && reaches ? after.nodeDrainTimeout : present;
  const isSkipped = (node: string): boolean =>
    reskipped && reaches ? skipsDrain(after) : (facts.machines.get(node)?.skipsDrain ?? skipsDrain(before));
  const doubts = [
    !facts.rules,
    !machine && facts.rules?.some(({ machines }) => machines.length > 0),
    (!machine || (retimed && reaches)) && hidesDefaults && timeout === undefined,
    reaches === undefined && (retimed || reskipped),
    isUnknown(timeout) || isUnknown(after.annotations),
    // Its provider decides whether to drain.
    isMachinePool(pool ?? ""),
  ];
  return {
    timeout: parseDuration(timeout ?? "") ? timeout : undefined,
    takesTimeout: reaches === true,
    doubtful: doubts.some(Boolean),
    behaviorOf: (pod) => (isSkipped(pod.node!) ? "Skip" : behaviorOf(pod, facts)),
  };
}
