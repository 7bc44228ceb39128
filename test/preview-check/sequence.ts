import { approveFile, reviewFile } from "../support/approval";
import { type Program, type Result, Stack } from "../support/stack";
import { faultsFor, noFault, recovery } from "./faults";
import { falsehoods, isExact, type Line, moved, movesMachines, withControlPlane } from "./oracle";
import { Random } from "./random";
import type { Draft, Event, Machine, OpenSubject, Subject } from "./subject";
import type { Tally } from "./tally";
import { Trace } from "./trace";
import { RunningUp } from "./up";

/** What became of an `up`. */
interface Outcome {
  result: Result;
  error?: string;
  struck: boolean;
  /** The pools that another writer changed meanwhile. */
  disturbed: string[];
}

/** One stack's life: programs, each previewed, run and compared with the machines, with events in between. */
export class Sequence {
  readonly trace = new Trace();
  private subject!: Subject;
  private random!: Random;
  private history: Machine[][] = [[]];
  private lastMovement = 0;
  private held = false;
  private draft?: Draft;
  /** By resource, the pools that it has ever declared. */
  private readonly poolsOf = new Map<string, Set<string>>();
  private last: "passed" | "failed" | "killed" | "refused" = "passed";
  /** What has happened since the last refresh that state does not know. */
  private unseen = { pools: new Set<string>(), drift: false, kill: false };
  /** Pools that have machines, of resources that are not in state, as after a killed create. No refresh finds them. */
  private unrecorded: string[] = [];

  constructor(
    readonly seed: number,
    private readonly tally: Tally,
  ) {}

  /** Stops at the first step that breaks a promise, and returns how. */
  async run(open: OpenSubject, steps: number, isOver: () => boolean): Promise<string[]> {
    this.subject = await open(new Random(`${this.seed}`), (machines) => {
      this.history.push(machines);
      this.lastMovement = Date.now();
    });
    try {
      for (let step = 1; step <= steps && !isOver(); step++) {
        this.random = new Random(`${this.seed}.${step}`);
        this.trace.heading(`step ${step}`);
        this.tally.add("steps");
        const broken = await this.step();
        if (broken.length > 0) return broken;
      }
      return [];
    } finally {
      await this.subject.close();
    }
  }

  private async step(): Promise<string[]> {
    const { subject, random } = this;
    const retrying = this.last === "refused";
    const event = this.last === "passed" && this.draft && random.chance(0.25) && (await subject.interfere?.(random));
    if (event) {
      this.notice(event);
      await subject.settle();
    }
    const behind = this.last !== "passed" || this.stale;
    if (retrying || random.chance(behind ? 0.4 : 0.05)) await this.refresh();
    if (!retrying && (this.last === "passed" || random.chance(0.55))) {
      this.draft = subject.next(random, { unfinished: this.last !== "passed", stale: this.stale });
      this.trace.add("edit", this.draft.edits);
    }
    const broken = await this.previewAndRun(this.draft!, Boolean(event && event.undo));
    if (event && event.undo) {
      await event.undo();
      this.notice({ what: "that is undone", pools: await subject.livePools() });
      await subject.settle();
    }
    return broken;
  }

  private async previewAndRun(draft: Draft, suspended: boolean): Promise<string[]> {
    const { subject, random, unseen } = this;
    const offline = Boolean(subject.offlineEnv) && random.chance(0.1);
    const informed = !offline && !draft.withUnknowns;
    const [staleState, stalePools] = [unseen.kill || suspended, [...unseen.pools]];
    const mayDiffer = staleState || unseen.drift || draft.mayBeRefused;
    this.history = [this.machines];
    this.trace.machines(this.machines);

    const needsTwoSteps = (error = "") =>
      (draft.mayNeedTwoSteps && /only after its cluster|starts with no machine/.test(error)) ||
      error.includes("starts at its autoscaler's minimum");

    const refusal = await this.preview(draft.withUnknowns ?? draft.program, offline);
    const preview = subject.stack.last;
    if (refusal !== undefined) {
      this.tally.add("previews refused");
      // Otherwise the next step refreshes, after which the same program must pass.
      if (draft.mayBeRefused || needsTwoSteps(refusal)) this.draft = subject.revert();
      else this.last = "refused";
      return mayDiffer || needsTwoSteps(refusal) ? [] : ["the preview refused a valid program"];
    }
    const lines = preview.changes;
    this.tally.addLines(lines, informed);
    if (process.env.PREVIEW_INEXACT && informed && lines.some((line) => movesMachines(line) && !isExact(line)))
      process.stdout.write(`INEXACT in sequence ${this.seed}\n${this.trace.lastSteps(2)}\n`);
    for (const [resource, pools] of Object.entries(draft.pools))
      this.poolsOf.set(resource, new Set([...(this.poolsOf.get(resource) ?? []), ...pools]));

    // What was previewed online must be allowed to run under its own review.
    if (!offline) approveFile(subject.stack, reviewFile(subject.stack, draft.program, preview));
    const inFlight = this.booting();
    const { result, error, struck, disturbed } = await this.up(draft.program, suspended || draft.withoutFaults);
    approveFile(subject.stack, undefined);
    const poolsWhere = (...steps: string[]) =>
      [...this.poolsOf].flatMap(([resource, pools]) => (steps.includes(preview.steps[resource]!) ? [...pools] : []));
    const isKept = (pool: string) => Object.values(draft.pools).flat().includes(pool);
    const exempt = [
      ...disturbed,
      // Offline, only what state knew can be true.
      ...(offline ? [...stalePools, ...this.unrecorded] : []),
      ...(offline && staleState ? [...this.history.flat(), ...lines].flatMap(({ pool }) => pool ?? []) : []),
      // A killed run began this. A resource without a change asks the server nothing, so it cannot know.
      ...inFlight.filter((pool) => unseen.kill && !poolsWhere("create", "update", "replace").includes(pool)),
    ];
    const dropped = poolsWhere("delete").filter((pool) => !isKept(pool));
    const ordered = subject.growsFirst ? this.updatedTogether(preview, lines) : [];
    const evidence = { lines, history: this.history, finished: !error, exempt, dropped, ordered };
    const broken = falsehoods(subject.hasControlPlane ? withControlPlane(evidence) : evidence);

    // Pulumi previews the deletion of a resource without asking the provider.
    const unchecked = (mayDiffer && !informed) || (suspended && Object.values(preview.steps).includes("delete"));
    // Without the server, or for a resource's delete, only `up` can find that.
    const late = needsTwoSteps(error) && (!informed || Object.values(preview.steps).includes("delete"));
    if (error && !struck && !unchecked && !late) broken.push("the preview passed, and `up` failed");
    if (!error) broken.push(...(await this.missingPools(draft, result)));
    if (!error && !suspended && !unseen.drift && !unseen.kill) broken.push(...(await this.leftOver(draft.program)));
    this.last = !error ? "passed" : error === "killed" ? "killed" : "failed";
    if (error === "killed") unseen.kill = true;
    this.unrecorded = Object.entries(draft.pools)
      .flatMap(([resource, pools]) => (Object.hasOwn(subject.stack.state, resource) ? [] : pools))
      .filter((name) => this.machines.some(({ pool }) => pool === name));
    if (!error) await this.hold(false);
    if (error && (draft.mayBeRefused || needsTwoSteps(error)) && !struck) this.draft = subject.revert();
    return broken;
  }

  private async preview(program: Program, offline: boolean): Promise<string | undefined> {
    const { stack, offlineEnv } = this.subject;
    const { environment } = stack;
    if (offline) stack.environment = { ...environment, env: offlineEnv! };
    const refusal = await stack.preview(program).then(
      () => undefined,
      (error: Error) => error.message,
    );
    stack.environment = environment;
    if (offline) this.tally.add("previews offline");
    this.trace.command(offline ? "offline" : "preview", stack.last, refusal);
    return refusal;
  }

  private async up(program: Program, withoutFaults = false): Promise<Outcome> {
    const { subject, random } = this;
    const outcome = { struck: false, disturbed: [] as string[] };
    const fault = this.held ? recovery : withoutFaults ? noFault : random.weighted(faultsFor(subject));
    let up!: RunningUp;
    await fault({
      subject,
      random,
      start: () => (up = new RunningUp(subject, program, () => this.lastMovement)),
      hold: (held) => this.hold(held),
      booting: () => this.booting(),
      struck: (name, event) => {
        outcome.struck = true;
        outcome.disturbed.push(...(event?.pools ?? []));
        this.tally.add(`faults: ${name}`);
        this.trace.add("fault", [name]);
        if (event) this.notice(event);
      },
    });
    const error = await up.done;
    await subject.tap?.drained();
    if (subject.tap) Object.assign(subject.tap, { rules: [], requests: [] });
    await subject.settle();
    this.trace.command("up", { ...up.result, lines: [] }, error);
    this.trace.movements(this.history);
    for (const [movement, count] of Object.entries(moved(this.history))) this.tally.add(`machines ${movement}`, count);
    return { ...outcome, result: up.result, error };
  }

  private updatedTogether({ steps }: Result, lines: Line[]): string[][] {
    return Object.keys(steps)
      .filter((resource) => steps[resource] === "update")
      .map((resource) => [...new Set(lines.flatMap((line) => (line.resource === resource && line.pool) || []))]);
  }

  /** A resource without a change sends no request, so only the others can be held to this. */
  private async missingPools({ pools }: Draft, { steps, warnings }: Result): Promise<string[]> {
    const live = await this.subject.livePools();
    return Object.entries(pools)
      .flatMap(([resource, names]) => (steps[resource] === "same" ? [] : names))
      .filter((pool) => !live.includes(pool) && !warnings.some((warning) => warning.includes(`"${pool}"`)))
      .map((pool) => `\`up\` passed without a word about pool ${pool}, which is not there`);
  }

  /** On a copy of the state, so that most steps start from what `up` left. */
  private async leftOver(program: Program): Promise<string[]> {
    const { environment, name, state } = this.subject.stack;
    const copy = Object.assign(new Stack(environment, name), { state: structuredClone(state) });
    for (const [command, run] of Object.entries({
      refresh: () => copy.refresh(),
      preview: () => copy.preview(program),
    })) {
      const result = await run();
      if (Object.values(result.steps).every((step) => step === "same")) continue;
      this.trace.command(command, result);
      return [`after \`up\`, a ${command} is not empty`];
    }
    return [];
  }

  private async refresh(): Promise<void> {
    this.trace.command("refresh", await this.subject.stack.refresh());
    this.tally.add("refreshes");
    this.unseen = { pools: new Set(), drift: false, kill: false };
  }

  private notice({ what, pools = [], drift = false }: Event): void {
    this.trace.add("event", [what]);
    this.tally.add("events");
    for (const pool of pools) this.unseen.pools.add(pool);
    this.unseen.drift ||= drift;
  }

  private async hold(held: boolean): Promise<void> {
    if (held === this.held) return;
    await this.subject.holdMachines!((this.held = held));
    if (!held) await this.subject.settle();
  }

  private get stale(): boolean {
    return this.unseen.pools.size > 0 || this.unseen.drift || this.unseen.kill;
  }

  private get machines(): Machine[] {
    return this.history.at(-1)!;
  }

  private booting(): string[] {
    return [...new Set(this.machines.filter(({ ready }) => !ready).map(({ pool }) => pool))];
  }
}
