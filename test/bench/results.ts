import type { Usage } from "./contender";
import type { Traffic } from "./meter";
import type { ContenderName, SetName } from "./options";
import type { Workload } from "./workload";

export interface Sample extends Traffic {
  ms: number;
  usage?: Usage;
}

/** One contender in one set. What it lacks, or never reached, is absent. */
export interface Result {
  set: SetName;
  contender: ContenderName;
  workload: Workload;
  create?: Sample;
  /** From ready until the resource completed, for each cluster. */
  lags?: number[];
  /** From ready until the provider answered the engine. */
  providerLags?: number[];
  /** From the last cluster being ready until the last one completed. */
  lastLag?: number;
  previews: Sample[];
  refresh?: Sample;
  stateBytes?: number;
  failed?: boolean;
}

/** By nearest rank, so it is always a value that was measured. */
export const percentile = (values: number[] | undefined, percent: number): number | undefined =>
  values?.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];

/** The median time, with the most traffic that any of the previews caused. */
export function previewOf({ previews }: Result) {
  if (previews.length === 0) return undefined;
  const all = (field: "ms" | "requests" | "bytes") => previews.map((sample) => sample[field]);
  return { ms: percentile(all("ms"), 50)!, requests: Math.max(...all("requests")), bytes: Math.max(...all("bytes")) };
}

export const peakBytesOf = ({ create, refresh }: Result) =>
  Math.max(create?.usage?.peakBytes ?? 0, refresh?.usage?.peakBytes ?? 0) || undefined;

export const statePerCluster = ({ stateBytes, workload }: Result) => stateBytes && stateBytes / workload.clusters;

export const showTime = (ms: number) => (Math.abs(ms) < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`);

export const showBytes = (bytes: number) =>
  bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export const showWorkload = ({ clusters, pools }: Workload) =>
  clusters === 1 ? `1 cluster of ${pools} pools` : `${clusters} clusters`;
