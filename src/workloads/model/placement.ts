import { groupsOf, keysOf, sum } from "../../core/values";
import type { Eviction, NodeGroup } from "./disruption";
import { isPerNode, type Pod, type Resources } from "./objects";
import { type Answer, type Constraint, CONSTRAINTS, MAYBE, NO, type Place, type Places, YES } from "./places";
import { amountOf, exceeds, largest, total } from "./resources";

// Which pods have nowhere to go. These are bounds that hold for any placement: no pod is assigned to a Node.

export interface Unplaced {
  eviction: Eviction;
  /** No place will do, if it leaves. Otherwise it depends on which machines go, or on what new ones are like. */
  sure: boolean;
  cause: Constraint;
}

/** Pods that could each be placed, though not all of them. `resource` is absent where Nodes are what they lack. */
export interface Shortage {
  evictions: Eviction[];
  resource?: string;
  wanted: number;
  free: number;
  certain: boolean;
}

export interface Placement {
  unplaced: Unplaced[];
  shortages: Shortage[];
  /** The pods that only a scheduler could tell about. No line names them, but a budget cannot count on them. */
  doubtful: Set<Pod>;
  /** The pods whose only place is a Node that comes after their own has gone. */
  late: Set<Pod>;
}

const BUT_ROOM = CONSTRAINTS.filter((constraint) => constraint !== "room");

export const losesNodes = ({ group, by }: Eviction): boolean => group.shrinks || by === "taint";

function bestAnswer(pod: Pod, places: Places, constraints: readonly Constraint[]): Answer {
  const suitable = new Map<NodeGroup, number>();
  let best: Answer = NO;
  for (const place of places.all) {
    const answer = places.answer(pod, place, constraints);
    if (answer === YES) {
      if (!place.mayGo) return YES;
      suitable.set(place.group, (suitable.get(place.group) ?? 0) + 1);
      if (suitable.get(place.group)! > place.group.count) return YES;
    }
    if (answer !== NO) best = MAYBE;
  }
  return best;
}

function unplacedAmong(evictions: Eviction[], places: Places): Unplaced[] {
  return groupsOf(evictions, ({ pod }) => [places.signatureOf(pod), pod.requests, pod.priority]).flatMap((alike) => {
    const [{ pod }] = alike;
    const answer = bestAnswer(pod, places, CONSTRAINTS);
    if (answer === YES) return [];
    const cause = CONSTRAINTS.find((_, index) => bestAnswer(pod, places, CONSTRAINTS.slice(0, index + 1)) === answer)!;
    return alike.map((eviction) => ({ eviction, sure: answer === NO, cause }));
  });
}

function latePods(evictions: Eviction[], places: Places): Set<Pod> {
  const waiting = evictions.filter(({ group }) => group.deletesFirst && group.coming);
  const late = groupsOf(waiting, ({ group, pod }) => [group.title, places.signatureOf(pod), pod.requests]).filter(
    ([{ pod, group }]) => {
      const takes = (place: Place): boolean => places.answer(pod, place, CONSTRAINTS) === YES;
      const notYetDrained =
        group.going.length > group.atATime ? group.going.filter(({ name }) => name !== pod.node) : [];
      return (
        !places.all.some((place) => place.coming !== group.coming && takes(place)) &&
        !notYetDrained.some((node) => takes({ group, node, mayGo: true }))
      );
    },
  );
  return new Set(late.flat().map(({ pod }) => pod));
}

/** The sum over the Nodes that are left, where a pool that shrinks keeps its best ones, or else its worst. */
function supplyOf(eligible: Place[], amount: (place: Place) => number, keeps: "best" | "worst" = "best"): number {
  const sure = eligible.filter(({ mayGo }) => !mayGo).map((place) => amount(place) * (place.coming?.count ?? 1));
  const kept = groupsOf(
    eligible.filter(({ mayGo }) => mayGo),
    ({ group }) => group.title,
  ).flatMap((ofGroup) => {
    const [{ group }] = ofGroup;
    const descending = ofGroup.map(amount).sort((a, b) => b - a);
    return keeps === "best" ? descending.slice(0, group.going.length - group.count) : descending.slice(group.count);
  });
  return sum(sure.filter((each) => each > 0)) + sum(kept);
}

/** Those that need a place among `eligible` whichever machines go. */
function needing(evictions: Eviction[], eligible: Place[]): Eviction[] {
  const names = new Set(eligible.map(({ node }) => node?.name));
  return evictions.filter(({ certain, pod }) => certain || names.has(pod.node));
}

const areExact = (evictions: Eviction[]): boolean => evictions.every(({ by, group }) => by === "taint" || group.exact);

function compareRequests(all: Eviction[], eligible: Place[], places: Places): Shortage | "tight" | undefined {
  const evictions = needing(all, eligible);
  if (!evictions.some(losesNodes)) return undefined;
  const requestsOf = (some: Eviction[]): Resources[] => some.map(({ pod }) => pod.requests);
  const [wanted, most] = [total(requestsOf(evictions)), largest(requestsOf(evictions))];
  const priority = evictions.reduce((lowest, { pod }) => Math.min(lowest, pod.priority), Infinity);
  const drained = evictions.filter(({ by }) => by !== "taint");
  const held = new Map(groupsOf(drained, ({ pod }) => pod.node).map((on) => [on[0].pod.node, total(requestsOf(on))]));
  const freeAt = (place: Place, resource: string): number => {
    const free = places.free(place, priority);
    return free
      ? Math.max(0, amountOf(free, resource) + amountOf(held.get(place.node?.name) ?? {}, resource))
      : Infinity;
  };
  for (const resource of keysOf(wanted)) {
    const free = supplyOf(eligible, (place) => freeAt(place, resource));
    if (exceeds(wanted[resource]!, free))
      return { evictions, resource, wanted: wanted[resource]!, free, certain: areExact(evictions) };
  }
  // A pod finds no room only once every Node has less free than the largest request.
  const isTight = (resource: string): boolean =>
    exceeds(
      wanted[resource]!,
      supplyOf(eligible, (place) => Math.max(0, freeAt(place, resource) - most[resource]!), "worst"),
    );
  return keysOf(wanted).some(isTight) ? "tight" : undefined;
}

/** `replicas` are all the pods of a workload whose anti-affinity allows one on a Node. */
function compareNodes(all: Eviction[], replicas: Pod[], places: Places): Shortage[] {
  const constraints = BUT_ROOM.filter((constraint) => constraint !== "volume");
  const eligible = places.all.filter((place) => places.answer(all[0]!.pod, place, constraints) !== NO);
  const evictions = needing(all, eligible);
  const staying = new Set(eligible.flatMap(({ node, mayGo }) => (node && !mayGo ? node.name : [])));
  const leaving = new Set(evictions.map(({ pod }) => pod));
  const wanted = replicas.filter((pod) => leaving.has(pod) || staying.has(pod.node ?? "")).length;
  const free = supplyOf(eligible, () => 1);
  return evictions.length > 0 && wanted > free ? [{ evictions, wanted, free, certain: areExact(evictions) }] : [];
}

export function placementOf(evictions: Eviction[], pods: Pod[], places: Places): Placement {
  const returning = evictions.filter(({ pod }) => pod.kind !== "Pod" && !isPerNode(pod));
  const unplaced = unplacedAmong(returning, places);
  const placement: Placement = { unplaced, shortages: [], doubtful: new Set(), late: latePods(returning, places) };
  if (!evictions.some(losesNodes)) return placement;

  const hopeless = new Set(unplaced.flatMap(({ eviction, sure }) => (sure && eviction.certain ? eviction : [])));
  const movers = returning.filter((eviction) => !hopeless.has(eviction) && !eviction.pod.completes);
  const alike = groupsOf(movers, ({ pod }) => places.signatureOf(pod)).map((some) => ({
    some,
    indexes: places.all.flatMap((place, index) => (places.answer(some[0].pod, place, BUT_ROOM) === NO ? [] : index)),
  }));
  function compare(sets: typeof alike): void {
    const eligible = [...new Set(sets.flatMap(({ indexes }) => indexes))].map((index) => places.all[index]!);
    const together = sets.flatMap(({ some }) => some);
    const result = compareRequests(together, eligible, places);
    if (result) for (const { pod } of together) placement.doubtful.add(pod);
    if (typeof result === "object") placement.shortages.push(result);
  }
  const sets = groupsOf(alike, ({ indexes }) => indexes);
  sets.forEach(compare);
  if (sets.length > 1 && placement.shortages.length === 0) compare(alike);

  const spread = pods.filter(({ onePerNode, terminating }) => onePerNode && !terminating);
  const replicas = new Map(groupsOf(spread, ({ workload }) => workload).map((some) => [some[0].workload, some]));
  for (const some of groupsOf(movers, ({ pod }) => pod.workload)) {
    const [{ pod }] = some;
    if (pod.onePerNode) placement.shortages.push(...compareNodes(some, replicas.get(pod.workload)!, places));
    if (pod.dependsOnPods && some.some(losesNodes)) for (const each of some) placement.doubtful.add(each.pod);
  }
  return placement;
}
