import type { CommonSpec, Named } from "../common";
import { describeOwner, locate, lostOwnership, usurper } from "./ownership";
import type { State } from "./state";
import type { Step } from "./step";

/** Deletes only what is still ours, and what nothing else in this run may yet need. */
export async function remove<Spec extends Named<CommonSpec>, Live>(
  step: Step<Spec, Live>,
  id: string,
  state: State<Spec>,
): Promise<void> {
  const { run, caller } = step;
  const remote = await step.connect();
  const live = await locate(step, remote, id, state, "fresh");
  if (!live) return;
  const other = usurper(step, remote, live, state.claim);
  if (other === "nobody") throw lostOwnership(other);
  if (other) return step.warn(`not deleted: it now belongs to ${describeOwner(other)}.`);
  if ((run.kept.get(state.uid) ?? state.claim) !== state.claim) {
    return step.warn("not deleted: another resource of this stack has taken it over.");
  }
  // `up --replace` skips the diff that would refuse this, and the create would then find nothing to adopt.
  if (run.deletesFirst.get(caller.urn) === state.uid) {
    throw new Error("not deleted: its replacement cannot have the uid in `adopt`. Remove `adopt`.");
  }
  const makingWay = (urn: string): boolean => urn === caller.urn && run.deletesFirst.has(urn);
  if ([...run.wanted].some(([urn, wish]) => wish === step.wish && !makingWay(urn))) {
    throw new Error(
      "not deleted: this run failed to create another resource of the same name, which looks like a rename. " +
        "Give that resource `aliases` or `adopt`.",
    );
  }
  // With --continue-on-error the engine deletes a replaced resource although its replacement never came up.
  const failed = run.failed.get(step.kind);
  if (failed !== undefined && !makingWay(caller.urn)) {
    throw new Error(
      `not deleted: the ${step.backend.noun} "${failed}" failed in this run, and may be meant to take its place. ` +
        "The next `pulumi up` in which that one succeeds deletes it.",
    );
  }
  const owner = step.ownerWith(state.claim);
  await remote.remove(live, step.operation({ action: "delete", owner, resuming: false, saw: () => undefined }));
}
