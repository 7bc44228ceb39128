import { randomUUID } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import type { Operation, Outputs, Owner, Remote } from "../backend";
import type { CommonSpec, Named } from "../common";
import type { Change } from "../plan/change";
import { messageOf } from "../errors";
import { hasStatus, isAmbiguous } from "../http/error";
import { exposesSecret } from "../secrets";
import { backoff } from "../time";
import { copy, type Fields, same } from "../values";
import { locate, locateOurs, lostOwnership, refuseMissingAdoptee, takeover, otherOwner } from "./ownership";
import { everDeclared, planFrom, refuseImpossible } from "./planning";
import { sealState, settingsOf, type State } from "./state";
import type { ProviderCall } from "./call";

const CREATE_ATTEMPTS = 5;

/** The object exists, so Pulumi must record it although the operation failed. */
export class Unfinished extends Error {
  constructor(
    cause: unknown,
    readonly id: string,
    readonly outputs: Fields,
  ) {
    super(messageOf(cause));
  }
}

interface Work<Spec, Live> extends Pick<Operation<Spec, Live>, "action" | "owner" | "resuming"> {
  live: Live;
  olds: Spec;
  /** Called inside the protected part: once the object is ours, no error may lose it. */
  changes(): Change[];
}

async function reconcile<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
  work: Work<Spec, Live>,
): Promise<{ id: string; outs: Fields }> {
  const { backend, spec, caller, context } = call;
  const { action, owner, resuming } = work;
  let { live } = work;
  const { id, uid } = backend.identify(live, context);
  call.run.kept.set(uid, owner.claim);
  const operation = call.operation({ action, owner, resuming, onObserved: (latest) => (live = latest) });
  let failure: { cause: unknown } | undefined;
  try {
    await remote.reconcile(live, work.changes(), operation);
  } catch (cause) {
    failure = { cause };
  }
  const marked = backend.identify(live, context).owner;
  if (marked?.pending && marked.claim === owner.claim) {
    // Pulumi is about to record the object either way. If this fails, the next update does it.
    call.run.afterwards(() => remote.setOwner?.(live, owner));
  }
  const { outputs } = backend.observe(live, spec);
  const state = { spec, uid, claim: owner.claim, place: remote.place, caller };
  if (!failure) return { id, outs: sealState(state, outputs) };
  const unfinished = {
    ...state,
    spec: { ...work.olds, ...settingsOf(spec) },
    caller: { ...caller, secrets: call.secretPaths },
    unfinished: true,
    attempted: spec,
  };
  throw new Unfinished(failure.cause, id, sealState(unfinished, outputs));
}

/** Creates the object, or returns the one that has its name: someone else's, or ours from a lost answer. */
async function createOrFind<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
  owner: Owner,
): Promise<{ live: Live; created: boolean }> {
  const { backend, spec, context } = call;
  const { clock, timing } = call.run.session;
  const existing = spec.adopt || remote.acceptsDuplicateNames ? await remote.find(spec, "fresh") : undefined;
  if (existing) return { live: existing, created: false };
  refuseMissingAdoptee(spec);
  let doubt: unknown;
  for (let attempt = 0; attempt < CREATE_ATTEMPTS; attempt++) {
    let refusal: Error | undefined;
    try {
      if (!doubt || !remote.acceptsDuplicateNames) return { live: await remote.create(spec, owner), created: true };
    } catch (error) {
      if (isAmbiguous(error)) doubt = error;
      else refusal = error as Error;
    }
    if (!refusal) await clock.sleep(backoff(timing, attempt));
    const live = hasStatus(refusal, 401) ? undefined : await remote.find(spec, "fresh").catch(() => undefined);
    if (live) return { live, created: backend.identify(live, context).owner?.claim === owner.claim };
    if (refusal && !doubt) throw refusal;
  }
  throw new Error(
    `${messageOf(doubt)}\nThe ${backend.noun} may have been created. Run \`pulumi up\` again, which finds it if so.`,
  );
}

export async function create<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
): Promise<dynamic.CreateResult> {
  const { backend, spec, run, caller, context } = call;
  run.wanted.set(caller.urn, call.resourceKey);
  const remote = await call.connect();
  const owner = call.ownerWith(randomUUID());
  const pending = { ...owner, pending: true };
  run.claims.add(owner.claim);
  const { created, live: found } = await createOrFind(call, remote, pending);
  const terms = created ? undefined : takeover(call, found);
  const live = (terms && (await remote.setOwner?.(found, pending, terms.adopting ? spec : undefined))) ?? found;
  run.wanted.delete(caller.urn);
  // An API may need further calls for what its create does not take.
  const remaining = (): Change[] => {
    const olds = backend.observe(live, spec);
    return refuseImpossible(backend.plan(olds.spec, spec, { ...context, outputs: olds.outputs, live }));
  };
  const changes = (): Change[] => terms?.changes ?? remaining();
  return reconcile(call, remote, { action: "create", owner, resuming: !created, live, olds: spec, changes });
}

export async function update<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  id: string,
  state: State<Spec> & { outputs: Outputs },
): Promise<dynamic.UpdateResult> {
  const remote = await call.connect();
  const live = await locateOurs(call, remote, id, state, "fresh");
  const { olds, changes } = planFrom(call, state, live);
  refuseImpossible(changes);
  const [owner, resuming] = [call.ownerWith(state.claim), state.unfinished === true];
  const { outs } = await reconcile(call, remote, {
    action: "update",
    owner,
    resuming,
    live,
    olds,
    changes: () => changes,
  });
  return { outs };
}

export async function read<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  id: string,
  { outputs: _old, attempted, ...state }: State<Spec> & { outputs: Outputs },
): Promise<dynamic.ReadResult> {
  const remote = await call.connect();
  const live = await locate(call, remote, id, state, "shared");
  if (!live) return { id: "", props: {} };
  const other = otherOwner(call, remote, live, state.claim);
  if (other) await call.warn(lostOwnership(other).message);
  const observed = call.backend.observe(live, everDeclared({ ...state, attempted }), false, !!attempted);
  const spec = other ? state.spec : observed.spec;
  // A killed update leaves no mark in state: all that shows is a new spec with machines still on their way.
  const differs = (): boolean =>
    !same(spec, state.spec) &&
    call.backend.plan(spec, state.spec, { ...call.context, outputs: observed.outputs }).length > 0;
  const underWay = !observed.settled && differs();
  // It also took along the knowledge of which of its additions were secret, so all of them count as that.
  const unrecorded = other || attempted ? [] : (observed.unrecorded ?? []);
  const caller = { ...state.caller, secrets: [...state.caller.secrets, ...unrecorded] };
  const { deleting } = call.backend.identify(live, call.context);
  const unfinished = state.unfinished || underWay || unrecorded.length > 0 || deleting || undefined;
  // The engine encrypts these inputs only where the old ones were secret, and a failed update kept the older ones.
  const { secrets } = caller;
  const risky =
    secrets.length > 0 && (state.unfinished || unrecorded.length > 0 || exposesSecret(spec, secrets, call.secrets));
  return {
    id,
    props: sealState({ ...state, spec, caller, place: remote.place, unfinished }, observed.outputs),
    ...(!risky && { inputs: copy({ ...spec, __pcdk: state.caller }) }),
  };
}
