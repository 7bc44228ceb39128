import { keysOf, own } from "../../core/values";
import type { Resources } from "./objects";

const DECIMAL = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** Reads a Kubernetes quantity, such as "500m", "2Gi" or "1e3". */
export function parseQuantity(quantity: string | number): number {
  const [, digits, prefix, binary] = /^(.*?)(?:([numkKMGTPE])(i)?)?$/.exec(String(quantity))!;
  if (binary) return Number(digits) * 1024 ** ("KMGTPE".indexOf(prefix!) + 1);
  return Number(prefix ? `${digits}e${own(DECIMAL, prefix)}` : digits);
}

export const amountOf = (resources: Resources, name: string): number => own(resources, name) ?? 0;

const combine =
  (operation: (a: number, b: number) => number) =>
  (all: Resources[]): Resources => {
    const result = new Map<string, number>();
    for (const resources of all)
      for (const [name, amount] of Object.entries(resources))
        result.set(name, operation(result.get(name) ?? 0, amount));
    return Object.fromEntries(result);
  };

export const total = combine((a, b) => a + b);
export const largest = combine(Math.max);

export const less = (resources: Resources, taken: Resources): Resources =>
  Object.fromEntries(keysOf(resources).map((name) => [name, amountOf(resources, name) - amountOf(taken, name)]));

/** Sums of fractions of a core are not exact. */
export const exceeds = (wanted: number, free: number): boolean => wanted > 0 && wanted - free > 1e-6;

export const fits = (requests: Resources, free: Resources): boolean =>
  Object.entries(requests).every(([name, amount]) => !exceeds(amount, amountOf(free, name)));
