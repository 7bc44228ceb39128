import { eventually } from "../contract/api";
import { Random } from "../preview-check/random";
import { waitUntil } from "../rig/processes";
import { clockOf, DAY, fleetOf, gatesIn, HOUR, MINUTE } from "../support/fleet";
import { BASE, inFlight, isPatch, type Scenario } from "../support/scenario";
import type { Tapped } from "../support/wiretap";
import { Oracle, waveOf, WAVES } from "./oracle";

const CLUSTERS = WAVES.flatMap(({ clusters }) => clusters);
/** A rollout that is left in peace needs three days of soaks and two windows, and a freeze may take a week more. */
const LONGEST_ROLLOUT = 28 * DAY;
const TROUBLED_RUNS = 14;

/** Takes a fleet through rollouts by scheduled runs, on a clock that jumps, with trouble between the runs and in them. */
export class Rollouts {
  readonly trace: string[] = [];
  readonly met: Record<string, number> = {};
  private readonly oracle = new Oracle();
  private readonly faults: string[] = [];
  private readonly replicas = Object.fromEntries(CLUSTERS.map((name) => [name, 1]));
  private readonly random: Random;
  private readonly clock: ReturnType<typeof clockOf>;
  private readonly gates: ReturnType<typeof gatesIn>;
  private image = "image0";
  private deck: string[] = [];
  private onRoll?: () => void;
  private gateHasFailed = false;

  private readonly events: Record<string, () => Promise<unknown>> = {
    refresh: () => this.world.stack.refresh(),
    freeze: async () => {
      const from = this.clock.now() + this.random.between(0, 48) * HOUR;
      const [start, end] = [from, from + this.random.between(12, 96) * HOUR].map((time) =>
        new Date(time).toISOString(),
      );
      this.oracle.freezes = [...this.oracle.freezes, { from: start!, to: end! }];
    },
    "scale-up": () => this.scaleUp(),
    relapse: () => this.relapse(),
    rollback: () => this.rollBack(),
    "failing gate": async () => {
      this.gates.failing = true;
      this.clock.pass(2 * DAY);
      const runs = this.gates.runs.length;
      await this.up(/smoke test/);
      await this.scaleUp(/smoke test/);
      this.gateHasFailed ||= this.gates.runs.length > runs;
      this.gates.failing = false;
    },
    kill: () => this.kill(),
  };
  /** What must have happened at least once. */
  readonly kinds = [...Object.keys(this.events), "deferred", "waited", "stopped"];

  constructor(
    private readonly world: Scenario,
    seed: string,
  ) {
    this.random = new Random(seed);
    this.clock = clockOf(world);
    this.gates = gatesIn(world, () => this.gateRan());
    world.stack.environment.timing = { relapse: 200 };
    world.tap.rules.push((request) => this.judge(request));
  }

  async run(rollouts: number): Promise<void> {
    // Both zones change their clocks in the weeks that follow.
    this.clock.set("2030-03-01T08:00:00Z");
    await this.world.stack.up(this.program());
    for (const name of CLUSTERS) this.oracle.clusters.set(name, { image: this.image, wellSince: this.clock.now() });
    for (let rollout = 1; rollout <= rollouts; rollout++) {
      this.image = `image${rollout}`;
      for (let run = 0; run < TROUBLED_RUNS; run++) {
        await this.up();
        if (this.random.chance(0.6)) await this.happen();
        this.clock.pass(this.random.between(1, 16) * HOUR);
      }
      // The second rollout is overtaken by the third.
      if (rollout !== 2) await this.finish();
    }
    this.check(await this.onEveryMachine(), "some machines lack the image");
    await this.world.stack.refresh();
    const { steps } = await this.world.stack.preview(this.program());
    expect(Object.entries(steps).filter(([, step]) => step !== "same")).toEqual([]);
  }

  private program() {
    const inputsOf = (name: string) => ({
      ...BASE,
      workerNode: { ...BASE.workerNode, imageName: this.image },
      pools: { a: { replicas: this.replicas[name] } },
    });
    const waves = WAVES.map(({ name, soakDays, gate, maxParallel, window, clusters }) => ({
      ...{ name, gate, maxParallel, soak: soakDays && `${soakDays}d` },
      window: window && {
        days: window.days,
        start: `${window.hour}:00`,
        duration: `${window.hours}h`,
        timeZone: window.timeZone,
      },
      clusters: Object.fromEntries(clusters.map((name) => [name, inputsOf(name)])),
    }));
    return fleetOf(waves as never, {
      maxWait: "30m",
      freezes: this.oracle.freezes.length > 0 ? this.oracle.freezes : undefined,
    });
  }

  private note(what: string, kind?: string): void {
    this.trace.push(`${new Date(this.clock.now()).toUTCString()} ${what}`);
    if (kind) this.met[kind] = (this.met[kind] ?? 0) + 1;
  }

  private check(holds: unknown, fault: string): void {
    if (!holds) this.faults.push(fault);
    if (this.faults.length > 0) throw new Error([...this.trace, "", ...this.faults].join("\n"));
  }

  /** Sees each write before the server does. */
  private judge(request: Tapped): void {
    const name = request.path.split("/").at(-1)!;
    const known = this.oracle.clusters.get(name);
    if (!isPatch(request) || !known) return;
    const written = JSON.stringify(request.body.filter?.(({ op }: any) => op !== "test") ?? request.body);
    const image = /image\d+/.exec(written)?.[0];
    if (!image || image === known.image) return;
    const reasons = this.oracle.against(name, image, this.clock.now(), MINUTE);
    this.faults.push(...reasons.map((reason) => `${name} got ${image}, but ${reason}`));
    this.note(`${name} gets ${image}`);
    this.oracle.clusters.set(name, { image, wellSince: this.clock.now() });
    this.onRoll?.();
  }

  private gateRan(): void {
    if (this.oracle.clusters.size === 0) return;
    const { image } = this.oracle.clusters.get(CLUSTERS[0]!)!;
    const reasons = this.oracle.againstSoak(0, image, this.clock.now());
    const isRetry = this.gateHasFailed;
    this.gateHasFailed = false;
    // Pulumi retries a failed resource in every run. That is no fault, but before the soak's end it is no pass either.
    if (isRetry && reasons.length > 0) return this.note("the gate is retried early");
    this.faults.push(...reasons.map((reason) => `the gate ran, but ${reason}`));
    this.oracle.gatePassed = { image, at: this.clock.now() };
    this.note(`the gate passes for ${image}`);
  }

  /** One run. While it sits out a hold, the clock jumps. Only a failure that matches `allowed` is no fault. */
  private async up(allowed?: RegExp): Promise<string | undefined> {
    const { stack } = this.world;
    const flight = inFlight(stack.up(this.program()));
    let seen = 0;
    await waitUntil("the run ends", async () => {
      const holds = stack.last.statuses.slice(seen).filter((status) => /soaks for|opens at|lasts until/.test(status));
      seen = stack.last.statuses.length;
      if (holds.length > 0) {
        this.note(`waits: ${holds[0]}`, "waited");
        this.clock.pass(Math.max(0, Date.parse(holds[0]!.match(/\d{4}-\S+Z/g)!.at(-1)!) + 2000 - this.clock.now()));
      }
      return flight.ended;
    });
    const error = await flight.done.then(
      () => undefined,
      ({ message }: Error) => message,
    );
    const held = stack.last.warnings.filter((warning) => warning.includes("held: ")).length;
    if (error) this.note(`up stops: ${error.split("\n")[0]}`, "stopped");
    else this.note(`up ends, with ${held} held`, held > 0 ? "deferred" : undefined);
    this.check(!error || allowed?.test(error), `up failed: ${error}`);
    return error;
  }

  private async happen(): Promise<void> {
    if (this.deck.length === 0) this.deck = Object.keys(this.events);
    const kind = this.deck.splice(this.random.between(0, this.deck.length - 1), 1)[0]!;
    // Some can happen only while a rollout is under way.
    this.note(kind, (await this.events[kind]!()) === false ? undefined : kind);
  }

  private async scaleUp(allowed?: RegExp): Promise<void> {
    const name = this.random.pick(CLUSTERS.slice(WAVES[0]!.size));
    const wanted = ++this.replicas[name]!;
    await this.up(allowed);
    const ready = (await this.world.platform.machines(name)).filter((machine) => machine.ready);
    this.check(ready.length >= wanted, `${name} was not scaled up to ${wanted}`);
  }

  /** A cluster that has the image while a later wave lacks it, if there is one. */
  private soakingCluster(): string | undefined {
    const has = (name: string) => this.oracle.clusters.get(name)!.image === this.image;
    const wave = WAVES.findIndex(({ clusters }) => !clusters.every(has));
    return wave > 0 ? this.random.pick(WAVES[wave - 1]!.clusters) : undefined;
  }

  private async relapse(): Promise<false | void> {
    const { platform } = this.world;
    const name = this.soakingCluster();
    if (!name) return false;
    const state = this.oracle.clusters.get(name)!;
    await platform.fail(name, "etcd is full");
    state.wellSince = Infinity;
    this.check(await this.up(/etcd is full/), `the trouble of ${name} went unnoticed`);
    await this.scaleUp(/etcd is full/);
    this.clock.pass(this.random.between(1, 30) * HOUR);
    await platform.repair(name);
    state.wellSince = this.clock.now();
  }

  private async rollBack(): Promise<false | void> {
    const { api, platform, stack } = this.world;
    const name = this.soakingCluster();
    if (!name) return false;
    const { topology } = (await api.get(`clusters/${name}`)).spec;
    const value = JSON.parse(JSON.stringify(topology).replaceAll(this.image, "image0"));
    await api.send(
      "PATCH",
      `clusters/${name}`,
      [{ op: "replace", path: "/spec/topology", value }],
      "application/json-patch+json",
    );
    this.oracle.clusters.set(name, { image: "image0", wellSince: this.clock.now() });
    if (waveOf(name) === 0) this.oracle.gatePassed = undefined;
    await eventually(
      () => platform.machines(name),
      (all) => expect(all.filter(({ imageName }) => imageName !== "image0")).toEqual([]),
    );
    this.clock.pass(this.random.between(1, 72) * HOUR);
    this.check(await this.up(/no longer has its change/), `the rollback of ${name} went unnoticed`);
    await stack.refresh();
  }

  /** Kills the next run that replaces a machine, soon after its first such write. */
  private async kill(): Promise<boolean> {
    const { stack, tap } = this.world;
    let error: string | undefined;
    this.onRoll = () => {
      this.onRoll = undefined;
      setTimeout(() => stack.kill(), this.random.between(0, 60));
    };
    for (let runs = 0; runs < 40 && this.onRoll && this.isBehind(); runs++) {
      this.passToOpening();
      error = await this.up(/killed/);
    }
    this.onRoll = undefined;
    await new Promise((resolve) => setTimeout(resolve, 100));
    await tap.drained();
    if (this.random.chance(0.5)) await stack.refresh();
    return error !== undefined;
  }

  private isBehind(): boolean {
    return [...this.oracle.clusters.values()].some(({ image }) => image !== this.image);
  }

  /** As a schedule of runs would, but without those in which the next wave is closed. It comes a little early. */
  private passToOpening(): void {
    const wave = waveOf(CLUSTERS.find((name) => this.oracle.clusters.get(name)!.image !== this.image)!);
    let time = (Math.floor(this.clock.now() / HOUR) + 4) * HOUR;
    while (!this.oracle.isOpen(wave, time)) time += HOUR;
    this.clock.set(time - 10 * MINUTE);
  }

  private async finish(): Promise<void> {
    const frozenUntil = Math.max(this.clock.now(), ...this.oracle.freezes.map(({ to }) => Date.parse(to)));
    while (this.isBehind()) {
      this.check(this.clock.now() < frozenUntil + LONGEST_ROLLOUT, "the rollout does not end");
      this.passToOpening();
      await this.up();
    }
    await this.up();
    this.check(this.world.stack.last.warnings.length === 0, `it still warns: ${this.world.stack.last.warnings[0]}`);
  }

  private async onEveryMachine(): Promise<boolean> {
    const machines = (await Promise.all(CLUSTERS.map((name) => this.world.platform.machines(name)))).flat();
    return machines.every(({ ready, imageName }) => !ready || imageName === this.image);
  }
}
