import { own } from "../../core/values";
import type { Labels, Requirement, Selector, Taint, Toleration } from "./objects";

export function holds({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  if (operator === "Exists") return value !== undefined;
  if (operator === "DoesNotExist") return value === undefined;
  if (operator === "NotIn") return value === undefined || !values.includes(value);
  if (value === undefined) return false;
  if (operator === "Gt") return Number(value) > Number(values[0]);
  if (operator === "Lt") return Number(value) < Number(values[0]);
  return values.includes(value);
}

export const selects = (selector: Selector, labels: Labels | undefined): boolean =>
  selector.every((requirement) => holds(requirement, own(labels, requirement.key)));

export const tolerates = ({ key, operator, value = "", effect }: Toleration, taint: Taint): boolean =>
  (!effect || effect === taint.effect) &&
  (!key || key === taint.key) &&
  (operator === "Exists" || value === (taint.value ?? ""));
