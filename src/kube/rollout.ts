import { hasUnknown } from "../core/values";

type Pace = { maxSurge?: number | string; maxUnavailable?: number | string };

/** How many machines a roll replaces at once. Kubernetes rounds a surge up and unavailability down. */
export function atATime(strategy: Pace | undefined, machines: number | undefined): number | undefined {
  if (machines === undefined || hasUnknown(strategy)) return undefined;
  const scaled = (value: number | string, round: (exact: number) => number): number =>
    typeof value === "number" ? value : round((parseInt(value, 10) * machines) / 100);
  const together = scaled(strategy?.maxSurge ?? 1, Math.ceil) + scaled(strategy?.maxUnavailable ?? 0, Math.floor);
  return Math.min(machines, Math.max(1, together));
}
