import type { AnySpec, Outputs } from "../../core/backend";
import type { Wave } from "../../core/hints";
import type { ProviderCall } from "../../core/lifecycle/call";
import { passingPart } from "../../core/lifecycle/held-changes";
import { own, same } from "../../core/values";
import { editsOf } from "./edits";
import { type Finding, SHOW_SECRETS } from "./finding";

// Pulumi saves the new inputs of a change that a fleet defers. Only the secret state says which inputs were applied.

const canHold = ({ index, window, freezes }: Wave): boolean => index > 0 || !!window || !!freezes;

/** Where the server differs from the inputs of a resource whose state is encrypted. `recorded` are its last outputs. */
export function editsOfInputs(
  call: ProviderCall,
  observed: { spec: AnySpec; outputs: Outputs },
  recorded: Outputs,
): Finding[] {
  const { backend, spec } = call;
  const { wave } = call.context.hints;
  const edits = editsOf(call, observed.spec, [spec], observed.outputs);
  if (edits.length === 0 || !wave || !canHold(wave)) return edits;

  // What passes every hold would have been applied.
  const context = { ...call.context, outputs: observed.outputs };
  const plan = { olds: observed.spec, context, changes: backend.plan(observed.spec, spec, context) };
  const certain = editsOf(call, observed.spec, [spec, passingPart(call, plan, { deferred: true })], observed.outputs);
  function isResized({ pool = "", path, after }: Finding): boolean {
    const desired = own(recorded.poolStatus, pool)?.desired;
    return path?.at(-1) === "replicas" && typeof after === "number" && desired !== undefined && after !== desired;
  }
  return edits.map((edit) => {
    if (isResized(edit) || certain.some((other) => same(other, edit))) return edit;
    const difference = edit.kind === "edited" ? edit.text : "is not as the inputs declare it";
    const text = `${difference}: drift, or a change that its fleet has deferred. ${SHOW_SECRETS} to tell`;
    return { ...edit, kind: "unchecked", text };
  });
}
