import type { dynamic } from "@pulumi/pulumi";
import type { AnyLive, AnySpec, Remote } from "../backend";
import { Refusal } from "../errors";
import { change, type Change, type FieldChange, fieldChanges, isReplacement, refuseImpossible } from "../plan/change";
import { offerWorkers } from "./addons";
import { announce } from "./announce";
import type { ProviderCall } from "./call";
import { consult, dryRun, preflight } from "./consult";
import { joinWave } from "./fleet";
import { earlierGrowth, growthOf, noteGrowth } from "./growth";
import { heldChanges, inTwoRuns, passingPart, renewsSoak } from "./held-changes";
import { announceHold, awaitTurn, begin, defer, defers, holdOn, scheduleOf, warnOfSkippedWaves } from "./holds";
import { locate, locateOurs } from "./ownership";
import { offline, offlineChanges, type Plan, planFrom, prepared } from "./planning";
import { clusterKey, poolsOf } from "./pools";
import { recordPoolSizes, recordResource } from "./records";
import { forecastDelete } from "./removal";
import { assertReplaceable, merged, owedDeletes, passOnForce, termsOf } from "./replacement";
import type { Checked } from "./run";
import { settingsOf, type StoredState } from "./state";
import { aboutPart } from "./update";
import { checkWorkloads, notePoolPlan } from "./workloads";

/** Advice to change an input is no help while `ignoreChanges` undoes the change. */
function refuseNamingIgnored(call: ProviderCall, changes: Change[], ignored: string[]): void {
  try {
    refuseImpossible(changes);
  } catch (error) {
    if (ignored.length === 0) throw error;
    throw new Refusal(
      `${call.messageOf(error)}\nThe program's new value of ${ignored.join(", ")} does not count while the ` +
        "resource option `ignoreChanges` names it. Take it out of that option.",
    );
  }
}

/** `delete` sees only old outputs, so a new setting must count as a change to get there. */
function settingChanges({ spec, caller }: ProviderCall, state: StoredState): FieldChange[] {
  const olds = { ...settingsOf(state.spec), ...scheduleOf(state.caller.hints) };
  return fieldChanges(olds, { ...settingsOf(spec), ...scheduleOf(caller.hints) }, []);
}

const hasChanged = (call: ProviderCall, state: StoredState, { changes }: Plan): boolean =>
  changes.length > 0 || settingChanges(call, state).length > 0 || state.unfinished === true;

/** A resource of the stack, and its plan. Without `remote` the server was not asked, or did not answer. */
interface Planned {
  id: string;
  state: StoredState;
  checked: Checked;
  /** By the inputs alone. The server may have them already, and then only state changes. */
  changed: boolean;
  plan: Plan;
  remote?: Remote;
}

async function diffReplacement(
  call: ProviderCall,
  { id, state, checked, plan, remote }: Planned,
): Promise<dynamic.DiffResult> {
  const { backend, run, urn } = call;
  const [there, causes, { live }] = [call.about(state.spec), plan.changes.filter(isReplacement), plan.context];
  const line = remote ? merged(causes) : offline(merged(causes));
  const retained = checked.wasRetained || call.caller.retainOnDelete;
  const old = { id, uid: state.uid, name: state.spec.name, live, state, retained };
  const deletesFirst = call.caller.deleteBeforeReplace === true;
  run.replacements.note({ urn, noun: backend.noun, cluster: clusterKey(there), deletesFirst, old, line });
  passOnForce(call, id);
  const changes = [line, ...termsOf(call, causes, settingChanges(call, state))];
  await announce(call, { changes, state, preview: checked.preview });
  // Without a list of its pools, the delete itself asks again.
  const goes = !live || !poolsOf(there, live) || forecastDelete({ call: there, remote: remote!, id, state, live });
  // A pool that follows its cluster is in that one's count.
  const follows = causes.some(({ fields }) => fields[0]?.path[0] === "cluster");
  if (checked.preview && live && goes && !retained && !follows)
    await checkWorkloads(there, remote!, live, "removal", {
      preview: true,
      successor: call.pool ? backend.creation(call.spec) : [],
    });
  return { changes: true, replaces: causes.map(({ fields }) => String(fields[0]?.path[0] ?? "name")) };
}

/** `part` are the inputs that are applied in an earlier run than the others. */
async function diffInPlace(
  call: ProviderCall,
  { id, state, checked, changed, plan }: Planned,
  part?: AnySpec,
): Promise<dynamic.DiffResult> {
  const { backend, run, urn, spec, pool } = call;
  const [{ changes }, { live }, { preview, laterPools }] = [plan, plan.context, checked];
  for (const warning of backend.warnings?.(spec, plan.context) ?? []) await call.warn(warning);
  noteGrowth(
    call,
    growthOf(call, changes, changed ? earlierGrowth(call, state) : state.unproved),
    changed ? undefined : { id, state, inThisRun: false },
  );
  if (!changed) {
    notePoolPlan(call, []);
    return { changes: false };
  }

  run.notePlan(id, changes);
  const whole = part ? inTwoRuns(call, plan, part) : changes;
  const planned = live ? whole : offlineChanges(call, state, plan);
  const settings = settingChanges(call, state);
  // Only the server knows which machines an earlier operation has left to move.
  const resume = live
    ? change({ action: "resume", effect: "in place", pool })
    : change({ action: "resume", effect: "rolls", pool, unchecked: ["offline"] });
  const lines = [
    ...planned,
    ...(settings.length > 0 ? [change({ effect: "in place", fields: settings })] : []),
    ...(state.unfinished && (planned.length === 0 || !live) ? [resume] : []),
  ];
  if (lines.length === 0) lines.push(change({ effect: "in place", note: "already as declared" }));
  await announce(call, { changes: lines, state, live, laterPools, preview });
  if (preview && live && changes.length > 0) {
    await consult(call, (remote) => dryRun(call, remote, live, changes, state.claim));
    await consult(call, (remote) => preflight(call, remote, live, changes, { preview: true }));
  }
  run.slots.expect(urn, checked);
  return { changes: true };
}

/** The inputs that this run goes on with, if it leaves the others for a later one. */
async function deferredTo(
  call: ProviderCall,
  { id, state, checked: { preview }, plan, remote }: Planned,
): Promise<AnySpec | undefined> {
  const held = heldChanges(call, state, plan);
  const replaces = held.some(isReplacement);
  // An update looks again, and a pool goes wherever its cluster does.
  const follows = held.some(({ effect, fields }) => effect === "replaces" && fields[0]?.path[0] === "cluster");
  if (held.length === 0 || follows || (!remote && (preview || !replaces))) return undefined;
  const turn = { id, remote: remote ?? (await call.connect()), held };
  let hold = await holdOn(call, turn, { preview });
  if (hold && !(await defers(call, hold, { preview }))) {
    if (preview) await announceHold(call, hold, { deferred: false });
    // A replacement may begin with its delete, so this is the last place to wait.
    hold = replaces && !preview ? await awaitTurn(call, turn) : undefined;
  }
  if (!hold) return void (replaces && !preview && begin(call, turn));
  const part = passingPart(call, plan, { deferred: true });
  await defer(call, id, hold, part);
  return part;
}

export async function diff(call: ProviderCall, id: string, state: StoredState): Promise<dynamic.DiffResult> {
  const { run, urn, spec } = call;
  const checked = run.takeChecked(urn);
  let plan = planFrom(call, state);
  const changed = hasChanged(call, state, plan);
  // A refresh, or the engine asking whether a replacement upstream takes us along: say nothing, replace nothing.
  if (!checked) return { changes: changed };
  const { preview } = checked;
  run.laterPools.set(id, checked.laterPools);
  // The inputs of a deferred step are saved, and `check` sees no others.
  if (checked.keptName && spec.name !== state.spec.name)
    throw new Refusal(
      `its new name was deferred, and the program has none now. Set \`name: "${state.spec.name}"\` to keep it.`,
    );
  await recordResource(call, id);
  await call.announce(await owedDeletes(call, state));

  // What is being replaced is where state left it, which need not be where the new inputs lead, and may be gone.
  const [there, find] = plan.changes.some(isReplacement) ? [call.about(state.spec), locate] : [call, locateOurs];
  const ask = async (remote: Remote): Promise<{ remote: Remote; live?: AnyLive }> => {
    const live = await find(there, remote, id, state, "shared");
    return { remote, live: live && (await prepared(call, remote, state, live)) };
  };
  const { remote, live } = (changed ? await consult(there, ask) : undefined) ?? {};
  // In `up` the cluster's changes have been made by now, and `live` shows them.
  const clusterChanges = preview ? run.planOf(spec.cluster) : undefined;
  if (live) plan = planFrom(call, state, live, clusterChanges);
  if (live) await recordPoolSizes(there, plan.changes, live, plan.context.outputs);

  const causes = plan.changes.filter(isReplacement);
  if (causes.length > 0) assertReplaceable(call, causes);
  else refuseNamingIgnored(call, plan.changes, checked.ignored);
  // In `up` an operation joins again when it ends.
  joinWave(there, id, state, {
    changed: preview && renewsSoak(call, state, plan),
    gainsGate: checked.gainsGate,
    preview,
  });
  offerWorkers(there, id, state);
  if (plan.changes.length > 0) await warnOfSkippedWaves(call);

  const planned = { id, state, checked, changed, plan, remote };
  const part = await deferredTo(call, planned);
  if (part && !preview) {
    const passing = aboutPart(call, part);
    const now = planFrom(passing, state, live);
    return diffInPlace(passing, { ...planned, changed: hasChanged(passing, state, now), plan: now });
  }
  // A preview shows all of a change that is deferred, since its review approves the whole rollout.
  if (causes.length > 0) return diffReplacement(call, planned);
  return diffInPlace(call, planned, part);
}
