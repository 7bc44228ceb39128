import { fieldChanges } from "../../core/plan/change";
import { hasUnknown, same } from "../../core/values";
import type { Live, LivePool } from "./cluster";
import { poolClassOf } from "./cluster-class";
import type { CapiChange } from "./edits";

/** A pool's own value of one of these stands in for its class's whole. */
const WHOLE_FIELDS = ["taints", "healthCheck", "rollingUpdate"] as const;

/** A line that starts or stops overriding the class goes from one effective value to the other, and so shows what is lost. */
export function fromEffectiveValue(
  line: CapiChange,
  { before, after, live }: Record<"before" | "after", { pool: LivePool }> & { live: Live },
): CapiChange {
  const path = line.fields[0]?.path ?? [];
  // A pool may have the name of a field.
  const depth = path[0] === "pools" ? 2 : 0;
  const field = WHOLE_FIELDS.find((name) => name === path[depth]);
  const usual = field && poolClassOf(live.class, before.pool.class)?.defaults[field];
  if (!usual || hasUnknown(after.pool[field]) || before.pool.class !== after.pool.class) return line;
  const [from, to] = [before, after].map(({ pool }) => (same(pool[field] ?? [], []) ? undefined : pool[field]));
  if (from && to) return line;
  const fields = fieldChanges(from ?? usual, to ?? usual, path.slice(0, depth + 1));
  return fields.length > 0
    ? { ...line, fields, note: from ? "(the class's again)" : "(in place of the class's)" }
    : line;
}
