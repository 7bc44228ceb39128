import type { AnySpec, Outputs } from "../../core/backend";
import type { ProviderCall } from "../../core/lifecycle/call";
import { change, type Change, type FieldChange, fieldChanges, isKnown } from "../../core/plan/change";
import { recordOf } from "../../core/plan/record";
import { same } from "../../core/values";
import type { Finding } from "./finding";

// The plan that leads from the server back to state knows which differences matter. Read backwards, it is what happened.

/** One change for each field, and for each pool that came or went. */
function stepsBack(call: ProviderCall, observed: AnySpec, recorded: AnySpec, outputs: Outputs): Change[] {
  const plan = call.backend.plan(observed, recorded, { ...call.context, outputs });
  const isWholePool = ({ action, pool }: Change): boolean =>
    pool !== undefined && ["create", "delete"].includes(action);
  const stepsOf = (fields: FieldChange[], pool?: string): Change[] =>
    fields.filter(isKnown).map((field) => change({ effect: "in place", pool, fields: [field] }));
  // A refusal may name no field.
  if (plan.length > 0 && !plan.some((planned) => isWholePool(planned) || planned.fields.length > 0)) {
    return stepsOf(fieldChanges(observed, recorded, []), call.pool);
  }
  return plan.flatMap((planned) =>
    isWholePool(planned)
      ? [change({ effect: "in place", action: planned.action, pool: planned.pool })]
      : stepsOf(planned.fields, planned.pool),
  );
}

const keyOf = ({ action, pool, fields }: Change): string => JSON.stringify([action, pool, fields[0]?.path]);

const reversed = ({ path, afterPath, before, after, ...field }: FieldChange): FieldChange => ({
  ...field,
  path: afterPath ?? path,
  afterPath: afterPath && path,
  before: after,
  after: before,
});

function findingOf(masked: Change): Finding {
  const { action, pool } = masked;
  if (action === "create") return { kind: "deleted", pool, text: "is gone" };
  if (action === "delete") return { kind: "unfinished", pool, text: "was added by an `up` that Pulumi did not record" };
  const { what, fields } = recordOf({ ...masked, fields: masked.fields.map(reversed) });
  return { kind: "edited", pool, text: what, ...fields[0] };
}

/** Where the server differs from every one of `recorded`: what state has, and what a failed operation was asked for. */
export function editsOf(call: ProviderCall, observed: AnySpec, recorded: AnySpec[], outputs: Outputs): Finding[] {
  if (recorded.some((spec) => same(spec, observed))) return [];
  const [steps = [], ...others] = recorded.map((spec) => stepsBack(call, observed, spec, outputs));
  const findings = [...new Map(steps.map((step) => [keyOf(step), step]))]
    .filter(([key]) => others.every((other) => other.some((step) => keyOf(step) === key)))
    .map(([, step]) => findingOf(call.mask(step)));
  // Masked, the keys of one secret map read alike.
  return findings.filter((finding, index) => findings.findIndex((other) => same(other, finding)) === index);
}
