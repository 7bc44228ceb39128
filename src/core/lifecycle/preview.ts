import type { dynamic } from "@pulumi/pulumi";
import type { Outputs, Remote } from "../backend";
import type { CommonSpec, Named } from "../common";
import { change, type Change, fieldChanges, isUncertain } from "../plan/change";
import { messageOf, Refusal } from "../errors";
import { hasStatus } from "../http/error";
import { parseInputs, showPath } from "../inputs";
import { describe, subjectOf } from "../plan/render";
import { secretValues } from "../secrets";
import { copy, hasUnknown } from "../values";
import { isRequester, locate, locateOurs, refuseMissingAdoptee, takeover } from "./ownership";
import { planFrom, refuseImpossible } from "./planning";
import { type RunOptions, settingsOf, type State } from "./state";
import type { ProviderCall } from "./call";

const NOT_CHECKED = "not checked against the server";

/** Asks the server what it can. Only a refusal stops a preview; without an answer it shows the plan from state. */
async function consult<Spec extends Named<CommonSpec>, Live, T>(
  call: ProviderCall<Spec, Live>,
  ask: (remote: Remote<Spec, Live>) => Promise<T>,
): Promise<T | undefined> {
  if (hasUnknown([call.spec.connection, ...call.backend.address(call.spec)])) return undefined;
  try {
    return await ask(await call.connect());
  } catch (error) {
    if (error instanceof Refusal) throw error;
    await call.warn(`${NOT_CHECKED}: ${messageOf(error)}`);
    return undefined;
  }
}

async function dryRun<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
  live: Live | undefined,
  changes: Change[],
  claim: string,
): Promise<void> {
  if (!remote.dryRun) return;
  if (hasUnknown(call.spec)) return call.warn(`${NOT_CHECKED}: some inputs are not known yet`);
  for (const warning of await remote.dryRun(live, changes, call.spec, call.ownerWith(claim))) await call.warn(warning);
}

async function previewCreate<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
): Promise<Change[]> {
  const { backend, spec, caller, context } = call;
  let live = await remote.find(spec, spec.adopt ? "shared" : "listed");
  if (!live) {
    refuseMissingAdoptee(spec);
    await dryRun(call, remote, undefined, [], "preview").catch(async (error: unknown) => {
      live = hasStatus(error, 409) ? await remote.find(spec, "fresh") : undefined;
      if (!live) throw error;
    });
    if (!live) return backend.creation(spec);
  }
  // The old one may go first, so a create that must fail has to show now, where its name is no obstacle to asking.
  if (caller.deleteBeforeReplace && remote.acceptsDuplicateNames && !spec.adopt) {
    await dryRun(call, remote, undefined, [], "preview");
  }
  if (caller.deleteBeforeReplace && call.run.replacing.has(caller.urn)) return backend.creation(spec);
  const { owner } = backend.identify(live, context);
  const pool = backend.noun === "pool" ? spec.name : undefined;
  // `up --replace` skips diff, so it shows only in the object being ours already. Only `mark` can clear `pending`.
  const ours = isRequester(owner, context.requester) && !(owner.pending && remote.setOwner);
  const forced: Change[] =
    ours && caller.deleteBeforeReplace
      ? [change({ effect: "replaces", pool, note: "is ours already, as under --replace", unchecked: ["unpublished"] })]
      : [];
  if (forced.length > 0 && !spec.adopt) return [...forced, ...backend.creation(spec)];
  const { adopting, changes } = takeover(call, live);
  const note = adopting ? "adopted" : "exists already, and is taken up";
  return [...forced, change({ effect: "in place", pool, note }), ...changes];
}

export async function check<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  occasion: RunOptions,
  creating: boolean,
): Promise<dynamic.CheckResult> {
  const { backend, run, caller } = call;
  const { spec, problems } = parseInputs<Spec>(backend.schema, call.spec);
  call.secrets.push(...secretValues(spec, caller.secrets));
  problems.push(...backend.rules(spec));
  // With `property` set, the engine would print that whole input in clear.
  const failures = problems.map(({ path, message }) => ({
    property: "",
    reason: call.safe(`${showPath(path)} ${message}`),
  }));
  if (failures.length > 0) return { inputs: {}, failures };
  call.spec = spec;
  if (!creating) run.checked.set(caller.urn, occasion);
  else {
    // With --continue-on-error this create may never start, and the old entry of a rename would still be deleted.
    if (!run.replacing.has(caller.urn)) run.wanted.set(caller.urn, call.resourceKey);
    if (caller.deleteBeforeReplace) run.deletesFirst.set(caller.urn, spec.adopt);
    run.expectOperation(caller.urn, occasion);
    const consulted = occasion.preview ? await consult(call, (remote) => previewCreate(call, remote)) : undefined;
    const adoption = change({ action: "adopt", effect: "in place", unchecked: ["offline"] });
    // A create that cannot be made must fail here: a replacement may delete the old one before it is tried.
    await call.announce(refuseImpossible(consulted ?? (spec.adopt ? [adoption] : backend.creation(spec))));
  }
  return { inputs: copy({ ...spec, __pcdk: caller }) };
}

function allowReplacement<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  causes: Change[],
): void {
  const named = causes.map(subjectOf).join(", ");
  if (!causes.some(({ alongside }) => alongside) && !call.caller.deleteBeforeReplace) {
    throw new Refusal(
      `${named} cannot be changed in place. Give it a new name, which creates the new one first, or set the option ` +
        `\`deleteBeforeReplace: true\`. Either way the ${call.backend.noun}'s workloads go with it.`,
    );
  }
  if (typeof call.spec.adopt === "string") {
    throw new Refusal(
      `${named} needs a new ${call.backend.noun}, which cannot have the uid in \`adopt\`. Remove \`adopt\`, ` +
        "or make it `true` to take over one that exists.",
    );
  }
}

export async function diff<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  id: string,
  state: State<Spec> & { outputs: Outputs },
): Promise<dynamic.DiffResult> {
  const { backend, run, caller, spec } = call;
  const occasion = run.checked.get(caller.urn);
  run.checked.delete(caller.urn);
  let plan = planFrom(call, state);
  // `delete` sees only old outputs, so a new setting must count as a change to get there.
  const settings = fieldChanges(settingsOf(state.spec), settingsOf(spec), []);
  const changed = plan.changes.length > 0 || settings.length > 0 || state.unfinished === true;
  // A refresh, or the engine asking whether a replacement upstream takes us along: say nothing, replace nothing.
  if (!occasion) return { changes: changed };

  const replacements = (): Change[] =>
    plan.changes.filter((change) => change.effect === "replaces" && !isUncertain(change));
  // What is being replaced is where state left it, which need not be where the new inputs lead, and may be gone.
  const [there, find] = replacements().length > 0 ? [call.about(state.spec), locate] : [call, locateOurs];
  const live = changed ? await consult(there, (remote) => find(there, remote, id, state, "shared")) : undefined;
  if (live) plan = planFrom(call, state, live);

  const causes = replacements();
  if (causes.length > 0) {
    allowReplacement(call, causes);
    run.replacing.add(caller.urn);
    await call.announce([{ ...causes[0]!, fields: [], note: causes.map(describe).join(", ") }]);
    return { changes: true, replaces: causes.map(({ fields }) => String(fields[0]?.path[0] ?? "name")) };
  }
  run.kept.set(state.uid, state.claim);
  const changes = refuseImpossible(plan.changes);
  for (const warning of backend.warnings?.(spec, plan.facts) ?? []) await call.warn(warning);
  if (!changed) return { changes: false };

  const lines = [
    ...changes,
    ...(settings.length > 0 ? [change({ effect: "in place", fields: settings })] : []),
    ...(state.unfinished && changes.length === 0 ? [change({ action: "resume", effect: "in place" })] : []),
  ];
  await call.announce(lines.length > 0 ? lines : [change({ effect: "in place", note: "already as declared" })]);
  if (occasion.preview && live && changes.length > 0) {
    await consult(call, (remote) => dryRun(call, remote, live, changes, state.claim));
  }
  run.expectOperation(caller.urn, occasion);
  return { changes: true };
}
