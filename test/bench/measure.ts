import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { ApiServer } from "../rig/apiserver";
import { waitUntil } from "../rig/processes";
import type { Arena, Contender, Moments, Report } from "./contender";
import { Controller } from "./controller";
import { openKubectl } from "./kubectl";
import type { ContenderName, SetName } from "./options";
import { openEmpty, openOurs, openPulumiKubernetes } from "./pulumi";
import { type Result, type Sample, showTime } from "./results";
import { openTofu } from "./tofu";
import { clusterNames, type Workload } from "./workload";

export interface Bench extends Pick<Arena, "meter" | "commands" | "options"> {
  api: ApiServer;
  /** Has the part stopped at the end, however that comes. */
  keep<Part extends { stop?(): Promise<void> }>(part: Part): Part;
}

const openers: Record<ContenderName, (arena: Arena) => Promise<Contender>> = {
  ours: openOurs,
  empty: openEmpty,
  kubectl: openKubectl,
  tofu: openTofu,
  "pulumi-kubernetes": openPulumiKubernetes,
};

/** One contender's way through one set. */
class Entry {
  readonly result: Result;
  private readonly namespace: string;
  private contender!: Contender;

  constructor(
    private readonly bench: Bench,
    set: SetName,
    contender: ContenderName,
    workload: Workload,
  ) {
    this.result = { set, contender, workload, previews: [] };
    this.namespace = `${set}-${contender}`;
  }

  async create(): Promise<void> {
    const { bench, namespace, result } = this;
    const { api, keep, options } = bench;
    const { workload } = result;
    await api.client.call("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
    const folder = mkdtempSync(join(api.folder, namespace));
    this.contender = keep(await openers[result.contender]({ ...bench, workload, namespace, folder }));
    const controller = keep(new Controller(api, namespace, options.ready));
    try {
      const [sample, report] = await this.sample("create", () =>
        Promise.race([this.contender.create(), controller.failure]),
      );
      result.create = sample;
      if (result.contender === "empty") return;
      const { readyAt } = controller;
      // A watch can tell a contender just before the controller has its answer.
      await waitUntil("every cluster is ready", async () => readyAt.size === workload.clusters);
      result.lags = lagsOf(report.completed!, readyAt, workload);
      result.providerLags = report.returned && lagsOf(report.returned, readyAt, workload);
      result.lastLag = Math.max(...report.completed!.values()) - Math.max(...readyAt.values());
    } finally {
      await controller.stop();
    }
  }

  async preview(): Promise<void> {
    const [sample] = await this.sample("preview", () => this.contender.preview().then(() => ({})));
    this.result.previews.push(sample);
  }

  async refresh(): Promise<void> {
    const { refresh, stateBytes } = this.contender;
    this.result.stateBytes = await stateBytes?.();
    if (refresh) [this.result.refresh] = await this.sample("refresh", refresh);
  }

  /** One contender's failure does not cost the others' figures. */
  async attempt(step: "create" | "preview" | "refresh"): Promise<void> {
    const { result } = this;
    if (result.failed || this.bench.commands.closed) return;
    try {
      await this[step]();
    } catch (error) {
      result.failed = true;
      console.error(`${this.namespace}: ${step} failed: ${(error as Error).message}`);
      this.bench.commands.killAll();
    }
  }

  private async sample(step: string, act: () => Promise<Report>): Promise<[Sample, Report]> {
    const traffic = this.bench.meter.count(this.result.set === "refused");
    const started = performance.now();
    const report = await act();
    const sample = { ...traffic, ms: performance.now() - started, usage: report.usage };
    const kinds = this.bench.options.listRequests ? ` ${JSON.stringify(traffic.kinds)}` : "";
    console.error(`${this.namespace}: ${step} took ${showTime(sample.ms)}${kinds}`);
    return [sample, report];
  }
}

const EARLY_MS = 1000;

function lagsOf(moments: Moments, readyAt: Moments, workload: Workload): number[] {
  return clusterNames(workload).map((name) => {
    const lag = moments.get(name)! - readyAt.get(name)!;
    if (!(lag > -EARLY_MS)) throw new Error(`${name} was not waited for`);
    return Math.max(0, lag);
  });
}

/** One command runs at a time. Previews take turns, so that a slow minute falls on all alike. */
export async function measureSet(bench: Bench, set: SetName, names: ContenderName[], workload: Workload) {
  const entries = names.map((name) => new Entry(bench, set, name, workload));
  const previews = Array<"preview">(bench.options.previews).fill("preview");
  const steps = set === "refused" ? (["create"] as const) : (["create", ...previews, "refresh"] as const);
  for (const step of steps) for (const entry of entries) await entry.attempt(step);
  return entries.map(({ result }) => result);
}
