import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { ApiServer } from "../rig/apiserver";
import { waitUntil } from "../rig/processes";
import type { Arena, Contender, Moments, Report } from "./contender";
import { Controller } from "./controller";
import { openKubectl } from "./kubectl";
import type { ContenderName } from "./options";
import { openEmpty, openOurs, openPulumiKubernetes } from "./pulumi";
import { type Result, type Round, showBytes, showTime } from "./results";
import type { Entry } from "./sets";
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

const STEPS = ["create", "preview", "refresh", "rollPreview", "close"] as const;

/** One round of one entry: a new namespace, a new stack, and each step once. */
class Trial {
  private readonly round: Round = {};
  private readonly namespace: string;
  private contender?: Contender;

  constructor(
    private readonly bench: Bench,
    private readonly result: Result,
  ) {
    this.namespace = `${result.entry.id}-${result.rounds.push(this.round)}`;
  }

  /** One contender's failure does not cost the others' figures. */
  async attempt(step: (typeof STEPS)[number]): Promise<void> {
    const { result } = this;
    const skipped = result.entry.watchesRefused && step !== "create" && step !== "close";
    if (skipped || result.failed || this.bench.commands.closed) return;
    try {
      await this[step]();
    } catch (error) {
      result.failed = true;
      console.error(`${this.namespace}: ${step} failed: ${(error as Error).message}`);
      this.bench.commands.killAll();
    }
  }

  private async create(): Promise<void> {
    const { bench, namespace, round } = this;
    const { api, keep, options } = bench;
    const { workload, contender: name } = this.result.entry;
    await api.client.call("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
    const folder = mkdtempSync(join(api.folder, namespace));
    const contender = (this.contender = keep(await openers[name]({ ...bench, workload, namespace, folder })));
    const controller = keep(new Controller(api, namespace, options.ready));
    try {
      const report = await this.sample("create", () => Promise.race([contender.create(), controller.failure]));
      if (name === "empty") return;
      const { readyAt } = controller;
      // A watch can tell a contender just before the controller has its answer.
      await waitUntil("every cluster is ready", async () => readyAt.size === workload.clusters);
      round.lags = lagsOf(report.completed!, readyAt, workload);
      round.providerLags = report.returned && lagsOf(report.returned, readyAt, workload);
      round.lastLag = Math.max(...report.completed!.values()) - Math.max(...readyAt.values());
    } finally {
      await controller.stop();
    }
  }

  private async preview(): Promise<void> {
    await this.sample("preview", this.contender!.preview);
  }

  private async refresh(): Promise<void> {
    const { refresh, stateBytes } = this.contender!;
    this.round.stateBytes = await stateBytes?.();
    if (refresh) await this.sample("refresh", refresh);
  }

  private async rollPreview(): Promise<void> {
    const { rollPreview } = this.contender!;
    if (rollPreview && this.result.entry.rolls) await this.sample("rollPreview", rollPreview);
  }

  private async close(): Promise<void> {
    await this.contender!.stop?.();
  }

  private async sample(
    step: Exclude<(typeof STEPS)[number], "close">,
    act: () => Promise<Report | void>,
  ): Promise<Report> {
    const traffic = this.bench.meter.count(this.result.entry.watchesRefused);
    const started = performance.now();
    const report = (await act()) ?? {};
    const { ms } = (this.round[step] = { ...traffic, ms: performance.now() - started, usage: report.usage });
    const cpu = report.usage ? `, and ${showTime(report.usage.cpuMs)} of the provider's CPU` : "";
    console.error(`${this.namespace}: ${step} took ${showTime(ms)}${cpu}`);
    if (!this.bench.options.listRequests) return report;
    for (const [kind, { requests, received }] of Object.entries(traffic.kinds))
      console.error(`  ${requests} ${kind}: ${showBytes(received)}`);
    return report;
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

/** One command runs at a time. The tools take turns at each step, so that a slow minute falls on all alike. */
export async function measure(bench: Bench, sets: Entry[][]): Promise<Result[]> {
  const results = sets.map((entries) => entries.map((entry): Result => ({ entry, rounds: [] })));
  for (let round = 0; round < bench.options.rounds; round++) {
    for (const set of results) {
      const trials = set.filter(({ entry }) => round < entry.rounds).map((result) => new Trial(bench, result));
      for (const step of STEPS) for (const trial of trials) await trial.attempt(step);
    }
  }
  return results.flat();
}
