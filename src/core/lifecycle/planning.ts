import type { AnyLive, AnySpec, Observation, PlanContext, Remote } from "../backend";
import { type Change, isReplacement, movesMachines } from "../plan/change";
import { overlay } from "../values";
import type { ProviderCall } from "./call";
import { settingsOf, type State, type StoredState } from "./state";

/** Everything that state says we may have written. */
export const everDeclared = ({ spec, attempted }: Pick<State, "spec" | "attempted">): AnySpec =>
  attempted ? { ...overlay(spec, attempted), ...settingsOf(spec) } : spec;

/** The live value of all that. */
export const observeOurs = (
  { backend }: ProviderCall,
  live: AnyLive,
  state: Pick<State, "spec" | "attempted">,
): Observation => backend.observe(live, everDeclared(state), { beforeFailure: state.attempted && state.spec });

export interface Plan {
  olds: AnySpec;
  context: PlanContext;
  changes: Change[];
}

/** The one plan behind the diff, the preview's lines and the update. */
export function planFrom(call: ProviderCall, state: StoredState, live?: AnyLive, clusterChanges?: Change[]): Plan {
  const observed = live && observeOurs(call, live, state);
  // After a failure only the server knows which writes arrived. Otherwise drift waits for a refresh.
  const olds = observed && state.attempted ? observed.spec : state.spec;
  const context = {
    ...call.context,
    outputs: observed ? observed.outputs : state.outputs,
    live,
    unfinished: state.unfinished,
    clusterChanges,
  };
  return { olds, context, changes: call.backend.plan(olds, call.spec, context) };
}

/** `live`, with all that the plan needs from the server. */
export const prepared = async (
  call: ProviderCall,
  remote: Remote,
  state: StoredState,
  live: AnyLive,
): Promise<AnyLive> => (await remote.prepare?.(live, planFrom(call, state, live).changes)) ?? live;

/** State may be out of date, so what a change does to machines is not certain without the server. */
export function offline(change: Change): Change {
  if (!movesMachines(change)) return change;
  const machines = isReplacement(change) ? { ...change.machines, atLeast: true } : change.machines;
  return { ...change, machines, unchecked: [...change.unchecked, "offline"] };
}

/** What `plan` may come to without the server. The writes of a failed operation may have arrived, or not. */
export function offlineChanges(call: ProviderCall, { attempted }: State, { changes, context }: Plan): Change[] {
  const keyOf = ({ pool, effect }: Change): string => `${effect} ${pool}`;
  const planned = new Map(changes.map((change) => [keyOf(change), change.machines?.count ?? 0]));
  const undoing = (attempted ? call.backend.plan(attempted, call.spec, context) : []).filter(
    (change) =>
      !["refused", "replaces"].includes(change.effect) &&
      (planned.get(keyOf(change)) ?? -1) < (change.machines?.count ?? 0),
  );
  const superseded = new Set(undoing.map(keyOf));
  return [
    ...changes.filter((change) => !superseded.has(keyOf(change))).map(offline),
    ...undoing.map((change): Change => ({ ...change, unchecked: [...change.unchecked, "offline"] })),
  ];
}
