import { counted } from "../../core/plan/render";
import type { WorkloadFinding } from "../../core/plan/workloads";
import { listed } from "../../core/text";
import { groupsOf } from "../../core/values";
import type { Obstacle } from "./budgets";
import type { Eviction, NodeGroup } from "./disruption";
import type { Budget } from "./objects";
import type { Shortage, Unplaced } from "./placement";
import type { Constraint } from "./places";

// A line holds names and counts, and never a label, a selector or any other value of an object.

export type Evictions = [Eviction, ...Eviction[]];

const OR = new Intl.ListFormat("en", { type: "disjunction" });
const BUILT_IN = ["Pod", "Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "Job"];

/** One line for each workload in each pool. */
export const byWorkload = (evictions: Eviction[]): Evictions[] =>
  groupsOf(evictions, ({ group, pod }) => [group.title, pod.workload]);

const areCertain = (evictions: Eviction[]): boolean => evictions.some(({ certain }) => certain);

function finding(
  { pool, title }: NodeGroup,
  workload: string | undefined,
  parts: Pick<WorkloadFinding, "effect" | "certain" | "text">,
): WorkloadFinding {
  return { ...parts, workload, pool, title };
}

const nameOf = ({ namespace, name }: Budget): string => `${namespace}/${name}`;

/** Where pods have lasting names, those say more than their workload's. */
function podsIn(evictions: Evictions): string {
  const [{ pod }] = evictions;
  if (pod.kind !== "StatefulSet" && pod.kind !== "Pod") return pod.workload;
  return listed(evictions.map(({ pod }) => pod.name).sort());
}

/** What is wrong, and the ways out. */
function describe({ cause, budgets, lasting }: Obstacle, evictions: Evictions): [string, string[]] {
  const [pods, budget] = [podsIn(evictions), `the budget ${listed(budgets.map(nameOf))}`];
  const { workload } = evictions[0].pod;
  switch (cause) {
    case "budget": {
      const { minAvailable = "100%" } = budgets[0]!;
      const replica = minAvailable === "100%" || evictions[0].pod.kind === "Pod" ? [] : ["add a replica"];
      return [`${budget} allows no eviction of ${pods}`, [...replica, "relax the budget"]];
    }
    case "twoBudgets":
      return [
        `the budgets ${listed(budgets.map(nameOf))} overlap, so Kubernetes refuses every eviction of ${pods}`,
        ["leave one budget for each pod"],
      ];
    case "noReturn":
      return [
        `${budget} ${lasting ? "runs" : "may run"} out, since evicted pods of ${workload} ${lasting ? "do" : "may"} not come back`,
        ["give them a place to run", "relax the budget"],
      ];
    case "usedUp":
      return [`${budget} allows no eviction of ${pods} until more of its pods are ready`, ["repair those pods"]];
    case "finalizer":
      return [`finalizers keep a deleted pod of ${workload} from going`, ["repair what should remove them"]];
    case "completion":
      return !evictions[0].pod.completes
        ? [
            `the drain waits for ${workload} to complete, which it never does`,
            ["delete the pod", "stop waiting for it"],
          ]
        : [`the drain waits for ${workload} to complete`, ["let it finish first"]];
  }
}

function sentenceOf(ways: string[]): string {
  const text = OR.format(ways);
  return `${text[0]!.toUpperCase()}${text.slice(1)}.`;
}

export function heldUp(obstacle: Obstacle, evictions: Evictions): WorkloadFinding {
  const [{ group, pod }] = evictions;
  const { timeout, takesTimeout, doubtful } = group.drain;
  const [problem, ways] = describe(obstacle, evictions);
  const ends = obstacle.cause === "usedUp" || (pod.completes && obstacle.cause !== "finalizer");
  // An operator may move its pod, or lift its budget, once the Node is cordoned.
  const isManaged = !BUILT_IN.includes(pod.kind) || obstacle.budgets.some(({ managed }) => managed);
  const certain = obstacle.lasting && !ends && !isManaged && !doubtful && areCertain(evictions);
  if (timeout) {
    const text = `${problem}. The pod ${certain ? "is" : "may be"} killed after ${timeout}, the nodeDrainTimeout.`;
    return finding(group, pod.workload, { effect: "killed", certain, text: `${text} ${sentenceOf(ways)}` });
  }
  const outlook = certain ? "" : `the drain may ${ends ? "wait" : "not finish"}: `;
  const way = sentenceOf([...ways, takesTimeout ? "set nodeDrainTimeout" : "set nodeDrainTimeout in an earlier run"]);
  return finding(group, pod.workload, {
    effect: ends ? "delays" : "blocks",
    certain,
    text: `${outlook}${problem}. ${way}`,
  });
}

export function lostPod({ pod, group, certain }: Eviction): WorkloadFinding {
  const fate = `${pod.workload} has no controller, so it ${certain ? "is" : "may be"} deleted for good`;
  return finding(group, pod.workload, {
    effect: "lost",
    certain,
    text: `${fate}. Run it under a controller, or move it by hand.`,
  });
}

export function lostVolume(
  group: NodeGroup,
  claim: string,
  user: string | undefined,
  certain: boolean,
): WorkloadFinding {
  const volume = `the volume of the claim ${claim}${user ? `, which ${user} uses,` : ""}`;
  return finding(group, user ?? `PersistentVolumeClaim ${claim}`, {
    effect: "lost",
    certain,
    text: `${volume} is tied to its Node, so its data ${certain ? "is" : "may be"} lost. Copy the data first.`,
  });
}

export const lostHostData = ([{ pod, group }]: Evictions): WorkloadFinding =>
  finding(group, pod.workload, {
    effect: "lost",
    certain: false,
    text: `${pod.workload} mounts a hostPath for writing, so it may lose data with its Node. Copy the data first.`,
  });

export const leftLoadBalancers = (services: string[]): WorkloadFinding => ({
  effect: "deleted",
  certain: false,
  text: `the cloud may keep the load balancer of ${counted(services.length, "Service")}: ${listed(services.toSorted())}. Delete each such Service first.`,
});

export const stoppedDaemons = ([{ pod, group }]: Evictions): WorkloadFinding =>
  finding(group, pod.workload, {
    effect: "lost",
    certain: true,
    text: `${pod.workload} does not tolerate the new taint, so it stops on these Nodes. Add a toleration.`,
  });

const UNMET: Record<Constraint, [lack: string, way: string]> = {
  nodeSelector: ["matches its nodeSelector", "Change the selector, or keep such a Node."],
  affinity: ["matches its node affinity", "Change the affinity, or keep such a Node."],
  volume: ["can reach its volume", "Keep a Node in the volume's zone, or move the data."],
  taints: ["has only taints that it tolerates", "Add a toleration, or keep a Node without those taints."],
  room: ["has room for its requests", "Keep or add a machine that is large enough."],
};

export function nowhereToGo(unplaced: [Unplaced, ...Unplaced[]]): WorkloadFinding {
  const [{ eviction, cause }] = unplaced;
  const { pod, group } = eviction;
  const certain = unplaced.some(({ sure, eviction }) => sure && eviction.certain);
  const [lack, way] = UNMET[cause];
  const text = certain
    ? `${pod.workload} has nowhere to go: no remaining or new Node ${lack}.`
    : `${pod.workload} may have nowhere to go, if no remaining or new Node ${lack}.`;
  return finding(group, pod.workload, { effect: "pending", certain, text: `${text} ${way}` });
}

function amountIn(resource: string, amount: number): string {
  const isBytes = /^(memory|ephemeral-storage|hugepages-)/.test(resource);
  return isBytes ? `${+(amount / 2 ** 30).toFixed(2)} GiB` : `${+amount.toFixed(3)}`;
}

export function tooLittleLeft(
  { evictions, resource, wanted, free, certain }: Shortage,
  group: NodeGroup,
): WorkloadFinding {
  const names = groupsOf(evictions, ({ pod }) => pod.workload)
    .sort((a, b) => b.length - a.length)
    .map(([{ pod }]) => pod.workload);
  const lack = resource
    ? `request ${amountIn(resource, wanted)} of ${resource}, and the Nodes that can take them have ${amountIn(resource, free)} left`
    : `need ${counted(wanted, "Node")}, one each, and only ${free} can take them`;
  return finding(group, names.length === 1 ? names[0] : undefined, {
    effect: "pending",
    certain,
    text: `the pods of ${listed(names)} ${lack}, so some ${certain ? "stay" : "may stay"} pending. Keep or add machines.`,
  });
}

export function goesDown([{ pod, group, by }, ...others]: Evictions, certain: boolean): WorkloadFinding {
  const isAlone = others.length === 0;
  const why = isAlone ? "it has one ready pod" : `all ${others.length + 1} of its ready pods can be evicted at once`;
  const way =
    by === "taint" ? "Move it first, or add a toleration." : `Add a ${isAlone ? "replica and a " : ""}budget.`;
  return finding(group, pod.workload, {
    effect: "down",
    certain,
    text: `${pod.workload} ${certain ? "goes" : "may go"} down meanwhile: ${why}. ${way}`,
  });
}
