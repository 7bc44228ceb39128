import { createHash } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import type { AnySpec, Remote } from "../backend";
import { passingBehind } from "../fleet/later";
import { isSameStack } from "../owner";
import { isOurDoing, refuseImpossible } from "../plan/change";
import { type Fields, same } from "../values";
import type { ProviderCall } from "./call";
import { preflight } from "./consult";
import { earlierGrowth } from "./growth";
import { heldChanges, passingPart, renewsSoak } from "./held-changes";
import { awaitTurn, begin, defer, defers, holdOn, type Turn } from "./holds";
import { reconcile, Unfinished } from "./operations";
import { locate, locateOurs, whereSeen } from "./ownership";
import { Permits } from "./permits";
import { type Plan, planFrom, prepared } from "./planning";
import { stillThere } from "./replacement";
import { type Caller, lastFinished, openState, sealState, type State, type StoredState } from "./state";

function earlierStacks({ caller }: { caller: Caller }, state: State): State["earlierStacks"] {
  const { organization, project, stack } = state.caller;
  const all = [...(state.earlierStacks ?? []), { organization, project, stack }].filter(
    (each) => !isSameStack(each, caller),
  );
  return all.length > 0 ? all : undefined;
}

const unchanged = ({ outputs, ...state }: StoredState): Fields => sealState(state, outputs);

/** The part keeps some old inputs, which stay secret if they were. */
export const aboutPart = (call: ProviderCall, part: AnySpec): ProviderCall => call.about(part, call.callerOf(part));

async function write(call: ProviderCall, remote: Remote, id: string, state: StoredState, plan: Plan): Promise<Fields> {
  const [{ olds, changes }, live] = [plan, plan.context.live!];
  const [owner, resuming] = [call.ownerWith(state.claim), state.unfinished === true];
  const permits = new Permits(call, { changes, state, live });
  permits.forecast();
  await permits.awaitSiblings(call.operation({ action: "update", owner, resuming, onObserved: () => undefined }), () =>
    locate(call, remote, id, state, "inspected"),
  );
  await preflight(call, remote, live, changes, { preview: false });
  const { outs } = await reconcile(call, remote, {
    action: "update",
    id,
    owner,
    resuming,
    live,
    olds,
    kept: {
      uid: state.uid,
      earlierStacks: earlierStacks(call, state),
      ...(await whereSeen(call, remote, live, state)),
      replaced: await stillThere(call, state),
      gaveWayTo: state.gaveWayTo,
      revertsTo: call.context.hints.wave && lastFinished(state),
      readyAt: renewsSoak(call, state, plan) ? undefined : call.context.hints.wave && (state.readyAt ?? 0),
    },
    earlier: earlierGrowth(call, state),
    plan: () => ({ changes, permits }),
  });
  return outs;
}

/** Makes the changes that pass the hold, then waits for it, and makes the others if it ends. */
async function updateInTwoParts(call: ProviderCall, turn: Turn, state: StoredState, part: AnySpec): Promise<Fields> {
  const { id } = turn;
  const first = same(part, state.spec) ? undefined : await updateInTurn(aboutPart(call, part), id, state);
  try {
    const hold = await awaitTurn(call, turn);
    if (!hold) {
      begin(call, turn);
      return await updateInTurn(call, id, first ? openState(first) : state);
    }
    await defer(call, id, hold, part);
    return first ?? unchanged(state);
  } catch (error) {
    throw first && !(error instanceof Unfinished) ? new Unfinished(call.messageOf(error), id, first) : error;
  }
}

/**
 * A rerun that has only to wait for stuck machines would fail, and keep another cluster's scale-up from starting. Returns a
 * digest of what it gives way to. It does so once, since that may be drift, which no run undoes.
 */
async function givesWayTo(
  call: ProviderCall,
  state: StoredState,
  { changes, context: { live } }: Plan,
): Promise<string | undefined> {
  const { backend, run, urn, context } = call;
  const { wave } = context.hints;
  if (!wave || !state.unfinished || changes.some(isOurDoing) || !backend.observe(live!, call.spec).notReady)
    return undefined;
  const behind = (await passingBehind(run, wave, urn)).map((each) => [
    each.declared.urn,
    each.changes.map(({ fields }) => fields),
  ]);
  const digest = createHash("sha256").update(JSON.stringify(behind)).digest("hex");
  return behind.length > 0 && digest !== state.gaveWayTo ? digest : undefined;
}

async function updateInTurn(call: ProviderCall, id: string, state: StoredState): Promise<Fields> {
  const remote = await call.connect();
  const live = await prepared(call, remote, state, await locateOurs(call, remote, id, state, "fresh"));
  const plan = planFrom(call, state, live);
  refuseImpossible(plan.changes);
  const gaveWayTo = await givesWayTo(call, state, plan);
  if (gaveWayTo) {
    const reason =
      "its last operation is unfinished, and a change of another cluster that passes every hold goes first";
    await defer(call, id, { reason, wait: Infinity }, call.spec);
    return unchanged({ ...state, gaveWayTo });
  }
  const turn = { id, remote, held: heldChanges(call, state, plan) };
  const hold = turn.held.length > 0 ? await holdOn(call, turn, { preview: false }) : undefined;
  if (!hold) {
    begin(call, turn);
    return write(call, remote, id, state, plan);
  }
  const deferred = await defers(call, hold, { preview: false });
  const part = passingPart(call, plan, { deferred });
  if (!deferred) return updateInTwoParts(call, turn, state, part);
  await defer(call, id, hold, part);
  return updateInTurn(aboutPart(call, part), id, state);
}

export async function update(call: ProviderCall, id: string, state: StoredState): Promise<dynamic.UpdateResult> {
  const { successors, waves } = call.run;
  successors.start(call.urn);
  const part = waves.deferrals.get(call.urn)?.part;
  return { outs: await updateInTurn(part ? aboutPart(call, part) : call, id, state) };
}
