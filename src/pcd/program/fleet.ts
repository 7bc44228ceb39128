import * as pulumi from "@pulumi/pulumi";
import { type Inputs, isPlain, mergeInputs } from "../../core/program/input";
import type { ClusterOf, DeploymentUnit, Network, Pool } from "../spec";
import { Cluster, type ClusterArgs, PARENT_TYPES } from "./cluster";
import { forClusters, type PresetOptions, SIZES } from "./presets";

type Loose<T> = { [Key in keyof T]?: T[Key] | null };
type Layer = Inputs<
  Loose<
    Omit<
      ClusterOf<Loose<Omit<Pool, "autoscale"> & { autoscale: Loose<Pool["autoscale"]> }> | null>,
      "deploymentUnit" | "network"
    > & {
      deploymentUnit: Partial<DeploymentUnit>;
      network: Partial<Network>;
    }
  >
>;

export interface FleetArgs {
  /** Cluster inputs for every member. Maps merge, lists replace, and `null` unsets. Default: none. */
  defaults?: Omit<Layer, "name" | "adopt">;
  /** In order: a wave starts when the one before is ready. Default: one wave. Changes no machine. */
  waves?: {
    name: string;
    /** Merged over the fleet's defaults. */
    defaults?: Omit<Layer, "name" | "adopt">;
    /** How many of the wave's clusters change at once. Default: all. */
    maxParallel?: number;
    /** Lets later waves start although this one's readiness could not be checked. Default: false. */
    allowUnverified?: boolean;
  }[];
  /** The members by resource name, each merged over its wave's defaults. Removing one deletes the cluster. */
  clusters: Record<string, Layer & { wave?: string; options?: Omit<pulumi.CustomResourceOptions, "parent"> }>;
}

type Wave = NonNullable<FleetArgs["waves"]>[number];

function fleetProblems(args: FleetArgs): string[] {
  if (!isPlain(args.clusters) || (args.waves && !Array.isArray(args.waves))) {
    return ["clusters must be a plain map and waves a plain list, since they decide which resources exist"];
  }
  const strays = (holder: object, known: string[], path: string): string[] =>
    Object.keys(holder)
      .filter((key) => !known.includes(key))
      .map((key) => `${path}${key} is not an input; use ${known.join(", ")}`);
  const names = (args.waves ?? []).map(({ name }) => name);
  const waveProblems = (wave: Wave, index: number): string[] => [
    ...strays(wave, ["name", "defaults", "maxParallel", "allowUnverified"], `waves[${index}].`),
    ...(wave.name && names.indexOf(wave.name) === index
      ? []
      : [`waves[${index}].name must be set, and differ from the others`]),
    ...(/^[1-9]\d*$/.test(String(wave.maxParallel ?? 1))
      ? []
      : [`waves[${index}].maxParallel must be a whole number, 1 or more`]),
  ];
  const memberProblems = ([name, member]: [string, FleetArgs["clusters"][string]]): string[] => {
    if (!isPlain(member)) return [`clusters.${name} must be a plain object`];
    const placed = member.wave == null ? names.length <= 1 : names.includes(member.wave);
    return placed ? [] : [`clusters.${name}.wave must be one of the waves: ${names.join(", ") || "there are none"}`];
  };
  return [
    ...strays(args, ["defaults", "waves", "clusters"], ""),
    ...(args.waves ?? []).flatMap(waveProblems),
    ...Object.entries(args.clusters).flatMap(memberProblems),
  ];
}

/** Many clusters with shared defaults, changed wave by wave. */
export class Fleet extends pulumi.ComponentResource {
  readonly clusters: Record<string, Cluster> = {};

  constructor(name: string, args: FleetArgs, opts?: PresetOptions) {
    const problems = fleetProblems(args);
    if (problems.length > 0) throw new pulumi.RunError(`fleet "${name}":\n  ${problems.join("\n  ")}`);
    super(PARENT_TYPES.fleet, name, {}, opts);

    const members = Object.entries(args.clusters).sort(([a], [b]) => (a < b ? -1 : 1));
    const waves = (args.waves?.length ? args.waves : [{ name: "" }])
      .map((wave: Wave) => ({
        ...wave,
        members: members.filter(([, member]) => (member.wave ?? wave.name) === wave.name),
      }))
      .filter((wave) => wave.members.length > 0);
    let previous: Cluster[] = [];
    for (const wave of waves) {
      // Hints, not inputs, so that moving a cluster to another wave is no diff.
      const gates = wave !== waves.at(-1);
      const maxParallel = wave.maxParallel == null ? undefined : Number(wave.maxParallel);
      const hints = {
        gates,
        verifyRolls: gates && String(wave.allowUnverified) !== "true",
        wave: { fleet: name, name: wave.name, index: waves.indexOf(wave), maxParallel },
      };
      const lanes = Number(wave.maxParallel ?? wave.members.length);
      const started: Cluster[] = [];
      for (const [key, { wave: _wave, options, ...member }] of wave.members) {
        const layers = [args.defaults, wave.defaults, member].map((layer) => layer ?? undefined);
        const merged = layers.reduce((base: unknown, top) => mergeInputs(base, top, SIZES), undefined) as ClusterArgs;
        // The dependencies are the gate: the engine starts nothing whose dependency failed or is still waiting.
        const dependsOn = started.length < lanes ? previous : [started.at(-lanes)!];
        const clusterOptions = pulumi.mergeOptions(pulumi.mergeOptions(forClusters(this, opts), options), {
          dependsOn,
        });
        started.push((this.clusters[key] = new Cluster(key, merged, clusterOptions, hints)));
      }
      previous = started.slice(-lanes);
    }
    this.registerOutputs();
  }
}
