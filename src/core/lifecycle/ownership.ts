import type { Freshness, Owner, Remote } from "../backend";
import type { CommonSpec, Named } from "../common";
import { Refusal } from "../errors";
import { describeOwner, isRequester, lostOwnership } from "../owner";
import { type Change, isKnown, refuseImpossible } from "../plan/change";
import { hasUnknown } from "../values";
import type { ProviderCall } from "./call";
import type { State } from "./state";

export { describeOwner, isRequester, lostOwnership };

/** The object that state speaks of, or `undefined` if it is surely gone. */
export async function locate<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
  id: string,
  state: State<Spec>,
  freshness: Freshness,
): Promise<Live | undefined> {
  const live = await remote.get(id, freshness);
  if (live && call.backend.identify(live, call.context).uid === state.uid) return live;
  // A shared list may predate the object.
  if (live && freshness !== "fresh") return locate(call, remote, id, state, "fresh");
  if (remote.place === state.place) return undefined;
  throw new Refusal(
    `it was last seen at ${state.place}, but the settings now lead to ${remote.place}, which does not have it. ` +
      "It stays in the stack. Correct the connection settings.",
  );
}

/** Who owns the object instead of us: another resource, "nobody", or `undefined` while it is ours. */
export function otherOwner<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
  live: Live,
  claim: string,
): Owner | "nobody" | undefined {
  // Where a claim cannot be rewritten, the uid in state is all the proof there is.
  if (!remote.setOwner) return undefined;
  const { owner } = call.backend.identify(live, call.context);
  return owner?.claim === claim ? undefined : (owner ?? "nobody");
}

/** The live object, which must exist and be ours, for a change to it. */
export async function locateOurs<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
  id: string,
  state: State<Spec>,
  freshness: Freshness,
): Promise<Live> {
  const live = await locate(call, remote, id, state, freshness);
  if (!live) {
    throw new Refusal(
      "it was deleted outside Pulumi. Run `pulumi refresh`; the next `pulumi up` then creates it anew.",
    );
  }
  const other = otherOwner(call, remote, live, state.claim);
  if (other) throw lostOwnership(other);
  const { incomplete } = call.backend.identify(live, call.context);
  if (incomplete) throw new Error(incomplete);
  return live;
}

export function refuseMissingAdoptee({ adopt }: CommonSpec): void {
  if (typeof adopt !== "string" || hasUnknown(adopt)) return;
  throw new Refusal(
    `there is none of this name to adopt. Check the name and the connection, or remove \`adopt\` to create it.`,
  );
}

/** A create has met an existing object. Says on what terms it may have it, or refuses. */
export function takeover<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  live: Live,
): { adopting: boolean; changes: Change[] } {
  const { backend, spec, context } = call;
  const { uid, owner, deleting } = backend.identify(live, context);
  if (deleting) throw new Refusal("one of this name is still being deleted. Run `pulumi up` again when it is gone.");
  const abandoned = isRequester(owner, context.requester) && owner.pending && !call.run.hasClaim(owner.claim);
  if (!abandoned && !spec.adopt) {
    throw new Refusal(
      `one of this name exists already, owned by ${describeOwner(owner)}. ` +
        `Choose another name, or take it over with \`adopt: ${backend.noun === "cluster" ? `"${uid}"` : "true"}\`.`,
    );
  }
  if (typeof spec.adopt === "string" && !hasUnknown(spec.adopt) && spec.adopt !== uid) {
    throw new Refusal(`\`adopt\` names the uid ${spec.adopt}, but the one of this name has the uid ${uid}.`);
  }
  const observed = backend.observe(live, spec, !abandoned);
  const changes = backend.plan(observed.spec, spec, { ...context, outputs: observed.outputs, live });
  if (abandoned) return { adopting: false, changes: refuseImpossible(changes) };
  // An input that is not known yet may turn out to match.
  const differing = changes
    .filter(({ fields, unchecked }) => (fields.length > 0 ? fields.some(isKnown) : !unchecked.includes("unknownInput")))
    .map((change) => ({ ...change, fields: change.fields.filter(isKnown) }));
  if (differing.length === 0) return { adopting: true, changes: [] };
  throw new Refusal(
    "adopting changes nothing, but the program differs from what is there (live -> program):\n" +
      differing.map((change) => `  ${call.subjectOf(change)}\n`).join("") +
      "Make the program match, adopt, and change it afterwards.",
  );
}
