/** The driver carries out what Magnum accepts. Where it is not known, a plan assumes the worst of them. */
export type Driver = "heat" | "helm" | "vexxhost" | "unknown";

/** No field of a cluster names its driver, but each driver forms `stack_id` in its own way. */
const STACK_IDS: [Driver, RegExp][] = [
  ["heat", /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/],
  ["vexxhost", /^kube-[a-z\d]{5}$/],
  ["helm", /-[a-z2-7]{12}$/],
];

export const driverOf = (stackId: unknown): Driver =>
  STACK_IDS.find(([, pattern]) => typeof stackId === "string" && pattern.test(stackId))?.[0] ?? "unknown";

export const mayBe = (driver: Driver, candidate: Driver): boolean => driver === candidate || driver === "unknown";

/** Something that one driver cannot carry out. */
export interface Limit {
  driver: Driver;
  message: string;
}

export interface Checked {
  refusal?: string;
  warnings: string[];
}

/** A limit is a refusal on its own driver, and a warning where the driver is not known. */
export function limitsOn(driver: Driver, limits: Limit[]): Checked {
  const messages = limits.filter((limit) => mayBe(driver, limit.driver)).map(({ message }) => message);
  if (driver === "unknown" || messages.length === 0) return { warnings: messages };
  return { refusal: messages.join(" "), warnings: [] };
}
