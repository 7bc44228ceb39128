import { groupsOf, sum } from "../../core/values";
import { isPerNode, type Node, type Pod, type Taint } from "./objects";
import { tolerates } from "./selectors";

// What a change does to Nodes, in no API's terms.

/** Nodes that a pool gains. */
export interface NewNodes {
  /** The most that there can be. */
  count: number;
  /** The taints that they surely have. */
  taints: Taint[];
  /** The labels that they surely have, or surely lack. */
  labels: Record<string, string | undefined>;
  /** The present Nodes that they are expected to be like, perhaps none. */
  like: Node[];
  /** They are built as those were, so their size and their other labels are known too. */
  sameBuild: boolean;
}

export type DrainBehavior = "Drain" | "Skip" | "WaitCompleted";

export interface Drain {
  /** How long it may take before the machine goes anyway. Default: for ever. */
  timeout?: string;
  /** Whether a timeout in this same change would reach these machines. */
  takesTimeout: boolean;
  /** Something that cannot be read may let a pod go. */
  doubtful: boolean;
  behaviorOf(pod: Pod): DrainBehavior;
}

/** A pool, the control plane, or the Nodes that are neither's. */
export interface NodeGroup {
  pool?: string;
  /** How a line names it. */
  title: string;
  /** Its present Nodes, with the labels and taints that the change gives them. */
  nodes: Node[];
  /** Those that may go. */
  going: Node[];
  /** How many of them go at most, and how many at once. */
  count: number;
  atATime: number;
  /** Exactly `count` go. */
  exact: boolean;
  /** It ends with fewer Nodes. */
  shrinks: boolean;
  /** A new Node comes only after an old one has gone. */
  deletesFirst: boolean;
  /** Its labels and taints may change in a way that is not known yet. */
  mayChange: boolean;
  /** The `NoExecute` taints that its Nodes gain. */
  evicting: Taint[];
  drain: Drain;
  coming?: NewNodes;
}

export const allGo = ({ exact, count, going }: NodeGroup): boolean => exact && count >= going.length;

/** A pod that leaves its Node, or may. */
export interface Eviction {
  pod: Pod;
  group: NodeGroup;
  certain: boolean;
  /** A taint and the end of its machine take a pod without asking its budget. */
  by: DrainBehavior | "taint";
}

/** The most of these pods that can leave, in all or at a time, whichever Nodes are chosen to go. */
export function mostLeaving(evictions: Eviction[], nodes: "count" | "atATime" = "count"): number {
  const tainted = evictions.filter(({ by }) => by === "taint");
  const drained = evictions.filter(({ by }) => by !== "taint");
  const counts = groupsOf(drained, ({ group }) => group.title).flatMap((ofGroup) =>
    groupsOf(ofGroup, ({ pod }) => pod.node)
      .map(({ length }) => length)
      .sort((a, b) => b - a)
      .slice(0, ofGroup[0].group[nodes]),
  );
  return tainted.length + sum(counts);
}

export function evictionsIn(groups: NodeGroup[], pods: Pod[]): Eviction[] {
  const groupOf = new Map(groups.flatMap((group) => group.nodes.map(({ name }) => [name, group])));
  const going = new Set(groups.flatMap((group) => group.going.map(({ name }) => name)));
  return pods.flatMap((pod): Eviction[] => {
    const group = groupOf.get(pod.node ?? "");
    if (!group || pod.terminating || pod.kind === "Node") return [];
    const goes = going.has(pod.node!);
    // A drain may come before a toleration with a time limit ends.
    const lasting = pod.tolerations.filter(({ tolerationSeconds }) => goes || tolerationSeconds === undefined);
    if (group.evicting.some((taint) => !lasting.some((toleration) => tolerates(toleration, taint))))
      return [{ pod, group, certain: true, by: "taint" }];
    return goes && !isPerNode(pod) ? [{ pod, group, certain: allGo(group), by: group.drain.behaviorOf(pod) }] : [];
  });
}
