import type { Usage } from "./contender";
import type { Traffic } from "./meter";
import type { Entry } from "./sets";
import type { Workload } from "./workload";

export interface Sample extends Traffic {
  ms: number;
  usage?: Usage;
}

/** One tool's figures on a new stack. What the tool lacks, or never reached, is absent. */
export interface Round {
  create?: Sample;
  /** From ready until the resource completed, for each cluster. */
  lags?: number[];
  /** From ready until the provider answered the engine. */
  providerLags?: number[];
  /** From the last cluster being ready until the last one completed. */
  lastLag?: number;
  preview?: Sample;
  rollPreview?: Sample;
  refresh?: Sample;
  stateBytes?: number;
}

export interface Result {
  entry: Entry;
  rounds: Round[];
  failed?: boolean;
}

export type Figure = (round: Round) => number | undefined;

/** By nearest rank, so it is always a value that was measured. */
export const percentile = (values: number[] | undefined, percent: number): number | undefined =>
  values?.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];

export const median = (values: number[]) => percentile(values, 50);

export const valuesOf = (result: Result | undefined, figure: Figure): number[] =>
  result?.rounds.flatMap((round) => figure(round) ?? []) ?? [];

/** Round by round, so that both sides of a ratio were measured within minutes of each other. */
export function ratiosOf(result: Result | undefined, against: Result | undefined, figure: Figure): number[] {
  const bases = valuesOf(against, figure);
  return valuesOf(result, figure)
    .slice(0, bases.length)
    .map((value, round) => value / bases[round]!);
}

export const peakBytesOf: Figure = ({ create, refresh }) =>
  Math.max(create?.usage?.peakBytes ?? 0, refresh?.usage?.peakBytes ?? 0) || undefined;

export const showTime = (ms: number) => (Math.abs(ms) < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`);

export const showBytes = (bytes: number) =>
  bytes === 0 ? "0" : bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export const showWorkload = ({ clusters, pools }: Workload) =>
  clusters === 1 ? `1 cluster of ${pools} pools` : `${clusters} clusters`;

export const markdownTable = (headings: string[], rows: string[][]): string[] =>
  [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
