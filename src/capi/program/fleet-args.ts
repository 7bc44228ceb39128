import type * as pulumi from "@pulumi/pulumi";
import { durationOf, freezeRules, knownKeys, type Rule, windowRules } from "../../core/fleet/schedule";
import type { Freeze, Window } from "../../core/hints";
import type { OnceInferred, PoolMap } from "../../core/program/args";
import type { Resources } from "../../core/program/callbacks";
import { isPlain } from "../../core/program/input";
import type { NumberText } from "../../core/program/number-text";
import type { OptionalSize } from "../spec";

/** Layers merge, so each may leave out any field of a map. Lists replace, so their items are whole. */
export type Loose<T> = { [Key in keyof T]?: LooseValue<T[Key]> };
type LooseValue<T> = T extends readonly unknown[] ? T : T extends object ? Loose<T> : T;

export type LayerPools<Pool extends { autoscale?: unknown }> = PoolMap<Loose<Pool>, OptionalSize, "autoscale">;

/** `null` unsets what is optional. */
type Unsettable<T> = { [Key in keyof T]: T[Key] | (undefined extends T[Key] ? null : never) };

/** As `NoInfer`, which TypeScript has only from 5.4. */
type NotInferred<T> = [T][T extends unknown ? 0 : never];

/** Any name, if none was inferred. */
export type Names<Name extends string> = OnceInferred<Name, Name, string>;

type Defaults<Layer> = Omit<Layer, "name" | "adopt">;

export interface WaveOf<Layer, Member, Name extends string = string, Wave extends string = string> {
  name: Wave;
  /** Merged over the fleet's defaults. */
  defaults?: Defaults<Layer> | null;
  /** How many of the wave's clusters change at once. Default: all. */
  maxParallel?: number | NumberText | null;
  /** Lets later waves start although this one's readiness could not be checked. Default: false. */
  allowUnverified?: boolean | "true" | "false" | null;
  /**
   * How long each of the wave's clusters must stay healthy after a change to its machines before a later wave starts, such as "15m".
   * Default: no time.
   */
  soak?: string | null;
  /**
   * Gets the wave's clusters, and returns resources, such as a smoke test, that later waves wait for. They are replaced,
   * and so run again, after the soak of each change to the wave's machines. Default: none.
   */
  gate?: ((clusters: Record<NotInferred<Name>, Member>) => Resources) | null;
  /** When the wave's machines may be replaced or deleted. Needs the fleet's `maxWait`. Default: at any time. */
  window?: Unsettable<Window> | null;
}

interface Placement<Wave> {
  /** The name of its wave. Required if there are several. */
  wave?: Wave | null;
  /** Its resource options. Default: none. */
  options?: Omit<pulumi.CustomResourceOptions, "parent"> | null;
}

/**
 * A `string` passes, and is left to `fleetProblems`. The first test is that of `OnceInferred`, spelt out because
 * TypeScript 5.0 infers nothing through one of those inside another.
 */
type KnownWave<Named, Wave> = [Named] extends [never]
  ? never
  : string extends Named
    ? Named
    : Named extends Wave
      ? Named
      : NotInferred<Wave>;

type MemberArgs<Layer, Wave> = Layer & Placement<Wave>;

/** A name is optional, since a condition may add its member. */
type Members<Layer, Name extends string, Wave> = Record<string, MemberArgs<Layer, Wave>> & {
  [Key in Name]?: MemberArgs<Layer, Wave>;
};

/**
 * `Layer` is a cluster's inputs, all of them optional. The compiler infers the rest: the members' names, the waves' names,
 * and the waves that the members name.
 */
export interface FleetOf<
  Layer,
  Member,
  Name extends string = string,
  Wave extends string = string,
  Named extends string = Wave,
> {
  /** Cluster inputs for every member. Maps merge, lists replace, and `null` unsets. Default: none. */
  defaults?: Defaults<Layer> | null;
  /** In order: a wave starts when those before it are healthy. Default: one wave. Changes no machine. */
  waves?: WaveOf<Layer, Member, Names<Name>, Names<Wave>>[] | null;
  /** The longest hold that `up` waits for, such as "30m". A longer one leaves its waves for a later run. Default: no limit. */
  maxWait?: string | null;
  /** When no machine of the fleet may be replaced or deleted. Needs `maxWait`. Default: none. */
  freezes?: readonly Freeze[] | null;
  /** The members by resource name, each merged over its wave's defaults. Removing one deletes the cluster. */
  clusters: OnceInferred<Name, Members<Layer, Name, KnownWave<Named, Names<Wave>>>, Members<Layer, string, string>>;
}

const WAVE_KEYS = ["name", "defaults", "maxParallel", "allowUnverified", "soak", "gate", "window"];

const under = (path: string, rules: Rule[]): Rule[] => rules.map(([holds, problem]) => [holds, path + problem]);

function waveRules<Member>(wave: WaveOf<object, Member>, isFirstOfName: boolean): Rule[] {
  const { name, maxParallel, soak, gate, window } = wave;
  return [
    ...knownKeys(wave, WAVE_KEYS),
    [name && isFirstOfName, ".name must be set, and differ from the others"],
    [/^[1-9]\d*$/.test(String(maxParallel ?? 1)), ".maxParallel must be a whole number, 1 or more"],
    [soak == null || durationOf(soak), '.soak must be a duration such as "15m"'],
    [gate == null || typeof gate === "function", ".gate must be a function that returns resources"],
    ...(window == null ? [] : under(".window", windowRules(isPlain(window) ? window : undefined))),
  ];
}

function scheduleRules<Member>({ maxWait, freezes, waves }: FleetOf<object, Member>): Rule[] {
  const list: unknown[] = Array.isArray(freezes) ? freezes : [];
  const isScheduled = list.length > 0 || !!waves?.some(({ window }) => window);
  return [
    [maxWait == null || /^0[smhd]?$/.test(maxWait) || durationOf(maxWait), '.maxWait must be a duration such as "30m"'],
    [
      maxWait != null || !isScheduled,
      '.maxWait is required with a window or a freeze, or `up` could wait for days. Set it to "30m", say',
    ],
    [freezes == null || Array.isArray(freezes), ".freezes must be a plain list"],
    ...list.flatMap((freeze, index) => under(`.freezes[${index}]`, freezeRules(isPlain(freeze) ? freeze : undefined))),
  ];
}

export function fleetProblems<Member>(args: FleetOf<object, Member>): string[] {
  if (!isPlain(args?.clusters) || (args.waves && !(Array.isArray(args.waves) && args.waves.every(isPlain)))) {
    return ["clusters must be a plain map and waves a plain list, since they decide which resources exist"];
  }
  const waves = args.waves ?? [];
  const names = waves.map(({ name }) => name);
  const memberRule = ([name, member]: [string, Placement<string>]): Rule => {
    const wave = member?.wave;
    if (!isPlain(member)) return [false, `.clusters.${name} must be a plain object`];
    const placed = wave == null ? names.length <= 1 : names.includes(wave);
    return [placed, `.clusters.${name}.wave must be one of the waves: ${names.join(", ") || "there are none"}`];
  };
  const rules = [
    ...knownKeys(args, ["defaults", "waves", "clusters", "maxWait", "freezes"]),
    ...scheduleRules(args),
    ...waves.flatMap((wave, index) => under(`.waves[${index}]`, waveRules(wave, names.indexOf(wave.name) === index))),
    ...Object.entries(args.clusters).map(memberRule),
  ];
  return rules.flatMap(([holds, problem]) => (holds ? [] : [problem.slice(1)]));
}
