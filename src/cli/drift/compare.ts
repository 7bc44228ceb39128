import { loadKind } from "../../backends";
import type { Backend, Identity, Outputs, Remote } from "../../core/backend";
import { messageOf } from "../../core/errors";
import { ProviderCall } from "../../core/lifecycle/call";
import { assertSameServer, isSameObject } from "../../core/lifecycle/ownership";
import { observeOurs } from "../../core/lifecycle/planning";
import type { Run } from "../../core/lifecycle/run";
import { openInputs, openState, type State } from "../../core/lifecycle/state";
import { describeOwner, isRequester } from "../../core/owner";
import { type Fields, hasUnknown, isUnknown } from "../../core/values";
import { KINDS, type ManagedKind } from "../backends";
import { clusterInId, shown } from "../review/resources";
import { revealed, type StackResource } from "../stack";
import { inputsOf } from "../stack-secrets";
import { describeUnknownKind, kindOf, resourceName } from "../urn";
import { editsOfInputs } from "./deferred";
import { editsOf } from "./edits";
import { type Drift, type Finding, SHOW_SECRETS } from "./finding";
import { isIgnored } from "./ignored";

/** One resource of a stack, as far as its export shows it. */
interface Recorded {
  kind: ManagedKind;
  resource: StackResource;
  call: ProviderCall;
  outputs: Outputs;
  /** It is always secret, so an export without --show-secrets has only the inputs to go by. */
  state?: State;
}

function open(resource: StackResource, run: Run): Recorded {
  const kind = kindOf(resource.urn);
  if (!kind) throw new Error(describeUnknownKind(resource.urn));
  const { backend } = loadKind(kind) as { backend: Backend };
  const stored = revealed(resource.outputs) as Fields;
  const { outputs, ...opened } = openState(isUnknown(stored.__state) ? { ...stored, __state: {} } : stored);
  const state = isUnknown(stored.__state) ? undefined : opened;
  const inputs = openInputs(revealed(resource.inputs) as Fields);
  // A step without a change renews the inputs alone, so they may have newer hints and more secrets.
  const secrets = [...inputsOf(resource).paths.secrets, ...(state?.caller.secrets ?? [])];
  const caller = { ...(state?.caller ?? inputs.caller), hints: inputs.caller.hints, secrets };
  const call = new ProviderCall(
    kind,
    backend,
    run,
    caller,
    state?.spec ?? inputs.spec,
    state && { ...state, caller, outputs },
  );
  return { kind, resource, call, outputs, state };
}

/** Without the claim, which is secret, only the uids tell. */
function isRecorded({ state, outputs, resource }: Recorded, identity: Identity): boolean {
  if (state) return isSameObject(identity, state);
  return (
    identity.uid === (outputs.uid ?? identity.uid) ||
    (!!identity.firstUid && identity.firstUid === clusterInId(resource.id).uid)
  );
}

function absence({ call, state }: Recorded, remote: Remote, namesake: Identity | undefined): Finding {
  const { place } = remote;
  const gone = (text: string): Finding => ({ kind: "deleted", pool: call.pool, text });
  const subject = call.pool === undefined ? "the cluster " : "";
  // Only the place that state recorded can say that it is gone.
  if (!state) return gone(`${subject}is not at ${place}. ${SHOW_SECRETS} to check that it was there`);
  assertSameServer(remote, state);
  return gone(`${subject}is gone${namesake ? ", and another one has its name" : ""}`);
}

function ownership({ call, state }: Recorded, { owner }: Identity): string | undefined {
  if (!owner) return "has lost its owner annotation";
  if (state) return owner.claim === state.claim ? undefined : `belongs to ${describeOwner(owner)}`;
  if (isRequester(owner, call.context.requester)) return undefined;
  return `is recorded as owned by ${describeOwner(owner)}. ${SHOW_SECRETS} to tell a takeover from a rename`;
}

async function findingsOf(recorded: Recorded): Promise<Finding[]> {
  const { resource, call, outputs, state } = recorded;
  const { backend, context, pool, spec } = call;
  const about = (kind: Finding["kind"], text: string): Finding => ({
    kind,
    pool,
    text: pool === undefined ? `the cluster ${text}` : text,
  });
  if (resource.delete) return [about("unfinished", "was replaced, and Pulumi still owes the old one's deletion")];
  if (resource.pendingReplacement) return [about("unfinished", "was deleted for a replacement that was not created")];
  if (hasUnknown([spec.connection, backend.address(spec)])) throw new Error(`its address is secret. ${SHOW_SECRETS}`);

  const remote = await call.connect();
  const live = await remote.get(resource.id, "shared");
  const identity = live && backend.identify(live, context);
  if (!live || !identity || !isRecorded(recorded, identity)) return [absence(recorded, remote, identity)];
  if (identity.deleting) return [about("deleted", "is being deleted")];
  // Where a claim cannot be rewritten, the uid is all the proof there is.
  const lost = remote.setOwner && ownership(recorded, identity);
  if (lost) return [about("disowned", lost)];
  if (identity.incomplete) throw new Error(identity.incomplete);

  const attempted = state?.attempted;
  const observed = observeOurs(call, live, state ?? { spec });
  call.run.session.secrets.addPlain(observed.outputs);

  const inspector = await KINDS[recorded.kind].drift();
  const [before, after] = [outputs.liveVersion, observed.outputs.liveVersion].map(shown);
  const declared = [spec, attempted].map((inputs) => inputs && inspector.version?.(inputs as never));
  const upgraded = before && after && before !== after && !declared.includes(after);
  const edits = state
    ? editsOf(call, observed.spec, attempted ? [spec, attempted] : [spec], observed.outputs)
    : editsOfInputs(call, observed, outputs);
  const unfinished = state ? state.unfinished : resource.initErrors.length > 0;
  return [
    ...(unfinished ? [about("unfinished", "has an operation that did not finish. The next `up` resumes it")] : []),
    ...(upgraded ? [{ kind: "upgraded" as const, pool, text: `version ${before} -> ${after}`, before, after }] : []),
    ...edits.filter((edit) => !upgraded || edit.after !== after),
    ...(await inspector.inspect(live as never, observed.spec as never, call.run.session)),
    ...(observed.warnings ?? []).map((text): Finding => ({ kind: "unchecked", pool, text })),
  ];
}

/** The name of the cluster that a resource is, or is a pool of. */
export function clusterNameInState({ urn, inputs, outputs }: StackResource): string {
  const ofPool = shown(outputs.clusterName) ?? shown(inputs.cluster);
  return (ofPool && (clusterInId(ofPool).name ?? ofPool)) ?? shown(outputs.name) ?? resourceName(urn);
}

/** What happened to one resource. It never rejects, so that its trouble hides no other's. */
export async function compare(resource: StackResource, run: Run): Promise<Drift["findings"]> {
  const located = { cluster: clusterNameInState(resource), urn: resource.urn };
  let recorded: Recorded;
  try {
    recorded = open(resource, run);
  } catch (error) {
    return [{ ...located, kind: "unchecked", text: messageOf(error) }];
  }
  const { call } = recorded;
  const findings = await findingsOf(recorded).catch((error: unknown): Finding[] => [
    { kind: "unchecked", pool: call.pool, text: messageOf(error) },
  ]);
  const reported = findings.filter((finding) => !isIgnored(finding, resource.ignoreChanges));
  return reported.map(({ pool, text, ...finding }) => ({
    ...located,
    ...finding,
    pool: pool && call.safe(pool),
    text: call.safe(text),
  }));
}
