import type { ContenderName, SetName } from "./options";
import {
  peakBytesOf,
  percentile,
  previewOf,
  type Result,
  showBytes,
  showTime,
  showWorkload,
  statePerCluster,
} from "./results";

function verdict(
  target: string,
  value: number | undefined,
  limit: number | undefined,
  show: (value: number) => string,
) {
  if (value === undefined || limit === undefined) return `- not measured: ${target}`;
  return `- ${value <= limit ? "met" : "MISSED"}: ${target}: ${show(value)}, at most ${show(limit)}`;
}

/** One line for each target. */
export function judgeTargets(results: Result[]): string[] {
  const find = (set: SetName, contender: ContenderName = "ours") =>
    results.find((result) => result.set === set && result.contender === contender && !result.failed);
  const [fleet, refused, large] = [find("fleet"), find("refused"), find("large")];
  const at = (result: Result | undefined) => (result ? `, ${showWorkload(result.workload)}` : "");
  const requests = (result: Result | undefined, target: string) =>
    verdict(target + at(result), result?.create?.requests, result && 3 * result.workload.clusters + 10, String);

  type Cost = (result: Result) => number | undefined;
  const previewTime: Cost = (result) => previewOf(result)?.ms;
  function againstEmpty(set: SetName, cost: Cost, compare: (ours: number, empty: number) => number) {
    const [ours, empty] = [find(set), find(set, "empty")].map((result) => result && cost(result));
    return ours === undefined || empty === undefined ? undefined : compare(ours, empty);
  }
  function growth(what: string, cost: Cost, show: (value: number) => string): string {
    const extra = (set: SetName) => againstEmpty(set, cost, (ours, empty) => Math.max(0, ours - empty));
    const [base, grown] = [extra("fleet"), extra("large")];
    const target = `${what} above the empty provider grows no faster than the clusters${at(large)}`;
    // A cost that is lost in the noise gives no rate to scale.
    if (base === 0 && grown) return `- undecided: ${target}: ${show(grown)}, and none measurable${at(fleet)}`;
    const limit = base && large && (base * large.workload.clusters) / fleet!.workload.clusters;
    return verdict(target, grown, limit, show);
  }

  const ratio = againstEmpty("fleet", previewTime, (ours, empty) => ours / empty);
  return [
    verdict(`p95 lag${at(fleet)}`, percentile(fleet?.lags, 95), 50, showTime),
    verdict(`p95 lag with watches refused${at(refused)}`, percentile(refused?.lags, 95), 2000, showTime),
    requests(fleet, "requests to create"),
    requests(large, "requests to create the large set"),
    verdict(`preview against the empty provider${at(fleet)}`, ratio, 1.15, (times) => `${times.toFixed(2)} times`),
    verdict(`requests to preview${at(fleet)}`, fleet && previewOf(fleet)?.requests, 0, String),
    verdict(`requests to refresh${at(fleet)}`, fleet?.refresh?.requests, 5, String),
    verdict(`state for each cluster${at(fleet)}`, fleet && statePerCluster(fleet), 10e3, showBytes),
    verdict(`the provider's peak memory${at(large)}`, large && peakBytesOf(large), 300e6, showBytes),
    growth("preview time", previewTime, showTime),
    growth("the provider's CPU time to create", (result) => result.create?.usage?.cpuMs, showTime),
  ];
}
