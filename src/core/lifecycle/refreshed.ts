import type { dynamic } from "@pulumi/pulumi";
import type { AnyLive } from "../backend";
import { touchesMachines } from "../plan/change";
import { withSecrets } from "../secret-signature";
import { copy, type Fields, same } from "../values";
import type { ProviderCall } from "./call";
import { observeOurs } from "./planning";
import { lastFinished, sealState, type State } from "./state";

/** The outputs and inputs that a refresh saves. With `disowned`, the object is another owner's and brings no drift. */
export async function refreshed(
  call: ProviderCall,
  { attempted, ...state }: State,
  live: AnyLive,
  { disowned, readyAt: now }: { disowned: boolean; readyAt?: number },
): Promise<Omit<dynamic.ReadResult, "id">> {
  const { backend, context } = call;
  const { deleting } = backend.identify(live, context);
  const observed = observeOurs(call, live, { ...state, attempted });
  for (const warning of observed.warnings ?? []) await call.warn(warning);
  const spec = disowned ? state.spec : observed.spec;
  const drifted = !same(spec, state.spec);
  // A killed update leaves no trace in state: all that shows is a new spec with machines still on their way.
  const planContext = { ...context, outputs: observed.outputs };
  const underWay = !observed.settled && drifted && backend.plan(spec, state.spec, planContext).length > 0;
  const unrecorded = !disowned && !attempted && (observed.unrecorded ?? []).length > 0;
  const unfinished = state.unfinished || underWay || unrecorded || deleting || undefined;
  // Nothing says when such a change was complete, so its soak counts from now.
  const isNew = now !== undefined && drifted && backend.plan(state.spec, spec, planContext).some(touchesMachines);
  const readyAt = isNew ? (unfinished ? undefined : now) : state.readyAt;
  const revertsTo = unfinished && context.hints.wave && lastFinished(state);
  call.run.session.secrets.addPlain(observed.outputs);
  const caller = call.callerOf(spec);
  // The engine encrypts these inputs by itself only where the old ones were secret.
  const inputs = withSecrets(spec, [...caller.secrets, ...(caller.observed ?? [])]) as Fields;
  return {
    props: sealState({ ...state, spec, caller, unfinished, readyAt, revertsTo }, observed.outputs),
    // Without drift the engine keeps its inputs, whose hints may be newer than those in the outputs.
    ...((drifted || state.unfinished) && { inputs: copy({ ...inputs, __pcdk: caller }) }),
  };
}
