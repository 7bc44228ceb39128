import { addTo, own } from "../../core/values";
import { allGo, type Eviction, type NewNodes, type NodeGroup } from "./disruption";
import {
  HOSTNAME,
  isPerNode,
  type Node,
  NODE_NAME,
  type Pod,
  type Requirement,
  type Resources,
  type Selector,
  type Taint,
  type Workloads,
} from "./objects";
import { fits, largest, less, total } from "./resources";
import { holds, tolerates } from "./selectors";

// Whether a Node that remains, or a new one, could take a pod. What is not known counts as "it could".

export const NO = 0;
export const MAYBE = 1;
export const YES = 2;
export type Answer = typeof NO | typeof MAYBE | typeof YES;

const allOf = (answers: Answer[]): Answer => Math.min(YES, ...answers) as Answer;
const anyOf = (answers: Answer[]): Answer => Math.max(NO, ...answers) as Answer;

/** A present Node, or all the new Nodes of a pool. `mayGo` is set where only some of a pool's machines go. */
export type Place = { group: NodeGroup } & (
  { node: Node; mayGo: boolean; coming?: undefined } | { node?: undefined; mayGo?: undefined; coming: NewNodes }
);

/** What can keep a pod off a Node, in the order in which a line looks for the cause. */
export const CONSTRAINTS = ["nodeSelector", "affinity", "volume", "taints", "room"] as const;
export type Constraint = (typeof CONSTRAINTS)[number];

export const isZone = (label: string): boolean => label.endsWith("/zone");

/** Kubernetes sets these for a Node's condition or a cordon, which may end. */
const isPassing = ({ key }: Taint): boolean => key.startsWith("node.kubernetes.io/");

const labelOf = (node: Node, key: string): string | undefined =>
  key === NODE_NAME ? node.name : own(node.labels, key);

export class Places {
  readonly all: Place[];
  private readonly byName: Map<string, Node>;
  private readonly volumes: Map<string, Selector[] | undefined>;
  /** By Node: the pods that are there for good, unless that Node goes. */
  private readonly residents = new Map<string, Pod[]>();
  private readonly room = new Map<string, Resources | undefined>();

  constructor(groups: NodeGroup[], { nodes, pods, volumes }: Workloads, evictions: Eviction[]) {
    this.all = groups.flatMap((group): Place[] => {
      const going = new Set(group.going.map(({ name }) => name));
      const present = group.nodes.map((node) => ({ group, node, mayGo: going.has(node.name) }));
      return [
        ...(group.coming ? [{ group, coming: group.coming }] : []),
        ...present.filter(({ mayGo }) => !mayGo || !allGo(group)),
      ];
    });
    this.byName = new Map(
      nodes.flatMap((node) => [node.labels[HOSTNAME] ?? node.name, node.name].map((n) => [n, node])),
    );
    this.volumes = new Map(volumes.map(({ claim, nodeAffinity }) => [claim, nodeAffinity]));
    const tainted = new Set(evictions.flatMap(({ pod, by }) => (by === "taint" ? pod : [])));
    for (const pod of pods) {
      if (!pod.node || pod.terminating || pod.completes || tainted.has(pod)) continue;
      addTo(this.residents, pod.node, pod);
    }
  }

  /** The Nodes that a requirement picks by name. A storage driver may have a label of its own for that. */
  nodesNamedBy({ key, operator, values = [] }: Requirement): Node[] | undefined {
    if (operator !== "In") return undefined;
    const named = values.flatMap((value) => this.byName.get(value) ?? []);
    return key === NODE_NAME || key === HOSTNAME || (named.length > 0 && named.length === values.length)
      ? named
      : undefined;
  }

  /** Pods with the same signature have the same answers, but for room. */
  signatureOf({ nodeSelector, nodeAffinity, tolerations, claims }: Pod): string {
    return JSON.stringify([nodeSelector, nodeAffinity, tolerations, claims.flatMap((c) => this.volumes.get(c) ?? [])]);
  }

  answer(pod: Pod, place: Place, constraints: readonly Constraint[]): Answer {
    let answer: Answer = YES;
    for (const constraint of constraints)
      if (answer !== NO) answer = allOf([answer, this.meets(pod, place, constraint)]);
    return place.group.mayChange ? anyOf([answer, MAYBE]) : answer;
  }

  /** What one Node has free for a pod of this priority, which can preempt lower ones. `undefined` if that is not known. */
  free({ node, coming, group }: Place, priority: number): Resources | undefined {
    const key = node ? `${priority} ${node.name}` : group.title;
    if (!this.room.has(key))
      this.room.set(key, node ? this.left(node, (pod) => pod.priority >= priority) : this.sizeOf(coming));
    return this.room.get(key);
  }

  private sizeOf({ like, sameBuild }: NewNodes): Resources | undefined {
    const sizes = (sameBuild ? like : [])
      .map((node) => this.left(node, isPerNode))
      .filter((size) => size !== undefined);
    return sizes.length > 0 ? largest(sizes) : undefined;
  }

  private left({ name, allocatable }: Node, counts: (pod: Pod) => boolean): Resources | undefined {
    const pods = this.residents.get(name)?.filter(counts) ?? [];
    return allocatable && less(allocatable, total(pods.map(({ requests }) => requests)));
  }

  private meets(pod: Pod, place: Place, constraint: Constraint): Answer {
    const matches = (terms: Selector[] | undefined): Answer =>
      terms ? anyOf(terms.map((term) => allOf(term.map((requirement) => this.has(place, requirement))))) : YES;
    switch (constraint) {
      case "nodeSelector":
        return matches([pod.nodeSelector]);
      case "affinity":
        return matches(pod.nodeAffinity);
      case "volume":
        return allOf(pod.claims.map((claim) => matches(this.volumes.get(claim))));
      case "taints":
        return allOf(
          (place.node ?? place.coming).taints
            .filter((taint) => taint.effect !== "PreferNoSchedule")
            .filter((taint) => !pod.tolerations.some((toleration) => tolerates(toleration, taint)))
            .map((taint) => (isPassing(taint) ? MAYBE : NO)),
        );
      case "room": {
        const free = this.free(place, pod.priority);
        return !free || fits(pod.requests, free) ? YES : NO;
      }
    }
  }

  private has({ node, coming }: Place, requirement: Requirement): Answer {
    const { key } = requirement;
    if (node) return holds(requirement, labelOf(node, key)) ? YES : NO;
    if (Object.hasOwn(coming.labels, key)) return holds(requirement, coming.labels[key]) ? YES : NO;
    const named = this.nodesNamedBy(requirement);
    if (named) return named.some(({ reusable }) => reusable) ? MAYBE : NO;
    if (key === NODE_NAME || key === HOSTNAME || coming.like.length === 0) return YES;
    if (coming.like.some((other) => holds(requirement, labelOf(other, key)))) return YES;
    return coming.sameBuild && !isZone(key) ? NO : MAYBE;
  }
}
