import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { arch, availableParallelism, cpus, loadavg, totalmem, type } from "node:os";
import { join } from "node:path";
import { version } from "../../package.json";
import { groupsOf } from "../../src/core/values";
import { type Tool, toolFolder } from "../support/tools";
import type { ContenderName, Options } from "./options";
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
  showWorkload,
  valuesOf,
} from "./results";
import { tofuPlugins } from "./tofu";

const titles: Record<ContenderName, string> = {
  ours: "pulumi-pcdk",
  empty: "Empty dynamic provider",
  "pulumi-kubernetes": "`@pulumi/kubernetes`",
  kubectl: "`kubectl apply`, `wait`",
  tofu: "OpenTofu",
};

type Row = [measure: string, figure: Figure, show: (value: number, result: Result) => string, compared?: "compared"];

const COMMANDS = {
  create: "Create",
  preview: "Preview, no change",
  rollPreview: "Preview, all roll",
  refresh: "Refresh",
};

const ROWS: Row[] = [
  ...(Object.entries(COMMANDS) as [keyof typeof COMMANDS, string][]).flatMap(([step, title]): Row[] => [
    [title, (round) => round[step]?.ms, showTime, "compared"],
    ["… requests", (round) => round[step]?.requests, String],
    ...(step === "create" ? [["… bytes received", ({ create }) => create?.received, showBytes] satisfies Row] : []),
  ]),
  ["Lag, p95", ({ lags }) => percentile(lags, 95), showTime],
  ["Last lag", ({ lastLag }) => lastLag, showTime],
  [
    "State for each cluster",
    ({ stateBytes }) => stateBytes,
    (bytes, { entry }) => showBytes(bytes / entry.workload.clusters),
    "compared",
  ],
  ["Provider's peak memory", peakBytesOf, showBytes],
  ["Provider's CPU to create", ({ create }) => create?.usage?.cpuMs, showTime],
];

const workloadOf = ({ entry }: Result) =>
  showWorkload(entry.workload) + (entry.watchesRefused ? ", watches refused" : "");

/** A column for each tool. A ratio in brackets is ours to that tool's. */
function table(results: Result[]): string[] {
  const tools = (Object.keys(titles) as ContenderName[]).filter((tool) =>
    results.some(({ entry }) => entry.contender === tool),
  );
  const rows = groupsOf(results, workloadOf).flatMap((group) => {
    const of = (tool: ContenderName) => group.find(({ entry }) => entry.contender === tool);
    function cell([, figure, show, compared]: Row, tool: ContenderName): string {
      const result = of(tool);
      const value = median(valuesOf(result, figure));
      if (value === undefined) return result?.failed ? "FAILED" : "";
      const ratio = compared && tool !== "ours" && median(ratiosOf(of("ours"), result, figure));
      return show(value, result!) + (ratio ? ` (${ratio.toFixed(2)})` : "");
    }
    const measured = ROWS.map((row) => [row[0], ...tools.map((tool) => cell(row, tool))]);
    const heading = [`**${workloadOf(group[0])}**`, ...tools.map(() => "")];
    return [heading, ...measured.filter(([, ...cells]) => cells.some(Boolean))];
  });
  return markdownTable(["", ...tools.map((tool) => titles[tool])], rows);
}

function describeRun({ ready, skipCheckpoints, args }: Options, minutes: number): string {
  return (
    `\`${["npm run bench", ...(args.length ? ["--", ...args] : [])].join(" ")}\` took ${Math.ceil(minutes)} minutes. ` +
    `Clusters were ready after ${ready.min} to ${ready.max} s, and Pulumi wrote ` +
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
    table(results),
    [describeRun(options, process.uptime() / 60)],
    [`Hardware: ${machine}. Servers and tools share it.`],
    [`Versions: ${versions(results)}.`],
  ]
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
