import type { AnySpec, Remote } from "../backend";
import { describeSchedule, type Hold, holdOf, isWaitedOut } from "../fleet/hold";
import { mustGiveWay } from "../fleet/later";
import { nextOpening } from "../fleet/schedule";
import { sitOut } from "../fleet/sit-out";
import type { Hints, Schedule, Wave } from "../hints";
import { type Change, disrupts } from "../plan/change";
import { formatTime } from "../time";
import type { ProviderCall } from "./call";
import { clusterIdOf, serverTime } from "./fleet";

// What the earlier waves, the window and the freezes mean for one resource.

export const scheduleOf = ({ wave }: Hints): Schedule => ({ window: wave?.window, freezes: wave?.freezes });

/** A resource's held changes, of which it has at least one. */
export interface Turn {
  id: string;
  remote: Remote;
  held: Change[];
}

export async function holdOn(
  call: ProviderCall,
  { id, remote, held }: Turn,
  { preview }: { preview: boolean },
): Promise<Hold | undefined> {
  const [{ waves }, wave, cluster] = [call.run, call.context.hints.wave!, clusterIdOf(call, id)];
  if (waves.begun.has(cluster)) return undefined;
  // A pool may be meant to make way for what its cluster has deferred.
  const ofCluster = waves.deferralIn(cluster)?.hold;
  if (ofCluster && held.some(disrupts)) return { ...ofCluster, wait: Infinity };
  const shrinks = held.some(({ effect }) => effect === "deletes");
  const standings = await waves.standings(wave, "earlier", { preview });
  return holdOf({
    standings: standings.map((each) =>
      shrinks && each.regrown ? { ...each, trouble: each.regrown, lasting: true } : each,
    ),
    gates: waves.pendingGates(wave),
    schedule: held.some(disrupts) ? wave : undefined,
    now: serverTime(call, remote),
  });
}

/** Whether this run leaves the change for a later one, and neither waits nor fails for it. */
export async function defers(
  { run, urn, context }: ProviderCall,
  hold: Hold,
  { preview }: { preview: boolean },
): Promise<boolean> {
  const wave = context.hints.wave!;
  return !isWaitedOut(hold, wave) || (!preview && (await mustGiveWay(run, wave, urn)));
}

/** Returns the hold that this run does not outlast, if any. */
export async function awaitTurn(call: ProviderCall, turn: Turn): Promise<Hold | undefined> {
  const look = (): Promise<Hold | undefined> => holdOn(call, turn, { preview: false });
  return sitOut(look, call.context.hints.wave!, call.run.session, (status) => call.report(status));
}

/** From now on the cluster and its pools pass every hold, and so does the delete of what they replace. */
export function begin(call: ProviderCall, { id, held }: Turn): void {
  if (held.some(disrupts)) call.run.waves.begun.add(clusterIdOf(call, id)).add(id);
}

export async function announceHold(call: ProviderCall, hold: Hold, { deferred }: { deferred: boolean }): Promise<void> {
  const { reason, trouble } = hold;
  if (trouble && !deferred) return call.warn(`\`up\` would stop before this ${call.noun}: ${reason}`);
  if (hold.expected && !deferred) return;
  const until = hold.until === undefined ? undefined : formatTime(hold.until);
  const { name } = call.context.hints.wave!;
  const subject = `${name ? `wave "${name}"` : "its fleet"} is ${until ? `due at ${until}` : "not due"}`;
  const outcome = deferred
    ? "This `up` leaves its machines as they are, and a later one goes on."
    : "`up` waits for that.";
  await call.warn(`${subject}: ${reason}. ${outcome}`, "held");
  await call.record({ hold: { reason: call.safe(reason), until, deferred } });
}

export async function defer(call: ProviderCall, id: string, hold: Hold, part: AnySpec): Promise<void> {
  call.run.waves.deferrals.set(call.urn, { hold, cluster: clusterIdOf(call, id), part });
  await announceHold(call, hold, { deferred: true });
}

export async function warnOfSkippedWaves(call: ProviderCall): Promise<void> {
  const { wave } = call.context.hints;
  if (!wave || !call.run.waves.missesEarlier(wave)) return;
  await call.warn(
    "the earlier waves were not looked at in full, since --target or --exclude leaves them out",
    "safeguard",
  );
}

async function holdOnCreate(
  { run, context }: ProviderCall,
  { preview }: { preview: boolean },
): Promise<Hold | undefined> {
  const standings = await run.waves.standings(context.hints.wave!, "earlier", { preview });
  return holdOf({ standings, now: run.session.clock.now() });
}

const createsInWave = ({ noun, context }: ProviderCall): boolean =>
  noun === "cluster" && context.hints.wave !== undefined;

export async function foreseeTurnToCreate(call: ProviderCall): Promise<void> {
  if (!createsInWave(call) || call.run.replacements.of(call.urn)) return;
  await warnOfSkippedWaves(call);
  const hold = await holdOnCreate(call, { preview: true });
  if (hold && isWaitedOut(hold, call.context.hints.wave!)) await announceHold(call, hold, { deferred: false });
}

/** Pulumi cannot defer a create. A new cluster has no workloads to lose, so it passes a hold that is too long to wait for. */
export async function awaitTurnToCreate(call: ProviderCall): Promise<void> {
  const { run, urn, context } = call;
  // A replacement has had its turn in `diff`.
  if (!createsInWave(call) || run.replacements.of(urn)?.line) return;
  await warnOfSkippedWaves(call);
  const look = (): Promise<Hold | undefined> => holdOnCreate(call, { preview: false });
  const hold = await sitOut(look, context.hints.wave!, run.session, (status) => call.report(status));
  if (hold) await call.warn(`it is created now, since a create cannot be left for later, although ${hold.reason}.`);
}

/** The program may have changed the wave in the same commit. `undefined` if the delete is part of what has begun. */
function waveOfDelete(call: ProviderCall, id: string): Wave | undefined {
  const [{ waves }, { wave }] = [call.run, call.context.hints];
  if (!wave || waves.begun.has(id) || waves.begun.has(clusterIdOf(call, id))) return undefined;
  return waves.current(wave) ?? wave;
}

/** `undefined` if no earlier wave bears on it, as in `destroy`. Otherwise a wait, which gives the hold that outlasts it. */
export function earlierWavesOfDelete(call: ProviderCall, id: string): (() => Promise<Hold | undefined>) | undefined {
  const [{ waves, session }, wave] = [call.run, waveOfDelete(call, id)];
  if (!wave || waves.before(wave).length === 0) return undefined;
  const look = async (): Promise<Hold | undefined> => {
    const standings = await waves.standings(wave, "earlier", { preview: false });
    return holdOf({ standings, gates: waves.pendingGates(wave), now: session.clock.now() });
  };
  return () => sitOut(look, wave, session, (status) => call.report(status));
}

/** Why the resource may not be deleted now, and the way forward. */
export function holdOnDelete(
  call: ProviderCall,
  remote: Remote,
  id: string,
  earlier: Hold | undefined,
): string | undefined {
  const [wave, now] = [waveOfDelete(call, id), serverTime(call, remote)];
  const again = "A delete cannot be deferred: run the command again";
  if (call.run.waves.deferralIn(clusterIdOf(call, id)) && call.noun === "pool")
    return `a change of its cluster is held, and may be meant to take its place. ${again} after that.`;
  if (earlier) return `${earlier.reason}. ${again} after that.`;
  if (!wave || nextOpening(wave, now) === now) return undefined;
  return `${describeSchedule(wave, now)}. ${again} then, or first deploy the fleet without that \`window\` or freeze.`;
}
