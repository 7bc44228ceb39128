import type { Facts, Outputs } from "../backend";
import type { CommonSpec, Named } from "../common";
import type { Change } from "../change";
import { Refusal } from "../errors";
import { subjectOf } from "../plan-line";
import { overlay } from "../values";
import { settingsOf, type State } from "./state";
import type { Step } from "./step";

/** Everything that state says we may have written. */
export const everDeclared = <Spec extends Named<CommonSpec>>({ spec, attempted }: State<Spec>): Spec =>
  attempted ? { ...overlay(spec, attempted), ...settingsOf(spec) } : spec;

export interface Plan<Spec, Live> {
  seen: Spec;
  facts: Facts<Live>;
  changes: Change[];
}

/** The one plan behind the diff, the preview's lines and the update. */
export function planFrom<Spec extends Named<CommonSpec>, Live>(
  step: Step<Spec, Live>,
  state: State<Spec> & { outputs: Outputs },
  live?: Live,
): Plan<Spec, Live> {
  const observed = live && step.backend.observe(live, everDeclared(state), false, !!state.attempted);
  // After a failure only the server knows which writes arrived. Otherwise drift waits for a refresh.
  const seen = observed && state.attempted ? observed.spec : state.spec;
  const facts = { ...step.context, outputs: observed ? observed.outputs : state.outputs, live };
  return { seen, facts, changes: step.backend.plan(seen, step.spec, facts) };
}

export function refuse(changes: Change[]): void {
  if (changes.length > 0) throw new Refusal(changes.map(subjectOf).join("\n"));
}

/** For a plan that must run in place. */
export function refuseImpossible(changes: Change[]): Change[] {
  refuse(changes.filter(({ effect }) => effect === "refused"));
  refuse(
    changes
      .filter(({ effect, uncertain }) => effect === "replaces" && !uncertain)
      .map((change) => ({ ...change, what: `${change.what} cannot be changed in place.` })),
  );
  return changes;
}
