import { addTo, groupsOf, sum } from "../../core/values";
import { type Eviction, mostLeaving } from "./disruption";
import type { Budget, BudgetCounts, Pod, Workloads } from "./objects";
import { selects } from "./selectors";

// What holds up a drain, by the rules of the API server's eviction call.

export interface Obstacle {
  cause: "budget" | "twoBudgets" | "noReturn" | "usedUp" | "completion" | "finalizer";
  evictions: Eviction[];
  budgets: Budget[];
  /** It holds for good, if these pods must leave and keep running. */
  lasting: boolean;
}

/** Whether a pod runs again after its eviction. "late" is only on the Node that replaces its own. */
export type Return = "yes" | "late" | "maybe" | "no";

/** Where a budget is filed: under a label that its pods must have, so that no pod is compared with every budget. */
function keysOf({ namespace, selector = [] }: Budget, uses: Map<string, number>): string[] {
  const options = selector.flatMap(({ key, operator, values = [] }) =>
    operator === "In" ? [values.map((value) => `${namespace} ${key}=${value}`)] : [],
  );
  const crowd = (keys: string[]): number => sum(keys.map((key) => uses.get(key) ?? 0));
  return options.sort((a, b) => crowd(a) - crowd(b))[0] ?? [namespace];
}

/** A budget that its controller has yet to see is counted from its pods. A percentage rounds up. */
function countsOf({ counts, minAvailable = 0, maxUnavailable }: Budget, pods: Pod[]): BudgetCounts {
  const isPlainCount = maxUnavailable === undefined && typeof minAvailable === "number";
  // The controller then also expects the pods that have ended, which never turn healthy.
  if (counts) return isPlainCount ? { ...counts, expected: Math.min(counts.expected, pods.length) } : counts;
  const scaled = (value: number | string): number =>
    typeof value === "number" ? value : Math.ceil((parseInt(value) * pods.length) / 100);
  const desired = maxUnavailable === undefined ? scaled(minAvailable) : pods.length - scaled(maxUnavailable);
  return { expected: pods.length, desired: Math.max(0, desired), healthy: pods.filter(({ ready }) => ready).length };
}

export class Budgets {
  private readonly ofPod = new Map<Pod, Budget[]>();
  private readonly counts = new Map<Budget, BudgetCounts>();

  constructor({ budgets, pods }: Workloads) {
    const labelsOf = ({ namespace, labels }: Pod): string[] => [
      namespace,
      ...Object.entries(labels).map(([key, value]) => `${namespace} ${key}=${value}`),
    ];
    const uses = new Map<string, number>();
    for (const pod of pods) for (const key of labelsOf(pod)) uses.set(key, (uses.get(key) ?? 0) + 1);
    const filed = new Map<string, Budget[]>();
    for (const budget of budgets.filter(({ selector }) => selector))
      for (const key of new Set(keysOf(budget, uses))) addTo(filed, key, budget);

    const covered = new Map(budgets.map((budget) => [budget, [] as Pod[]]));
    for (const pod of pods) {
      const found = labelsOf(pod).flatMap(
        (key) => filed.get(key)?.filter(({ selector }) => selects(selector!, pod.labels)) ?? [],
      );
      this.ofPod.set(pod, found);
      for (const budget of found) covered.get(budget)!.push(pod);
    }
    for (const [budget, some] of covered) this.counts.set(budget, countsOf(budget, some));
  }

  covering({ pod, by }: Eviction): Budget[] {
    return by === "Drain" && !pod.ignoresBudgets ? this.ofPod.get(pod)! : [];
  }

  /** How many evictions it allows now. */
  allowedBy(budget: Budget): number {
    const { expected, desired, healthy } = this.counts.get(budget)!;
    return expected > 0 ? Math.max(0, healthy - desired) : 0;
  }

  obstacles(evictions: Eviction[], returns: (pod: Pod) => Return): Obstacle[] {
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
      {
        cause: "completion",
        evictions: evictions.filter(({ by }) => by === "WaitCompleted"),
        budgets: [],
        lasting: true,
      },
    ];
  }

  private obstacleIn(
    budget: Budget,
    all: Eviction[],
    returns: (pod: Pod) => Return,
  ): Omit<Obstacle, "budgets"> | undefined {
    const { expected, desired, healthy } = this.counts.get(budget)!;
    const evictsUnready = budget.evictsUnhealthy || (healthy >= desired && desired > 0);
    const evictions = all.filter(({ pod }) => pod.ready || !evictsUnready);
    const [atBest, allowed] = [expected - desired, this.allowedBy(budget)];
    if (atBest <= 0) return { cause: "budget", evictions, lasting: true };
    // Each pod that does not come back takes one eviction from the budget for good.
    const ready = all.filter(({ pod }) => pod.ready);
    const lost = ready.filter(({ pod, certain }) => certain && returns(pod) === "no");
    if (lost.length > atBest) return { cause: "noReturn", evictions: lost, lasting: true };
    if (allowed === 0) return { cause: "usedUp", evictions, lasting: false };
    const returning = (...answers: Return[]): Eviction[] => ready.filter(({ pod }) => answers.includes(returns(pod)));
    const mayRunOut =
      (mostLeaving(returning("maybe", "no")) >= allowed && mostLeaving(ready) > allowed) ||
      mostLeaving(returning("late"), "atATime") > allowed;
    return mayRunOut ? { cause: "noReturn", evictions: ready, lasting: false } : undefined;
  }
}
