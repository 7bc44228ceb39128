import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { arch, availableParallelism, cpus, loadavg, totalmem, type } from "node:os";
import { join } from "node:path";
import { version } from "../../package.json";
import { type Tool, toolFolder } from "../support/tools";
import type { ContenderName, Options } from "./options";
import {
  type Figure,
  markdownTable,
  median,
  peakBytesOf,
  percentile,
  type Result,
  showBytes,
  showTime,
  showWorkload,
  valuesOf,
} from "./results";
import { targetTable } from "./targets";
import { tofuPlugins } from "./tofu";

const titles: Record<ContenderName, string> = {
  ours: "pulumi-pcdk",
  empty: "Empty dynamic provider",
  kubectl: "`kubectl apply`, `wait`",
  tofu: "OpenTofu",
  "pulumi-kubernetes": "`@pulumi/kubernetes`",
};

type Cell = (result: Result) => string;

const medianOf =
  (figure: Figure, show: (value: number) => string): Cell =>
  (result) => {
    const value = median(valuesOf(result, figure));
    return value === undefined ? "" : show(value);
  };
const together =
  (...cells: Cell[]): Cell =>
  (result) =>
    cells
      .map((cell) => cell(result))
      .filter(Boolean)
      .join(" / ");
const lagCell = (lags: "lags" | "providerLags") =>
  together(...[50, 95].map((percent) => medianOf((round) => percentile(round[lags], percent), showTime)));
const commandCell = (step: "create" | "preview" | "rollPreview" | "refresh") =>
  together(
    medianOf((round) => round[step]?.ms, showTime),
    medianOf((round) => round[step]?.requests, String),
    medianOf((round) => round[step]?.received, showBytes),
  );

const ROW: Record<string, Cell> = {
  Workload: ({ entry }) => showWorkload(entry.workload) + (entry.watchesRefused ? ", watches refused" : ""),
  Tool: ({ entry, failed }) => titles[entry.contender] + (failed ? " (FAILED)" : ""),
};

const COMMANDS: Record<string, Cell> = {
  Rounds: ({ rounds }) => String(rounds.length),
  Create: commandCell("create"),
  "Preview, no change": commandCell("preview"),
  "Preview, all roll": commandCell("rollPreview"),
  Refresh: commandCell("refresh"),
};

const COSTS: Record<string, Cell> = {
  "Lag p50 / p95": lagCell("lags"),
  "Provider's lag p50 / p95": lagCell("providerLags"),
  "Last lag": medianOf(({ lastLag }) => lastLag, showTime),
  "State for each cluster": (result) =>
    medianOf(({ stateBytes }) => stateBytes && stateBytes / result.entry.workload.clusters, showBytes)(result),
  "Provider's peak memory": medianOf(peakBytesOf, showBytes),
  "Provider's CPU to create": medianOf(({ create }) => create?.usage?.cpuMs, showTime),
};

function table(results: Result[], figures: Record<string, Cell>): string[] {
  const columns = { ...ROW, ...figures };
  return markdownTable(
    Object.keys(columns),
    results.map((result) => Object.values(columns).map((cell) => cell(result))),
  );
}

function describeRun({ ready, skipCheckpoints, args }: Options, minutes: number): string {
  return (
    `\`${["npm run bench", ...(args.length ? ["--", ...args] : [])].join(" ")}\` took ${Math.ceil(minutes)} minutes. ` +
    `Clusters were ready after ${ready.min} to ${ready.max} s (seed ${ready.seed}), and Pulumi wrote ` +
    `${skipCheckpoints ? "its state once for each command" : "a checkpoint at each step"}.`
  );
}

function versions(results: Result[]): string {
  const versionOf = (tool: Tool, program: string, flag: string) => {
    const env = { PATH: process.env.PATH, HOME: process.env.HOME, PULUMI_SKIP_UPDATE_CHECK: "true" };
    const output = execFileSync(join(toolFolder(tool), program), flag.split(" "), { encoding: "utf8", env });
    return `${program} ${/\d+\.\d+\.\d+/.exec(output)?.[0]}`;
  };
  const peers: Partial<Record<ContenderName, () => string>> = {
    kubectl: () => versionOf("kube", "kubectl", "version --client"),
    tofu: () => {
      const [provider] = readdirSync(join(tofuPlugins(), "registry.terraform.io/hashicorp/kubernetes"));
      return `${versionOf("tofu", "tofu", "version")} with the Kubernetes provider ${provider}`;
    },
    "pulumi-kubernetes": () => `@pulumi/kubernetes ${/kubernetes-([\d.]+)/.exec(toolFolder("pulumi-kubernetes"))?.[1]}`,
  };
  return [
    `pulumi-pcdk ${version}`,
    `Node.js ${process.versions.node}`,
    versionOf("pulumi", "pulumi", "version"),
    versionOf("kube", "kube-apiserver", "--version"),
    versionOf("kube", "etcd", "--version"),
    `the CRDs of ${/cluster-api-v[\d.]+/.exec(toolFolder("cluster-api-1.10"))?.[0]}`,
    ...new Set(results.flatMap(({ entry }) => peers[entry.contender]?.() ?? [])),
  ].join(", ");
}

/** Take it before anything starts, so that the load is that of other work. */
export const describeMachine = () =>
  `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${arch()}, ` +
  `load ${loadavg()[0]!.toFixed(1)} at the start`;

/** The section "Results" of docs/performance.md. */
export function report(results: Result[], options: Options, machine: string): string {
  return [
    ["## Results"],
    targetTable(results, options),
    ["Each command's time / requests / bytes received:"],
    table(results, COMMANDS),
    table(results, COSTS),
    [describeRun(options, process.uptime() / 60)],
    [`Hardware: ${machine}. Servers and tools share it.`],
    [`Versions: ${versions(results)}.`],
  ]
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
