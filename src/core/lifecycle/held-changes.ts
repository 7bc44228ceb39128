import type { AnyLive, AnySpec } from "../backend";
import { afterScaleUps, type Change, isOurDoing, touchesMachines } from "../plan/change";
import { poolPath } from "../plan/pool-names";
import { copy, type Path, valueAt, withValue } from "../values";
import type { ProviderCall } from "./call";
import { observeOurs, offline, type Plan } from "./planning";
import { settingsOf, type StoredState } from "./state";

// Which of a resource's changes a fleet holds, and which pass.

const isHeld = (change: Change): boolean => isOurDoing(change) && touchesMachines(change);

/** By the inputs alone, which may call a change harmful that the server would show not to be. */
const differsInMachines = (
  { backend, spec, context }: ProviderCall,
  { outputs }: StoredState,
  from: AnySpec,
): boolean => backend.plan(from, spec, { ...context, outputs }).some(isHeld);

/** Whether the server has the new inputs of its machines already, as after a kill. */
function wasWritten(call: ProviderCall, state: StoredState, live: AnyLive): boolean {
  const { spec } = observeOurs(call, live, state);
  return differsInMachines(call, state, state.spec) && !differsInMachines(call, state, spec);
}

/** Whether a soak starts anew when this update ends. */
export function renewsSoak(call: ProviderCall, state: StoredState, { changes, context: { live } }: Plan): boolean {
  if (!call.context.hints.wave) return false;
  if (state.unfinished && state.readyAt === undefined) return true;
  return changes.some(touchesMachines) || (changes.length > 0 && !!live && wasWritten(call, state, live));
}

/** The changes that wait for their turn. What has begun is finished, or taken back, at any time. */
export function heldChanges(call: ProviderCall, state: StoredState, { changes, context: { live } }: Plan): Change[] {
  const held = call.context.hints.wave ? changes.filter(isHeld) : [];
  if (held.length === 0 || (live && wasWritten(call, state, live))) return [];
  const { unfinished, readyAt, attempted, revertsTo, unproved } = state;
  if (!unfinished || readyAt !== undefined) return held;
  const neverWorked = unproved?.created && !revertsTo;
  return neverWorked || [attempted, revertsTo].some((end) => end && !differsInMachines(call, state, end)) ? [] : held;
}

function pathsOf({ action, pool, fields }: Change): Path[] {
  if (pool !== undefined && (action !== "update" || fields.length === 0)) return [poolPath(pool)];
  return fields.flatMap(({ path, afterPath }) => [path, ...(afterPath ? [afterPath] : [])]);
}

/** The lines of a change that is made in two runs: `part`, and then the rest, which replaces the machines of that too. */
export function inTwoRuns({ backend, spec }: ProviderCall, { olds, context, changes }: Plan, part: AnySpec): Change[] {
  const first = backend.plan(olds, part, context);
  const added = first.flatMap(({ action, pool }) => (action === "create" ? [pool] : []));
  const rest = added.length > 0 ? backend.plan(part, spec, { ...context, live: undefined }) : [];
  return [...afterScaleUps(changes, first), ...rest.filter(({ pool }) => added.includes(pool)).map(offline)];
}

/** The old inputs with those of the changes that pass every hold. */
export function passingPart(
  { backend, spec }: ProviderCall,
  { olds, context, changes }: Plan,
  { deferred }: { deferred: boolean },
): AnySpec {
  // With the old inputs a new pool may be of the present kind. That costs it a roll, which a short hold is not worth.
  const candidates = changes.filter((change) =>
    change.action === "create" && deferred ? true : change.action !== "resume" && !isHeld(change),
  );
  const withChange = (inputs: AnySpec, change: Change): AnySpec =>
    copy(pathsOf(change).reduce((all, path) => withValue(all, path, valueAt(spec, path)), inputs));
  // A harmless line may be the cause of another that is not, as when a patch of the class reads a label.
  const passes = (inputs: AnySpec): boolean => !backend.plan(olds, inputs, context).some(isHeld);
  const base = copy({ ...olds, ...settingsOf(spec) });
  const whole = candidates.reduce(withChange, base);
  if (passes(whole)) return whole;
  return candidates.reduce(
    (part, change) => (passes(withChange(part, change)) ? withChange(part, change) : part),
    base,
  );
}
