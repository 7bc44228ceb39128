import type { Options } from "./options";
import {
  type Figure,
  markdownTable,
  median,
  peakBytesOf,
  percentile,
  ratiosOf,
  type Result,
  showBytes,
  showTime,
  valuesOf,
} from "./results";

/** `values` has one value for each round. Their median must not exceed `limit`. */
type Target = [what: string, values: number[], limit: number, show?: (value: number) => string];

const lag: Figure = ({ lags }) => percentile(lags, 95);
const received: Figure = ({ create }) => create?.received;
const requests: Figure = ({ create }) => create?.requests;
const state: Figure = ({ stateBytes }) => stateBytes;
const timeOf =
  (step: "create" | "preview" | "refresh"): Figure =>
  (round) =>
    round[step]?.ms;

function targetsOf(results: Result[], { clusters, large }: Options): Target[] {
  const resultOf = (id: string) => results.find(({ entry, failed }) => entry.id === id && !failed);
  const values = (id: string, figure: Figure) => valuesOf(resultOf(id), figure);
  const ratios = (id: string, against: string, figure: Figure) => ratiosOf(resultOf(id), resultOf(against), figure);
  const cpuRatios = ratios("large-ours", "fleet-ours", ({ create }) => create?.usage?.cpuMs);
  const [few, many, peer, empty] = [
    `${clusters} clusters`,
    `${large} clusters`,
    "`@pulumi/kubernetes`",
    "the empty provider",
  ];

  return [
    [`${few}: preview with no change, against ${empty}`, ratios("fleet-ours", "fleet-empty", timeOf("preview")), 1.1],
    [`${few}: requests of that preview`, values("fleet-ours", ({ preview }) => preview?.requests), 0, String],
    [`${few}: refresh, against ${empty}`, ratios("fleet-ours", "fleet-empty", timeOf("refresh")), 1.25],
    [`${few}: requests of that refresh`, values("fleet-ours", ({ refresh }) => refresh?.requests), 5, String],
    [`${few}: requests to create`, values("fleet-ours", requests), 3 * clusters + 10, String],
    [`${few}: state for each cluster, against ${empty}`, ratios("fleet-ours", "fleet-empty", state), 1.4],
    [
      `${few}: bytes received with watches refused, against with watches`,
      ratios("refused-ours", "fleet-ours", received),
      3,
    ],
    [`${few}: p95 lag with watches refused`, values("refused-ours", lag), 2000, showTime],
    [`${many}: preview with no change, against ${empty}`, ratios("large-ours", "large-empty", timeOf("preview")), 1.2],
    [`${many}: that preview, against ${peer}`, ratios("large-ours", "large-pulumi-kubernetes", timeOf("preview")), 1],
    [`${many}: \`up\`, against ${peer}`, ratios("large-ours", "large-pulumi-kubernetes", timeOf("create")), 0.7],
    [`${many}: refresh, against ${empty}`, ratios("large-ours", "large-empty", timeOf("refresh")), 1.5],
    [`${many}: requests to create`, values("large-ours", requests), 3 * large + 10, String],
    [
      `${many}: the provider's CPU for each cluster, against ${few}`,
      cpuRatios.map((ratio) => (ratio * clusters) / large),
      1.2,
    ],
    [`${many}: the provider's peak memory`, values("large-ours", peakBytesOf), 400e6, showBytes],
  ];
}

export function targetTable(results: Result[], options: Options): string[] {
  const rows = targetsOf(results, options).map(([what, values, limit, show = (ratio: number) => ratio.toFixed(2)]) => {
    const middle = median(values);
    if (middle === undefined) return [what, "", "", show(limit), "not measured"];
    return [
      what,
      show(middle),
      values.map((value) => show(value)).join(", "),
      show(limit),
      middle <= limit ? "met" : "**missed**",
    ];
  });
  return markdownTable(["Target", "Median", "Rounds", "At most", "Result"], rows);
}
