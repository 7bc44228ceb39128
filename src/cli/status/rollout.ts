import { loadKind } from "../../backends";
import type { AnySpec, Backend, Outputs } from "../../core/backend";
import { holdOf, soaking, type Standing } from "../../core/fleet/hold";
import { nextOpening } from "../../core/fleet/schedule";
import { isSameWave, type Wave } from "../../core/hints";
import type { State } from "../../core/lifecycle/state";
import { touchesMachines } from "../../core/plan/change";
import { waveSchema } from "../../core/plan/record";
import { formatTime } from "../../core/time";
import { isFields, valueAt } from "../../core/values";
import { type Deployment, revealed, type StackResource } from "../stack";
import { inputsOf } from "../stack-secrets";
import { isWait, kindOf } from "../urn";
import type { ClusterReading, Rollout } from "./report";

// A wave is no diff, so nothing writes it to the server. Only the stack's state knows it.

/** A cluster of a fleet, with its `NodePool`s. */
interface Member {
  wave: Wave;
  /** Absent if the export has its state only as ciphertext. */
  progress?: {
    readyAt: number;
    /** The last `up` left a change for later. */
    deferred: boolean;
    unfinished: boolean;
    /** Its gate has not been started for this change. */
    awaitsSoak: boolean;
  };
}

/** By the cluster's uid. */
export type Members = Map<unknown, Member>;

export const hasHolds = ({ soak, gate, window, freezes }: Wave): boolean => !!(soak ?? gate ?? window ?? freezes);

const waveOf = (holder: unknown, ...path: string[]): Wave | undefined =>
  waveSchema.safeParse(valueAt(revealed(holder), path)).data;

/** A step without a change renews the inputs alone. */
function isDeferred(resource: StackResource, { spec, caller }: State): boolean {
  const { backend } = loadKind(kindOf(resource.urn)!) as { backend: Backend };
  const context = { requester: caller, hints: caller.hints, outputs: revealed(resource.outputs) as Outputs };
  return backend.plan(spec, inputsOf(resource).inputs as unknown as AnySpec, context).some(touchesMachines);
}

function progressOf(parts: StackResource[], waits: StackResource[], wave: Wave): Member["progress"] {
  const states = parts.map(({ outputs }) => revealed(outputs.__state));
  if (!states.every(isFields)) return undefined;
  const known = states as unknown as State[];
  const workers = waits.find(({ inputs }) => inputs.cluster === parts[0]!.id)?.outputs.revision as number | undefined;
  const times = [...known.map(({ readyAt }) => readyAt), workers].flatMap((time) => time || []);
  const soak = waits.find(({ inputs }) => inputs.for === "soak" && isSameWave(waveOf(inputs.wave), wave));
  const soaked = soak?.outputs.soaked as number[] | undefined;
  return {
    readyAt: Math.max(0, ...times),
    deferred: parts.some((part, index) => isDeferred(part, known[index]!)),
    unfinished: known.some(({ unfinished }) => unfinished),
    awaitsSoak: !!soaked && times.some((time) => !soaked.includes(time)),
  };
}

export function membersIn({ resources }: Deployment): Members {
  const ours = resources.filter((resource) => kindOf(resource.urn) && !resource.delete);
  const waits = resources.filter(({ urn }) => isWait(urn));
  return new Map(
    ours.flatMap((cluster): [unknown, Member][] => {
      const wave = waveOf(cluster.inputs.__pcdk, "hints", "wave");
      if (!wave || cluster.inputs.cluster !== undefined) return [];
      const pools = ours.filter(({ inputs }) => inputs.cluster === cluster.id);
      return [[cluster.outputs.uid, { wave, progress: progressOf([cluster, ...pools], waits, wave) }]];
    }),
  );
}

interface Seen extends Standing {
  unfinished: boolean;
  awaitsGate: boolean;
  now: number;
}

function seenIn({ name, state, soak }: ClusterReading, { wave, progress }: Required<Member>): Seen {
  const { readyAt, deferred, unfinished, awaitsSoak } = progress;
  const isWell = !unfinished && (state === "ready" || state === "unchecked");
  return {
    ...(deferred ? { wave, remaining: 0, behind: true } : soaking(wave, readyAt, soak, soak!.now)),
    trouble: isWell ? undefined : `cluster "${name}" is not ready`,
    unfinished,
    awaitsGate: !!wave.gate && (awaitsSoak || !!soak!.awaitsGate),
    now: soak!.now,
  };
}

const timeOf = (time: number | undefined): string | undefined => (time === undefined ? undefined : formatTime(time));

function rolloutOf(wave: Wave, fleet: Seen[]): Rollout {
  const own = fleet.filter((seen) => seen.wave.index === wave.index);
  const { now } = own[0]!;
  const opening = nextOpening(wave, now);
  const nextWindow = opening > now ? formatTime(opening) : undefined;
  const standings = fleet.filter((seen) => seen.wave.index < wave.index);
  // After a failure Pulumi plans no later wave, so state does not show what is left for it.
  if (own.some(({ behind }) => behind) || standings.some(({ unfinished }) => unfinished)) {
    const gates = standings.filter(({ awaitsGate }) => awaitsGate).map((seen) => seen.wave);
    const hold = holdOf({ standings, gates, schedule: wave, now });
    return {
      state: hold ? "held" : "due",
      until: timeOf(hold?.until),
      reason: hold?.reason.replaceAll("\n", "; "),
      nextWindow,
    };
  }
  if (own.some(({ trouble }) => trouble)) return { state: "not ready", nextWindow };
  const isAwaited = wave.gate || fleet.some((seen) => seen.wave.index > wave.index);
  const soak = isAwaited ? holdOf({ standings: own, now }) : undefined;
  if (soak) return { state: "soaking", until: timeOf(soak.until), nextWindow };
  return { state: own.some(({ awaitsGate }) => awaitsGate) ? "gate" : "done", nextWindow };
}

/** How far each wave is, in a fleet that has holds and whose state can be read. */
export function rolloutsOf(clusters: ClusterReading[], members: Members): (wave: Wave) => Rollout | undefined {
  const all = clusters.flatMap((cluster) => {
    const { wave, progress } = members.get(cluster.uid) ?? {};
    return wave && progress && cluster.soak ? [seenIn(cluster, { wave, progress })] : [];
  });
  return (wave) => {
    const fleet = all.filter((seen) => seen.wave.fleet === wave.fleet);
    const isShown = fleet.some((seen) => hasHolds(seen.wave)) && fleet.some((seen) => isSameWave(seen.wave, wave));
    return isShown ? rolloutOf(wave, fleet) : undefined;
  };
}
