import type { PlanContext, Outputs } from "../backend";
import type { CommonSpec, Named } from "../common";
import { type Change, isUncertain, RefusedChanges } from "../plan/change";
import { overlay } from "../values";
import { settingsOf, type State } from "./state";
import type { ProviderCall } from "./call";

/** Everything that state says we may have written. */
export const everDeclared = <Spec extends Named<CommonSpec>>({ spec, attempted }: State<Spec>): Spec =>
  attempted ? { ...overlay(spec, attempted), ...settingsOf(spec) } : spec;

export interface Plan<Spec, Live> {
  olds: Spec;
  facts: PlanContext<Live>;
  changes: Change[];
}

/** The one plan behind the diff, the preview's lines and the update. */
export function planFrom<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  state: State<Spec> & { outputs: Outputs },
  live?: Live,
): Plan<Spec, Live> {
  const observed = live && call.backend.observe(live, everDeclared(state), false, !!state.attempted);
  // After a failure only the server knows which writes arrived. Otherwise drift waits for a refresh.
  const olds = observed && state.attempted ? observed.spec : state.spec;
  const facts = {
    ...call.context,
    outputs: observed ? observed.outputs : state.outputs,
    live,
    unfinished: state.unfinished,
  };
  return { olds, facts, changes: call.backend.plan(olds, call.spec, facts) };
}

export function refuse(changes: Change[]): void {
  if (changes.length > 0) throw new RefusedChanges(changes);
}

/** For a plan that must run in place. */
export function refuseImpossible(changes: Change[]): Change[] {
  refuse(changes.filter(({ effect }) => effect === "refused"));
  refuse(
    changes
      .filter((change) => change.effect === "replaces" && !isUncertain(change))
      .map((change) => ({ ...change, note: `${change.note ?? ""} cannot be changed in place.`.trim() })),
  );
  return changes;
}
