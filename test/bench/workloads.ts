import { readFileSync } from "node:fs";
import type { KubeClient } from "../rig/client";
import { Project, UP } from "../support/project";
import { BASE, openScenario } from "../support/scenario";
import { giveKubeconfig } from "../support/workload-api";
import type { Bench } from "./measure";
import { probed } from "./pulumi";
import { markdownTable, median, showBytes, showTime } from "./results";

const SIZES = [0, 125, 250, 500];
const PODS_ON_A_NODE = 30;
const REPLICAS = 10;
const MOST_BYTES = 300e6;

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);

async function inParallel<T>(items: T[], work: (item: T) => Promise<unknown>) {
  const queue = [...items];
  const lane = async () => {
    while (queue.length > 0) await work(queue.pop()!);
  };
  await Promise.all(range(0, 8).map(lane));
}

/** About 7 kB as the server lists it. */
function podOf(app: string, nodeName: string) {
  const containers = ["main", "proxy"].map((name) => ({
    name,
    image: `registry.example.com/shop/${name}:1.2.3`,
    env: range(0, 15).map((index) => ({ name: `SETTING_${index}`, value: `a value of some length, number ${index}` })),
    resources: { requests: { cpu: "100m", memory: "128Mi" } },
    readinessProbe: { httpGet: { path: "/ready", port: 8080 } },
  }));
  const ownerReferences = [
    { apiVersion: "apps/v1", kind: "ReplicaSet", name: `${app}-7d4b9`, uid: app, controller: true },
  ];
  const metadata = { generateName: `${app}-7d4b9-`, labels: { app, "pod-template-hash": "7d4b9" }, ownerReferences };
  return { metadata, spec: { nodeName, containers } };
}

/** Each Deployment has a budget, and one budget in fifty allows no eviction. Half are in one namespace. */
async function fill(client: KubeClient, nodes: string[], from: number) {
  const allocatable = { cpu: "16", memory: "64Gi", pods: "110" };
  await inParallel(nodes.slice(from), (name) =>
    client.call("POST", "/api/v1/nodes", { metadata: { name }, status: { allocatable } }),
  );
  const [first, last] = [from, nodes.length].map((count) => (count * PODS_ON_A_NODE) / REPLICAS);
  await inParallel(range(first!, last!), async (index) => {
    const [app, name] = [`app${index}`, index % 2 ? "default" : `team${index % 50}`];
    await client.call("POST", "/api/v1/namespaces", { metadata: { name } }, [409]);
    await client.call("POST", `/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: "default" } }, [409]);
    const spec = { selector: { matchLabels: { app } }, maxUnavailable: index % 50 ? 1 : 0 };
    await client.call("POST", `/apis/policy/v1/namespaces/${name}/poddisruptionbudgets`, {
      metadata: { name: app },
      spec,
    });
    for (const replica of range(0, REPLICAS)) {
      const [pods, node] = [
        `/api/v1/namespaces/${name}/pods`,
        nodes[from + ((index * REPLICAS + replica) % (nodes.length - from))]!,
      ];
      const { metadata } = await client.call("POST", pods, podOf(app, node));
      const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
      await client.call("PATCH", `${pods}/${metadata.name}/status`, { status });
    }
  });
}

/** The cost of reading a large cluster. The simulator has the Machines, and the real API server the pods. */
export async function measureWorkloads({ api, commands, options }: Bench): Promise<string> {
  const scenario = await openScenario();
  const project = await Project.open({ env: { ...scenario.env, PROBE_DIFFS: "true" } });
  const declare = (replicas: number, imageName: string) => {
    const pools = { a: { replicas, workerNode: { imageName }, rollingUpdate: { maxSurge: "100%" } } };
    project.program(`new pcd.Cluster("dev", ${JSON.stringify({ ...BASE, pools })});`);
  };
  const pulumi = (args: string[], env = project.env) =>
    commands.run({ folder: project.folder, env }, ["pulumi", "--non-interactive", ...args]);
  const [rows, nodes] = [[] as string[][], [] as string[]];
  try {
    giveKubeconfig(scenario, readFileSync(api.kubeconfig, "utf8"));
    for (const size of SIZES) {
      declare(Math.max(size, 1), "old");
      await pulumi(UP);
      const [from, machines] = [nodes.length, (await scenario.platform.machines("dev")).map(({ name }) => name)];
      nodes.push(...machines.filter((name) => !nodes.includes(name)).slice(0, size - from));
      await fill(api.client, nodes, from);
      // A roll with a shrink has every kind of finding worked out.
      declare(Math.max(size * 0.8, 1), "new");
      const rounds: { peakBytes: number; cpuMs: number; ms: number }[] = [];
      while (rounds.length < options.rounds) {
        const started = Date.now();
        const { usage } = await probed(project, async (env) => {
          const output = await pulumi(["preview"], env);
          if (size > 0 && !output.includes("allows no eviction of Deployment"))
            throw new Error(`no finding:\n${output}`);
        });
        rounds.push({ peakBytes: usage!.peakBytes!, cpuMs: usage!.cpuMs, ms: Date.now() - started });
      }
      const [bytes, cpu, wall] = (["peakBytes", "cpuMs", "ms"] as const).map((key) =>
        median(rounds.map((round) => round[key]))!,
      );
      const result = bytes! < MOST_BYTES ? "met" : "**missed**";
      rows.push([`${size}`, `${size * PODS_ON_A_NODE}`, showTime(wall!), showTime(cpu!), showBytes(bytes!), result]);
    }
  } finally {
    project.close();
    await scenario.close();
  }
  const headings = ["Nodes", "Pods", "Preview", "Provider's CPU", "Provider's peak memory", "Under 300 MB"];
  return `## Workloads\n\n${markdownTable(headings, rows).join("\n")}`;
}
