import type { dynamic } from "@pulumi/pulumi";
import type { Remote } from "../backend";
import type { CommonSpec, Named } from "../common";
import { Refusal } from "../errors";
import { change, type Change, fieldChanges, isReplacement, refuseImpossible } from "../plan/change";
import type { ProviderCall } from "./call";
import { consult, dryRun, preflight } from "./consult";
import { awaitTurn, joinWave } from "./fleet";
import { locate, locateOurs } from "./ownership";
import { offline, offlineChanges, planFrom, prepared } from "./planning";
import { settingsOf, type StoredState } from "./state";

function assertReplaceable<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  causes: Change[],
): void {
  const named = causes.map((cause) => call.subjectOf(cause)).join(", ");
  if (!causes.some(({ alongside }) => alongside) && !call.caller.deleteBeforeReplace) {
    throw new Refusal(
      `${named} cannot be changed in place. Give it a new name, which creates the new one first, or set the option ` +
        `\`deleteBeforeReplace: true\`. Either way the ${call.noun}'s workloads go with it.`,
    );
  }
  if (typeof call.spec.adopt === "string") {
    throw new Refusal(
      `${named} needs a new ${call.noun}, which cannot have the uid in \`adopt\`. Remove \`adopt\`, ` +
        "or make it `true` to take over one that exists.",
    );
  }
}

/** One replacement, with all its causes. */
const merged = (causes: Change[]): Change => ({
  ...causes[0]!,
  fields: causes.flatMap(({ fields }) => fields),
  note: causes.flatMap(({ note }) => note || []).join(", "),
  warnings: causes.flatMap(({ warnings = [] }) => warnings),
});

/** Advice to change an input is no help while `ignoreChanges` undoes the change. */
function refuseNamingIgnored<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  changes: Change[],
  ignored: string[],
): void {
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

export async function diff<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  id: string,
  state: StoredState<Spec>,
): Promise<dynamic.DiffResult> {
  const { backend, run, urn, spec } = call;
  const checked = run.takeChecked(urn);
  let plan = planFrom(call, state);
  // `delete` sees only old outputs, so a new setting must count as a change to get there.
  const settings = fieldChanges(settingsOf(state.spec), settingsOf(spec), []);
  const changed = plan.changes.length > 0 || settings.length > 0 || state.unfinished === true;
  // A refresh, or the engine asking whether a replacement upstream takes us along: say nothing, replace nothing.
  if (!checked) return { changes: changed };
  joinWave(call, id, state, changed);

  // What is being replaced is where state left it, which need not be where the new inputs lead, and may be gone.
  const [there, find] = plan.changes.some(isReplacement) ? [call.about(state.spec), locate] : [call, locateOurs];
  const ask = async (remote: Remote<Spec, Live>): Promise<{ live?: Live }> => {
    const live = await find(there, remote, id, state, "shared");
    return { live: live && (await prepared(call, remote, state, live)) };
  };
  const answer = changed ? await consult(there, ask) : undefined;
  const live = answer?.live;
  // In `up` the cluster's changes have been made by now, and `live` shows them.
  const clusterChanges = checked.preview ? run.planOf((spec as { cluster?: unknown }).cluster) : undefined;
  if (live) plan = planFrom(call, state, live, clusterChanges);

  const causes = plan.changes.filter(isReplacement);
  if (causes.length > 0) {
    assertReplaceable(call, causes);
    run.noteReplacement(urn, { uid: state.uid, live });
    await call.announce([answer ? merged(causes) : offline(merged(causes))]);
    return { changes: true, replaces: causes.map(({ fields }) => String(fields[0]?.path[0] ?? "name")) };
  }
  run.guard.keeps(state.uid, state.claim);
  const { changes } = plan;
  refuseNamingIgnored(call, changes, checked.ignored);
  for (const warning of backend.warnings?.(spec, plan.context) ?? []) await call.warn(warning);
  if (!changed) return { changes: false };

  run.notePlan(id, changes);
  const { pool } = call;
  const planned = live ? changes : offlineChanges(call, state, plan);
  // Only the server knows which machines an earlier operation has left to move.
  const resume = live
    ? change({ action: "resume", effect: "in place", pool })
    : change({ action: "resume", effect: "rolls", pool, unchecked: ["offline"] });
  const lines = [
    ...planned,
    ...(settings.length > 0 ? [change({ effect: "in place", fields: settings })] : []),
    ...(state.unfinished && (planned.length === 0 || !live) ? [resume] : []),
  ];
  await call.announce(lines.length > 0 ? lines : [change({ effect: "in place", note: "already as declared" })]);
  if (checked.preview && live && changes.length > 0) {
    await consult(call, (remote) => dryRun(call, remote, live, changes, state.claim));
    await consult(call, (remote) => preflight(call, remote, live, changes, { preview: true }));
  }
  if (planned.length > 0 && (live || !checked.preview)) await awaitTurn(call, checked.preview);
  run.slots.expect(urn, checked);
  return { changes: true };
}
