import type { dynamic } from "@pulumi/pulumi";
import { approvalOf } from "../approval";
import type { AnySpec, Backend } from "../backend";
import { parseInputs, type Problem, showPath } from "../inputs";
import { refuseImpossible } from "../plan/change";
import { loweredSafeguards } from "../plan/safeguards";
import { copy, overlay, valueAt } from "../values";
import { announce, laterPools } from "./announce";
import type { ProviderCall } from "./call";
import { planCreate } from "./create-plan";
import { growthOf, noteGrowth } from "./growth";
import type { Checked } from "./run";
import type { Caller } from "./state";

/** The inputs as the backend wants them, and all that is wrong with them. */
export function validate(
  backend: Pick<Backend, "schema" | "rules">,
  inputs: unknown,
): { spec: AnySpec; problems: Problem[]; warnings: Problem[] } {
  const parsed = parseInputs<AnySpec>(backend.schema, inputs);
  return { ...parsed, problems: [...parsed.problems, ...backend.rules(parsed.spec)] };
}

/** The inputs with the defaults that only `check` can give. As with Pulumi's own names, a default name never changes. */
function withDefaults(
  { spec, caller }: Pick<ProviderCall, "spec" | "caller">,
  { defaultName, customTimeouts }: Checked,
  oldName: string | undefined,
): AnySpec {
  const name = defaultName && spec.name === caller.name ? (oldName ?? spec.name) : spec.name;
  return { ...spec, name, timeouts: overlay(customTimeouts, spec.timeouts ?? undefined) };
}

/** The outputs of a resource that Pulumi skips resolve to nothing. */
const EMPTY_OUTPUT =
  ". Its output has no value. If that is of a resource which --target leaves out, run without --target.";

/** `previous` is absent for a create, and for the new half of a replacement. */
export async function check(
  call: ProviderCall,
  options: Checked,
  previous: { spec: AnySpec; caller: Caller } | undefined,
): Promise<dynamic.CheckResult> {
  const { backend, run, caller, urn } = call;
  run.noteProgram(options);
  approvalOf(run.session)?.assertIsOf(call.context.requester);
  const replacement = run.replacements.of(urn);
  const inputs = withDefaults(call, options, previous?.spec.name ?? replacement?.old.name);
  const keptName = inputs.name !== call.spec.name;
  const { spec, problems, warnings } = validate(backend, inputs);
  call.addInputs(spec, caller);
  const isEmptyOutput = ([key]: Problem["path"]): boolean =>
    !!options.fromOutputs?.some((each) => each === key && valueAt(inputs, [each]) == null);
  const worded = ({ path, message }: Problem): string =>
    `${showPath(path)} ${message}${isEmptyOutput(path) ? EMPTY_OUTPUT : ""}`;
  // With `property` set, the engine would print that whole input in clear.
  const failures = problems.map((problem) => ({ property: "", reason: call.safe(worded(problem)) }));
  if (failures.length > 0) return { inputs: {}, failures };
  call.spec = spec;
  // A replacement is checked twice.
  if (!replacement) for (const warning of warnings) await call.warn(worded(warning));
  if (previous) {
    const { hints, retainOnDelete } = previous.caller;
    for (const lowered of loweredSafeguards(hints, caller.hints, run.session.clock.now()))
      await call.warn(lowered, "safeguard");
    const gainsGate = caller.hints.wave?.gate && !hints.wave?.gate;
    run.expectDiff(urn, {
      ...options,
      keptName,
      gainsGate,
      wasRetained: retainOnDelete,
      laterPools: laterPools(hints, caller.hints),
    });
  } else {
    // A create that cannot be made must fail here: a replacement may delete the old object before it is tried.
    const changes = await planCreate(call, options.preview);
    refuseImpossible(changes.filter(({ effect }) => effect !== "replaces"));
    await announce(call, { changes, preview: options.preview });
    noteGrowth(call, growthOf(call, changes, { created: true }));
    run.slots.expect(urn, options);
  }
  return { inputs: copy({ ...spec, __pcdk: caller }) };
}
