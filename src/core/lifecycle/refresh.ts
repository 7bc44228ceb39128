import type { dynamic } from "@pulumi/pulumi";
import { lostOwnership } from "../owner";
import type { ProviderCall } from "./call";
import { readyTime } from "./fleet";
import { stillUnproved } from "./growth";
import { locate, MAY_HAVE_MOVED, otherOwner, whereSeen } from "./ownership";
import { refreshed } from "./refreshed";
import { stillThere } from "./replacement";
import { sealState, type StoredState } from "./state";

export async function read(
  call: ProviderCall,
  id: string,
  { outputs, ...state }: StoredState,
): Promise<dynamic.ReadResult> {
  const { backend, context } = call;
  const remote = await call.connect();
  const live = await locate(call, remote, id, state, "shared");
  if (!live) {
    const gone = `it is not at ${remote.place}, so it leaves the stack, and \`pulumi up\` would create a new one.`;
    if (remote.setOwner && call.noun === "cluster") await call.warn(`${gone} ${MAY_HAVE_MOVED}`);
    return { id: "", props: {} };
  }
  const other = otherOwner(call, remote, live, state.claim);
  if (other) await call.warn(lostOwnership(other).message);
  const { incomplete } = backend.identify(live, context);
  if (incomplete) {
    await call.warn(`not refreshed: ${incomplete}`);
    return { id, props: sealState(state, outputs) };
  }
  const seen = {
    ...state,
    ...(await whereSeen(call, remote, live, state)),
    // A failed operation has yet to ask for some of it.
    unproved: state.unfinished ? state.unproved : stillUnproved(call, state.unproved, live),
    replaced: await stillThere(call, state),
  };
  const readyAt = remote.now && readyTime(call, remote);
  return { id, ...(await refreshed(call, seen, live, { disowned: other !== undefined, readyAt })) };
}
