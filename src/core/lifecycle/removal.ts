import type { CommonSpec, Named } from "../common";
import { describeOwner, lostOwnership } from "../owner";
import { locate, otherOwner } from "./ownership";
import type { State } from "./state";
import type { ProviderCall } from "./call";

/** Deletes only what is still ours, and what nothing else in this run may yet need. */
export async function remove<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  id: string,
  state: State<Spec>,
): Promise<void> {
  const { guard } = call.run;
  const remote = await call.connect();
  const live = await locate(call, remote, id, state, "fresh");
  if (!live) return;
  const other = otherOwner(call, remote, live, state.claim);
  if (other === "nobody") throw lostOwnership(other);
  if (other) return call.warn(`not deleted: it now belongs to ${describeOwner(other)}.`);
  if (guard.isKeptByAnother(state.uid, state.claim)) {
    return call.warn("not deleted: another resource of this stack has taken it over.");
  }
  const refusal = guard.refusal(call, state.uid);
  if (refusal) throw new Error(`not deleted: ${refusal}`);
  const owner = call.ownerWith(state.claim);
  await remote.remove(live, call.operation({ action: "delete", owner, resuming: false, onObserved: () => undefined }));
}
