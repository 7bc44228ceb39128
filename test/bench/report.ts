import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { arch, availableParallelism, cpus, loadavg, totalmem, type } from "node:os";
import { join } from "node:path";
import { version } from "../../package.json";
import { type Tool, toolFolder } from "../support/tools";
import type { ContenderName, Options } from "./options";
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
import { judgeTargets } from "./targets";
import { tofuPlugins } from "./tofu";

const titles: Record<ContenderName, string> = {
  ours: "pulumi-pcdk",
  empty: "Empty dynamic provider",
  kubectl: "`kubectl apply`, `wait`",
  tofu: "OpenTofu",
  "pulumi-kubernetes": "`@pulumi/kubernetes`",
};

const shown = <T>(value: T | undefined, show: (value: T) => string) => (value === undefined ? "" : show(value));
const showLags = (lags: number[]) => [50, 95].map((percent) => showTime(percentile(lags, percent)!)).join(" / ");
const showCommand = ({ ms, requests, bytes }: { ms: number; requests: number; bytes: number }) =>
  `${showTime(ms)} / ${requests} / ${bytes ? showBytes(bytes) : 0}`;

const columns: Record<string, (result: Result) => string> = {
  Workload: ({ set, workload }) => showWorkload(workload) + (set === "refused" ? ", watches refused" : ""),
  Tool: ({ contender, failed }) => titles[contender] + (failed ? " (FAILED)" : ""),
  "Lag p50 / p95": ({ lags }) => shown(lags, showLags),
  "Provider's lag p50 / p95": ({ providerLags }) => shown(providerLags, showLags),
  "Last lag": ({ lastLag }) => shown(lastLag, showTime),
  Create: ({ create }) => shown(create, showCommand),
  "No-change preview": (result) => shown(previewOf(result), showCommand),
  Refresh: ({ refresh }) => shown(refresh, showCommand),
  "State a cluster": (result) => shown(statePerCluster(result), showBytes),
  "Provider's peak memory": (result) => shown(peakBytesOf(result), showBytes),
  "Provider's CPU to create": ({ create }) => shown(create?.usage?.cpuMs, showTime),
};

function table(results: Result[]): string[] {
  const rows = results.map((result) => Object.values(columns).map((cell) => cell(result)));
  const headings = Object.keys(columns);
  return [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
}

const method = ({ ready, previews, skipCheckpoints }: Options) => [
  "- Create, preview and refresh show time / requests / bytes of bodies in both directions, counted by one proxy.",
  `- A cluster is ready ${ready.min} to ${ready.max} s after its creation (seed ${ready.seed}), at the moment that the server acknowledges the controller's last write.`,
  "- Lag runs from then until the program's `id` resolves, or until kubectl or OpenTofu prints that the cluster is done.",
  "- The provider's lag ends when its create answers the engine; the rest is the engine's, mostly its checkpoint.",
  "- Last lag runs from the last cluster being ready until the last one completes. It is the fair figure for `kubectl wait`, which takes clusters in turn.",
  `- A preview is the median of ${previews}, run in turns with the other tools'. kubectl's is \`diff --server-side\`, and OpenTofu's \`plan -refresh=false\`.`,
  `- Every Pulumi program is JavaScript, with the file backend, passphrase secrets, \`--skip-preview\` and ${skipCheckpoints ? "`PULUMI_SKIP_CHECKPOINTS`" : "a checkpoint at each step, as by default"}.`,
  "- Pulumi's `--parallel` and OpenTofu's `-parallelism` let all clusters wait at once. `tofu apply` includes its plan.",
];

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
    ...results.flatMap(({ contender }) => peers[contender]?.() ?? []),
  ].join(", ");
}

/** Take it before anything starts, so that the load is that of other work. */
export const describeMachine = () =>
  `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${arch()}, ` +
  `load ${loadavg()[0]!.toFixed(1)} at the start`;

export function report(results: Result[], options: Options, machine: string): string {
  return [
    table(results),
    method(options),
    [`Hardware: ${machine}. Servers and tools share it.`],
    [`Versions: ${versions(results)}.`],
    ["Targets:"],
    judgeTargets(results),
  ]
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
