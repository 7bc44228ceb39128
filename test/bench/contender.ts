import type { Commands } from "./commands";
import type { Meter } from "./meter";
import type { Options } from "./options";
import type { Workload } from "./workload";

/** All that a contender is given. The namespace and the folder are its own. */
export interface Arena {
  workload: Workload;
  namespace: string;
  folder: string;
  meter: Meter;
  commands: Commands;
  options: Options;
}

/** A time in milliseconds for each cluster's name. */
export type Moments = Map<string, number>;

/** What a dynamic provider's process used in one command. */
export interface Usage {
  /** Absent where there is no `/proc`. */
  peakBytes?: number;
  cpuMs: number;
}

export interface Report {
  /** When the tool counted each cluster as done. */
  completed?: Moments;
  /** When a dynamic provider answered the engine, which has yet to write its checkpoint. */
  returned?: Moments;
  usage?: Usage;
}

export interface Contender {
  create(): Promise<Report>;
  /** Fails if it finds a change. */
  preview(): Promise<void>;
  /** Previews a new image for every cluster. Fails unless each would be updated. */
  rollPreview?(): Promise<void>;
  refresh?(): Promise<Report>;
  stateBytes?(): Promise<number>;
  stop?(): Promise<void>;
}
