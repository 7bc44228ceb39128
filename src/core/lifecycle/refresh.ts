import type { dynamic } from "@pulumi/pulumi";
import type { CommonSpec, Named } from "../common";
import { lostOwnership } from "../owner";
import { exposesSecret } from "../secrets";
import { copy, same } from "../values";
import type { ProviderCall } from "./call";
import { locate, otherOwner } from "./ownership";
import { everDeclared } from "./planning";
import { sealState, type StoredState } from "./state";

export async function read<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  id: string,
  { outputs, attempted, ...state }: StoredState<Spec>,
): Promise<dynamic.ReadResult> {
  const { backend, context } = call;
  const remote = await call.connect();
  const live = await locate(call, remote, id, state, "shared");
  if (!live) return { id: "", props: {} };
  const other = otherOwner(call, remote, live, state.claim);
  if (other) await call.warn(lostOwnership(other).message);
  const { deleting, incomplete } = backend.identify(live, context);
  if (incomplete) {
    await call.warn(`not refreshed: ${incomplete}`);
    return { id, props: sealState({ ...state, attempted }, outputs) };
  }
  const observed = backend.observe(live, everDeclared({ ...state, attempted }), false, !!attempted, state.spec);
  for (const warning of observed.warnings ?? []) await call.warn(warning);
  const spec = other ? state.spec : observed.spec;
  const drifted = !same(spec, state.spec);
  // A killed update leaves no trace in state: all that shows is a new spec with machines still on their way.
  const underWay =
    !observed.settled &&
    drifted &&
    backend.plan(spec, state.spec, { ...context, outputs: observed.outputs }).length > 0;
  // A killed update never saved which new inputs were secret, so treat them all as secret.
  const unrecorded = other || attempted ? [] : (observed.unrecorded ?? []);
  const secrets = [...state.caller.secrets, ...unrecorded];
  const unfinished = state.unfinished || underWay || unrecorded.length > 0 || deleting || undefined;
  // The engine encrypts these inputs only where the old ones were secret, and a failed update kept the older ones.
  const risky =
    secrets.length > 0 && (state.unfinished || unrecorded.length > 0 || exposesSecret(spec, secrets, call.secrets));
  const caller = { ...state.caller, secrets };
  return {
    id,
    props: sealState({ ...state, spec, caller, place: remote.place, unfinished }, call.maskOutputs(observed.outputs)),
    // Without drift the engine keeps its inputs, whose hints may be newer than those in the outputs.
    ...((drifted || state.unfinished) && !risky && { inputs: copy({ ...spec, __pcdk: state.caller }) }),
  };
}
