import { groupsOf } from "../../core/values";
import { type Eviction, mostLeaving } from "./disruption";
import type { Budget, BudgetCounts, Pod, Workloads } from "./objects";
import { selects } from "./selectors";

// What holds up a drain, by the rules of the API server's eviction call.

export interface Obstacle {
  cause: "budget" | "twoBudgets" | "noReturn" | "usedUp" | "completion";
  evictions: Eviction[];
  budgets: Budget[];
  /** It holds for good, if these pods must leave. */
  lasting: boolean;
}

export class Budgets {
  private readonly budgets: Map<string, Budget[]>;
  private readonly pods: Map<string, Pod[]>;

  constructor({ budgets, pods }: Workloads) {
    const byNamespace = <T extends { namespace: string }>(items: T[]): Map<string, T[]> =>
      new Map(groupsOf(items, ({ namespace }) => namespace).map((some) => [some[0].namespace, some]));
    this.budgets = byNamespace(budgets);
    this.pods = byNamespace(pods);
  }

  covering({ pod, by }: Eviction): Budget[] {
    if (by !== "Drain" || pod.ignoresBudgets) return [];
    return (this.budgets.get(pod.namespace) ?? []).filter(({ selector }) => selector && selects(selector, pod.labels));
  }

  /** How many evictions it allows now. */
  allowedBy(budget: Budget): number {
    const { expected, desired, healthy } = this.countsOf(budget);
    return expected > 0 ? Math.max(0, healthy - desired) : 0;
  }

  /** `returns` says whether a pod is sure to run again after its eviction, is sure not to, or neither. */
  obstacles(evictions: Eviction[], returns: (pod: Pod) => boolean | undefined): Obstacle[] {
    const covered = evictions.map((eviction) => ({ eviction, budgets: this.covering(eviction) }));
    const ofBudgets = groupsOf(covered, ({ budgets }) => budgets.map(({ namespace, name }) => [namespace, name]));
    return [
      ...ofBudgets.flatMap((some): Obstacle[] => {
        const [{ budgets }] = some;
        const all = some.map(({ eviction }) => eviction);
        if (budgets.length > 1) return [{ cause: "twoBudgets", evictions: all, budgets, lasting: true }];
        const found = budgets[0] && this.obstacleIn(budgets[0], all, returns);
        return found && found.evictions.length > 0 ? [{ ...found, budgets }] : [];
      }),
      ...groupsOf(
        evictions.filter(({ by }) => by === "WaitCompleted"),
        ({ pod }) => pod.completes,
      ).map((some): Obstacle => ({
        cause: "completion",
        evictions: some,
        budgets: [],
        lasting: !some[0].pod.completes,
      })),
    ];
  }

  private obstacleIn(
    budget: Budget,
    all: Eviction[],
    returns: (pod: Pod) => boolean | undefined,
  ): Omit<Obstacle, "budgets"> | undefined {
    const { expected, desired, healthy } = this.countsOf(budget);
    const evictsUnready = budget.evictsUnhealthy || (healthy >= desired && desired > 0);
    const evictions = all.filter(({ pod }) => pod.ready || !evictsUnready);
    const [atBest, allowed] = [expected - desired, this.allowedBy(budget)];
    if (atBest <= 0) return { cause: "budget", evictions, lasting: true };
    // Each pod that does not come back takes one eviction from the budget for good.
    const ready = all.filter(({ pod }) => pod.ready);
    const lost = ready.filter(({ pod, certain }) => certain && returns(pod) === false);
    if (lost.length > atBest) return { cause: "noReturn", evictions: lost, lasting: true };
    if (allowed === 0) return { cause: "usedUp", evictions, lasting: false };
    const unsure = ready.filter(({ pod }) => !returns(pod));
    const mayRunOut = mostLeaving(unsure) >= allowed && mostLeaving(ready) > allowed;
    return mayRunOut ? { cause: "noReturn", evictions: ready, lasting: false } : undefined;
  }

  /** A budget that its controller has yet to see is counted from the pods. A percentage rounds up. */
  private countsOf(budget: Budget): BudgetCounts {
    if (budget.counts) return budget.counts;
    const { selector = [], minAvailable = 0, maxUnavailable } = budget;
    const pods = (this.pods.get(budget.namespace) ?? []).filter(({ labels }) => selects(selector, labels));
    const scaled = (value: number | string): number =>
      typeof value === "number" ? value : Math.ceil((parseInt(value) * pods.length) / 100);
    const desired = maxUnavailable === undefined ? scaled(minAvailable) : pods.length - scaled(maxUnavailable);
    return { expected: pods.length, desired: Math.max(0, desired), healthy: pods.filter(({ ready }) => ready).length };
  }
}
