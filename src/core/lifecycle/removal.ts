import type { CommonSpec, Named } from "../common";
import { describeOwner, locate, lostOwnership, otherOwner } from "./ownership";
import type { State } from "./state";
import type { ProviderCall } from "./call";

/** Deletes only what is still ours, and what nothing else in this run may yet need. */
export async function remove<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  id: string,
  state: State<Spec>,
): Promise<void> {
  const { run, caller } = call;
  const remote = await call.connect();
  const live = await locate(call, remote, id, state, "fresh");
  if (!live) return;
  const other = otherOwner(call, remote, live, state.claim);
  if (other === "nobody") throw lostOwnership(other);
  if (other) return call.warn(`not deleted: it now belongs to ${describeOwner(other)}.`);
  if ((run.kept.get(state.uid) ?? state.claim) !== state.claim) {
    return call.warn("not deleted: another resource of this stack has taken it over.");
  }
  // `up --replace` skips the diff that would refuse this, and the create would then find nothing to adopt.
  if (run.deletesFirst.get(caller.urn) === state.uid) {
    throw new Error("not deleted: its replacement cannot have the uid in `adopt`. Remove `adopt`.");
  }
  const makingWay = (urn: string): boolean => urn === caller.urn && run.deletesFirst.has(urn);
  if ([...run.wanted].some(([urn, resourceKey]) => resourceKey === call.resourceKey && !makingWay(urn))) {
    throw new Error(
      "not deleted: this run failed to create another resource of the same name, which looks like a rename. " +
        "Give that resource `aliases` or `adopt`.",
    );
  }
  // With --continue-on-error the engine deletes a replaced resource although its replacement never came up.
  const failed = run.failed.get(call.kind);
  if (failed !== undefined && !makingWay(caller.urn)) {
    throw new Error(
      `not deleted: the ${call.backend.noun} "${failed}" failed in this run, and may be meant to take its place. ` +
        "The next `pulumi up` in which that one succeeds deletes it.",
    );
  }
  const owner = call.ownerWith(state.claim);
  await remote.remove(live, call.operation({ action: "delete", owner, resuming: false, onObserved: () => undefined }));
}
