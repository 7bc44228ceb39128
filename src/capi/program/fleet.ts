import * as pulumi from "@pulumi/pulumi";
import type { Hints, Wave } from "../../core/hints";
import { withDependencies } from "../../core/program/callbacks";
import { trackDependencies, waitsForAny, warnOf } from "../../core/program/dependencies";
import { type Inputs, mergeInputs } from "../../core/program/input";
import { urnOf } from "../../core/program/options";
import type { ClusterBase } from "./cluster";
import { type ComponentOptions, forClusters, SIZES, withFinalOptions } from "./components";
import { type FleetOf, fleetProblems, type Names, type WaveOf } from "./fleet-args";
import { type Dependencies, promotionOf } from "./promotion";

/** What makes a fleet one of a platform's clusters, or of any ClusterClass. */
export interface FleetKind<Member> {
  /** The component's type token. */
  type: string;
  create(name: string, args: unknown, opts: pulumi.CustomResourceOptions, hints: Inputs<Hints>): Member;
}

/** Hints, not inputs, so that moving a cluster to another wave is no diff. */
function waveHint<Member>(
  { maxWait, freezes }: FleetOf<object, Member>,
  { name, maxParallel, soak, gate, window }: WaveOf<object, Member>,
): Omit<Wave, "fleet" | "index"> {
  return {
    name,
    maxParallel: maxParallel == null ? undefined : Number(maxParallel),
    soak: soak?.trim(),
    gate: gate ? true : undefined,
    window: window ? { ...window, days: window.days ?? undefined, timeZone: window.timeZone ?? undefined } : undefined,
    freezes: freezes?.length ? freezes : undefined,
    maxWait: maxWait == null ? undefined : String(maxWait).trim(),
  };
}

/** The cluster's last resource, and its `NodePool`s, but for those that wait for one of `followers` themselves. */
async function endOf(
  { __parts }: ClusterBase,
  followers: () => pulumi.Resource[],
  inGates: Set<pulumi.Resource>,
): Promise<pulumi.Resource[]> {
  const pools = await __parts.nodePools;
  const isLate = (pool: pulumi.Resource): boolean =>
    inGates.has(pool) || waitsForAny(pool, [...followers(), ...inGates]);
  const late = pools.filter(isLate);
  for (const pool of late)
    warnOf(pool, "it depends on the fleet, a gate or a later cluster, so none of those waits for it.");
  return [__parts.last, ...pools.filter((pool) => !late.includes(pool))];
}

/** Many clusters with shared defaults, changed wave by wave. */
export abstract class FleetBase<Member extends ClusterBase, Name extends string> extends pulumi.ComponentResource {
  readonly clusters: Record<Names<Name>, Member>;

  protected constructor(kind: FleetKind<Member>, name: string, args: FleetOf<object, Member>, opts?: ComponentOptions) {
    const problems = fleetProblems(args);
    if (problems.length > 0) throw new pulumi.RunError(`fleet "${name}":\n  ${problems.join("\n  ")}`);
    const final = withFinalOptions(opts);
    super(kind.type, name, {}, final.given);

    const byName: Record<string, Member> = {};
    this.clusters = byName;
    const fleet = urnOf(name, kind.type, opts?.parent);
    const members = Object.entries(args.clusters).sort(([a], [b]) => (a < b ? -1 : 1));
    const waves = (args.waves?.length ? args.waves : [{ name: "" }])
      .map((wave: WaveOf<object, Member>) => ({
        ...wave,
        members: members.filter(([, member]) => (member.wave ?? wave.name) === wave.name),
      }))
      .filter((wave) => wave.members.length > 0);
    const all: Member[] = [];
    /** What a resource that follows each cluster waits for. */
    const ends: Promise<pulumi.Resource[]>[] = [];
    const inGates = new Set<pulumi.Resource>();
    if (waves.length > 1 || waves[0]?.maxParallel || waves[0]?.gate) trackDependencies([this]);
    let previous: Dependencies = [];
    for (const [index, wave] of waves.entries()) {
      const isLast = index === waves.length - 1;
      const hint = { ...waveHint(args, wave), fleet, index, earlierClusters: all.length || undefined };
      const verifyRolls = !isLast && String(wave.allowUnverified) !== "true";
      const hints = { gates: !isLast || !!wave.gate, verifyRolls, wave: hint };
      const lanes = hint.maxParallel ?? wave.members.length;
      const started: Member[] = [];
      for (const [key, { wave: _wave, options, ...member }] of wave.members) {
        const layers = [args.defaults, wave.defaults, member].map((layer) => layer ?? undefined);
        const merged = layers.reduce((base: unknown, top) => mergeInputs(base, top, SIZES), undefined);
        // The engine starts nothing whose dependency failed or is still waiting.
        const after = started.length < lanes ? previous : ends.at(-lanes)!;
        const clusterOptions = withDependencies(
          pulumi.mergeOptions(forClusters(this, final.opts), options ?? undefined),
          after,
        );
        const cluster = (byName[key] = kind.create(key, merged, clusterOptions, hints));
        const firstFollower = all.length + Math.min(started.length + lanes, wave.members.length);
        ends.push(endOf(cluster, () => all.slice(firstFollower), inGates));
        started.push(cluster);
      }
      const firstLater = all.push(...started);
      previous = Promise.all(ends.slice(-Math.min(lanes, started.length))).then((each) => each.flat());
      if (!wave.gate && (isLast || !wave.soak)) continue;
      const clusters = Object.fromEntries(wave.members.map(([key]) => [key, byName[key]!]));
      previous = promotionOf({
        fleet: this,
        name,
        wave: hint,
        after: previous,
        clusters: started,
        inGates,
        gate: wave.gate ? () => wave.gate!(clusters) : undefined,
        laterClusters: () => all.slice(firstLater),
      });
    }
    this.registerOutputs();
  }
}
