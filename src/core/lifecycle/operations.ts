import { randomUUID } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import type { AnyLive, AnySpec, Operation, Owner, Remote } from "../backend";
import { Refusal } from "../errors";
import { hasStatus, isAmbiguous } from "../http/error";
import { isRequester } from "../owner";
import { type Change, refuseImpossible } from "../plan/change";
import { backoff } from "../time";
import type { Fields } from "../values";
import { addonsComeFirst, offerWorkers } from "./addons";
import { announce } from "./announce";
import type { ProviderCall } from "./call";
import { preflight } from "./consult";
import { adoption } from "./create-plan";
import { joinWave, readyTime } from "./fleet";
import { growthOf, noteGrowth, stillUnproved } from "./growth";
import { awaitTurnToCreate } from "./holds";
import { refuseMissingAdoptee, takeover, whereSeen } from "./ownership";
import { Permits } from "./permits";
import { replacedBy } from "./replacement";
import { type Growth, sealState, settingsOf, type State } from "./state";

const CREATE_ATTEMPTS = 5;

/** The object exists, so Pulumi must record it although the operation failed. */
export class Unfinished extends Error {
  constructor(
    message: string,
    readonly id: string,
    readonly outputs: Fields,
  ) {
    super(message);
  }
}

interface Work extends Pick<Operation, "action" | "owner" | "resuming"> {
  id: string;
  live: AnyLive;
  olds: AnySpec;
  /** What the new state has, whether or not the operation succeeds. Without `readyAt`, a soak starts at its end. */
  kept: Omit<State, "spec" | "claim" | "caller">;
  /** What was unproved before, or that the resource is new. */
  earlier: Partial<Growth> | undefined;
  /** Called inside the protected part: once the object is ours, no error may lose it. */
  plan(): { changes: Change[]; permits: Permits };
}

/** The stack or the resource may have been renamed, and an older release did not record the uid in the id. */
function renewOwner(
  call: ProviderCall,
  remote: Remote,
  live: AnyLive,
  { owner, kept: { uid } }: Pick<Work, "owner" | "kept">,
  growth: Growth | undefined,
): void {
  const { owner: recorded, firstUid = uid } = call.backend.identify(live, call.context);
  if (recorded?.claim !== owner.claim) return;
  const unproved = (growth && call.noun === "pool") || undefined;
  if (!recorded.pending && isRequester(recorded, owner) && firstUid === uid && recorded.unproved === unproved) return;
  // Pulumi is about to record the object either way. If this fails, the next update does it.
  call.run.slots.defer(() => remote.setOwner?.(live, { ...owner, uid, unproved }));
}

export async function reconcile(call: ProviderCall, remote: Remote, work: Work): Promise<{ id: string; outs: Fields }> {
  const { backend, spec, caller, context } = call;
  const { id, action, owner, resuming } = work;
  let { live } = work;
  const operation = call.operation({ action, owner, resuming, onObserved: (latest) => (live = latest) });
  let growth = growthOf(call, [], work.earlier);
  let failure: { cause: unknown } | undefined;
  let apiOnly = false;
  try {
    apiOnly = addonsComeFirst(call, live);
    const { changes, permits } = work.plan();
    growth = growthOf(call, changes, work.earlier);
    await remote.reconcile(live, changes, { ...operation, apiOnly, authorize: permits.authorize });
  } catch (cause) {
    failure = { cause };
  }
  const unproved = failure ? growth : stillUnproved(call, growth, live);
  renewOwner(call, remote, live, work, unproved);
  const { outputs } = backend.observe(live, spec);
  const common = { ...work.kept, claim: owner.claim, unproved };
  if (!failure) {
    const now = readyTime(call, remote);
    const readyAt = context.hints.wave && (common.readyAt ?? now);
    const state = {
      ...common,
      spec,
      caller,
      readyAt,
      revertsTo: undefined,
      gaveWayTo: undefined,
      leftUnreadyAt: apiOnly ? now : undefined,
    };
    joinWave(call, id, state, { changed: common.readyAt === undefined, preview: false });
    offerWorkers(call, id, state);
    noteGrowth(call, growth, { id, state, inThisRun: true });
    return { id, outs: sealState(state, outputs) };
  }
  const unfinished = {
    ...common,
    spec: { ...work.olds, ...settingsOf(spec) },
    caller: call.callerOf(work.olds),
    unfinished: true,
    attempted: spec,
  };
  throw new Unfinished(call.messageOf(failure.cause), id, sealState(unfinished, outputs));
}

/** If the cloud has no room, that may be because a killed run has created the object. Then it is returned. */
async function preflightCreate(call: ProviderCall, remote: Remote): Promise<AnyLive | undefined> {
  // A delete-first replacement was asked about before the delete. To stop now would leave nothing.
  if (call.run.replacements.wasPreflighted(call.urn)) return undefined;
  try {
    await preflight(call, remote, undefined, call.backend.creation(call.spec), { preview: false });
    return undefined;
  } catch (error) {
    const existing = error instanceof Refusal ? await remote.find(call.spec, "fresh") : undefined;
    if (!existing) throw error;
    return existing;
  }
}

/** In an `up`, `check` asks the server only if it must. So a create may be the first to see that its object exists. */
async function announceTakeover(call: ProviderCall, changes: Change[], live: AnyLive): Promise<void> {
  const said = call.run.announcements.get(call.urn)?.lines ?? [];
  const isSaid = said.some(({ action, unchecked }) => action === "adopt" && unchecked.length === 0);
  if (isSaid) new Permits(call, { changes, live }).forecast();
  else await announce(call, { changes, live, preview: false });
}

/** Creates the object, or returns the one that has its name: someone else's, or ours from a lost answer. */
async function createOrFind(
  call: ProviderCall,
  remote: Remote,
  owner: Owner,
): Promise<{ live: AnyLive; created: boolean }> {
  const { backend, spec, context } = call;
  const { clock, timing } = call.run.session;
  const said = call.run.announcements.get(call.urn)?.lines ?? [];
  const adopts = said.some(({ action }) => action === "adopt");
  const existing = spec.adopt || adopts || remote.acceptsDuplicateNames ? await remote.find(spec, "fresh") : undefined;
  if (existing) return { live: existing, created: false };
  refuseMissingAdoptee(spec);
  const leftOver = await preflightCreate(call, remote);
  if (leftOver) return { live: leftOver, created: false };
  if (adopts) await announce(call, { changes: backend.creation(spec), preview: false });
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
    `${call.messageOf(doubt)}\nThe ${backend.noun} may have been created. Run \`pulumi up\` again, which finds it if so.`,
  );
}

export async function create(call: ProviderCall): Promise<dynamic.CreateResult> {
  const { backend, spec, run, caller, context } = call;
  run.successors.start(call.urn);
  // With `deleteBeforeReplace`, `check` did this before anything was deleted.
  if (!caller.deleteBeforeReplace) await awaitTurnToCreate(call);
  const remote = await call.connect();
  const owner = call.ownerWith(randomUUID());
  const pending = { ...owner, pending: true };
  run.noteClaim(owner.claim);
  const { created, live: found } = await createOrFind(call, remote, pending);
  const terms = created ? undefined : await takeover(call, remote, found);
  if (terms) {
    await announceTakeover(call, [adoption(call, terms), ...terms.changes], terms.live);
    await preflight(call, remote, terms.live, terms.changes, { preview: false });
  }
  const { id, uid: liveUid, firstUid: uid = liveUid } = backend.identify(found, context);
  const taken = terms && (await remote.setOwner?.(terms.live, { ...pending, uid }, terms.adopting ? spec : undefined));
  const live = taken ?? terms?.live ?? found;
  // An API may need further calls for what its create does not take.
  const remaining = (): Change[] => {
    const olds = backend.observe(live, spec);
    return refuseImpossible(backend.plan(olds.spec, spec, { ...context, outputs: olds.outputs, live }));
  };
  const plan = (): ReturnType<Work["plan"]> => {
    const changes = terms?.changes ?? remaining();
    return { changes, permits: new Permits(call, { changes, live }) };
  };
  const kept = { uid, ...(await whereSeen(call, remote, live, { uid, liveUid })), replaced: replacedBy(call) };
  const earlier = { created: true };
  // Its pools follow a cluster that replaces another.
  if (run.replacements.of(call.urn)) run.waves.begun.add(id);
  return reconcile(call, remote, {
    action: "create",
    id,
    owner,
    resuming: !created,
    live,
    olds: spec,
    kept,
    earlier,
    plan,
  });
}
