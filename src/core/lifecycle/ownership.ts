import type { AnyLive, Freshness, Identity, Owner, Remote } from "../backend";
import type { CommonSpec } from "../common";
import { Refusal } from "../errors";
import { adoptionWarnings, againstAdoption, isRequester, lostOwnership } from "../owner";
import { type Change, isKnown, refuseImpossible } from "../plan/change";
import { hasUnknown } from "../values";
import type { ProviderCall } from "./call";
import type { State, Whereabouts } from "./state";

export const MAY_HAVE_MOVED =
  "It may have moved to another management cluster, as with `clusterctl move`: then point the settings there.";

/** A restore or a move keeps the claim and changes the uid. An adoption does the opposite. */
export const isSameObject = (
  { uid, firstUid, owner }: Identity,
  state: Pick<Whereabouts, "uid" | "liveUid" | "claim">,
): boolean => owner?.claim === state.claim || uid === (state.liveUid ?? state.uid) || firstUid === state.uid;

/** Throws unless this is the server that state recorded, since only that one can say that an object is gone. */
export function assertSameServer(
  { place, authority }: Pick<Remote<never, unknown>, "place" | "authority">,
  state: Pick<Whereabouts, "place" | "authority">,
): void {
  const advice = "It stays in the stack. Correct the connection settings, or if it is gone, run `pulumi state delete`.";
  if (place !== state.place) {
    throw new Refusal(
      `it was last seen at ${state.place}, but the settings now lead to ${place}, which does not have it. ${advice}`,
    );
  }
  if (state.authority !== undefined && authority !== state.authority) {
    throw new Refusal(
      `the server at ${place} does not have it, and has another CA than the one where it was last seen. ${advice}`,
    );
  }
}

/** The object that state speaks of, or `undefined` if it is surely gone. "inspected" reads by `Remote.inspect`. */
export async function locate(
  call: ProviderCall,
  remote: Remote,
  id: string,
  state: Whereabouts,
  freshness: Freshness | "inspected",
): Promise<AnyLive | undefined> {
  const live = await (freshness === "inspected"
    ? (remote.inspect?.(id) ?? remote.get(id, "fresh"))
    : remote.get(id, freshness));
  if (live && isSameObject(call.backend.identify(live, call.context), state)) return live;
  // A shared list may predate the object.
  if (live && (freshness === "shared" || freshness === "listed")) return locate(call, remote, id, state, "fresh");
  assertSameServer(remote, state);
  return undefined;
}

/** Where the object was just seen, for state. It says so if the object has been restored since state last saw it. */
export async function whereSeen(
  call: ProviderCall,
  { place, authority }: Remote,
  live: AnyLive,
  state: Pick<Whereabouts, "uid" | "liveUid">,
): Promise<Pick<Whereabouts, "liveUid" | "place" | "authority">> {
  const { uid } = call.backend.identify(live, call.context);
  if (uid !== (state.liveUid ?? state.uid)) {
    await call.warn(`it was restored or moved, and has a new uid. It is the same ${call.noun}, and keeps its id.`);
  }
  return { liveUid: uid === state.uid ? undefined : uid, place, authority };
}

/** Who owns the object instead of us: another resource, "nobody", or `undefined` while it is ours. */
export function otherOwner(
  call: ProviderCall,
  remote: Remote,
  live: AnyLive,
  claim: string,
): Owner | "nobody" | undefined {
  // Where a claim cannot be rewritten, the uid in state is all the proof there is.
  if (!remote.setOwner) return undefined;
  const { owner } = call.backend.identify(live, call.context);
  return owner?.claim === claim ? undefined : (owner ?? "nobody");
}

/** The live object, which must exist and be ours, for a change to it. */
export async function locateOurs(
  call: ProviderCall,
  remote: Remote,
  id: string,
  state: State,
  freshness: Freshness,
): Promise<AnyLive> {
  const live = await locate(call, remote, id, state, freshness);
  if (!live) {
    const advice = "Run `pulumi refresh`; the next `pulumi up` then creates it anew.";
    throw new Refusal(`it was deleted outside Pulumi. ${advice}${remote.setOwner ? ` ${MAY_HAVE_MOVED}` : ""}`);
  }
  const other = otherOwner(call, remote, live, state.claim);
  if (other) throw lostOwnership(other);
  const { incomplete, deleting } = call.backend.identify(live, call.context);
  if (deleting) {
    throw new Refusal(
      "it is being deleted, which cannot be undone. When it is gone, run `pulumi refresh`; " +
        "the next `pulumi up` then creates it anew.",
    );
  }
  if (incomplete) throw new Error(incomplete);
  return live;
}

export function refuseMissingAdoptee({ adopt }: CommonSpec): void {
  if (typeof adopt !== "string" || hasUnknown(adopt)) return;
  throw new Refusal(
    `there is none of this name to adopt. Check the name and the connection, or remove \`adopt\` to create it.`,
  );
}

/** A killed create is run again soon. What is older may well be in another state backend, under the same names. */
const RECOVERED_FOR = 24 * 3600 * 1000;

interface Terms {
  adopting: boolean;
  changes: Change[];
  warnings: string[];
}

function termsFor(call: ProviderCall, live: AnyLive): Terms {
  const { backend, spec, context } = call;
  const { uid, firstUid = uid, owner, deleting, createdAt, otherManagers = [] } = backend.identify(live, context);
  if (deleting) throw new Refusal("one of this name is still being deleted. Run `pulumi up` again when it is gone.");
  const unrecorded = owner?.pending || context.hints.deletedWithCluster;
  const abandoned = isRequester(owner, context.requester) && unrecorded && !call.run.hasClaim(owner.claim);
  const objection = againstAdoption(spec.adopt, { owner, uids: [uid, firstUid] }, context.requester);
  if (objection && abandoned && !spec.adopt && call.run.session.clock.now() - (createdAt ?? Infinity) > RECOVERED_FOR) {
    throw new Refusal(
      `one of this name ${objection} It is over a day old, so first make sure that no other state backend has that ` +
        "stack. --replace needs the option `deleteBeforeReplace`.",
    );
  }
  // Only its own create takes an abandoned object, so any `adopt` will do but one that names another.
  if (objection && (!abandoned || typeof spec.adopt === "string")) {
    // `up --replace` looks like a create.
    const forced = isRequester(owner, context.requester) && !call.caller.deleteBeforeReplace;
    throw new Refusal(
      `one of this name ${objection}${forced ? " --replace needs the option `deleteBeforeReplace`." : ""}`,
    );
  }
  const observed = backend.observe(live, spec, { adopting: !abandoned });
  const changes = backend.plan(observed.spec, spec, {
    ...context,
    outputs: observed.outputs,
    live,
    unfinished: !!abandoned,
  });
  if (abandoned) return { adopting: false, changes: refuseImpossible(changes), warnings: [] };
  // An input that is not known yet may turn out to match.
  const differing = changes
    .filter(({ fields, unchecked }) => (fields.length > 0 ? fields.some(isKnown) : !unchecked.includes("unknownInput")))
    .map((change) => ({ ...change, fields: change.fields.filter(isKnown) }));
  const warnings = [...adoptionWarnings("it", owner, context.requester), ...otherManagers];
  if (differing.length === 0) return { adopting: true, changes: [], warnings };
  throw new Refusal(
    "adopting changes nothing, but the program differs from what is there (live -> program):\n" +
      differing.map((change) => `  ${call.subjectOf(change)}\n`).join("") +
      "Make the program match, adopt, and change it afterwards.",
  );
}

/** A create has met an existing object. Says on what terms it may have it, or refuses. */
export async function takeover(call: ProviderCall, remote: Remote, found: AnyLive): Promise<Terms & { live: AnyLive }> {
  const live = (await remote.prepare?.(found, termsFor(call, found).changes)) ?? found;
  return { ...termsFor(call, live), live };
}
