import { loadProvider } from "../../src/backends";
import { secretPathsIn } from "../../src/cli/stack";
import type { Declared } from "../../src/core/declarations";
import type { Provider } from "../../src/core/lifecycle/provider";
import { type Log, Run } from "../../src/core/lifecycle/run";
import { type ChangeRecord, parseRecord, type PlanRecord } from "../../src/core/plan/record";
import { isSecret } from "../../src/core/secret-signature";
import type { Environment } from "../../src/core/session";
import { systemClock } from "../../src/core/time";
import { copy, hasUnknown, type Path, UNKNOWN } from "../../src/core/values";
import { realServers } from "./platform";

export interface Resource {
  /** Default: "pcd:Cluster". */
  kind?: string;
  /** A function gets the ids of the resources before it, and runs after them. */
  inputs: Record<string, any> | ((ids: Record<string, string>, preview: boolean) => Record<string, any>);
  secrets?: (string | number)[][];
  /** With `wave`, it runs after the resources of earlier waves. */
  hints?: Record<string, any>;
  deleteBeforeReplace?: boolean;
  /** If any resource has this, it alone orders them. `ended` gives the outputs of another, unless they are unknown. */
  after?: (ended: (name: string) => Promise<any>) => Promise<unknown>;
  /** For a pool: the name of its cluster in the program. */
  cluster?: string;
}

export type Program = Record<string, Resource>;

export interface Entry {
  kind: string;
  id: string;
  inputs: any;
  outputs: any;
  failed?: boolean;
  /** The inputs that a refresh marked as secret. Default: those that the program did. */
  encrypted?: Path[];
}

export interface Result {
  /** By resource: "same", "create", "update", "replace" or "delete". */
  steps: Record<string, string>;
  lines: string[];
  /** The plan as data, each change with the name of its resource in the program. */
  changes: (ChangeRecord & { resource: string; wave?: PlanRecord["wave"] })[];
  /** `resource` is its name in the program, and `inStack` the record's own field of that name. */
  records: (Omit<PlanRecord, "resource"> & { resource: string; inStack?: PlanRecord["resource"] })[];
  warnings: string[];
  statuses: string[];
}

const emptyResult = (): Result => ({ steps: {}, lines: [], changes: [], records: [], warnings: [], statuses: [] });

/** For simulators and fakes. */
export const FAST = {
  firstRetry: 5,
  poll: 80,
  watchEcho: 500,
  changeToShow: 600,
  rollToShow: 20_000,
  slotWait: 200,
  relapse: 600,
};

/** Real controllers get the timings that the package ships with. */
export const DEFAULT_TIMING = realServers ? {} : FAST;

/**
 * Calls the provider in process as Pulumi's engine does, each command in a new run. The end-to-end tests hold the
 * same behaviour against the real CLI.
 */
export class Stack {
  state: Record<string, Entry> = {};
  /** Of the latest command, also while it runs and if it failed. */
  last = emptyResult();
  /** Added to the time that the provider sees. */
  skew = 0;
  /** As `--continue-on-error`: the deletes run although a step failed. */
  continueOnError = false;
  /** As `--target`: the other resources are left as they are. */
  targets?: string[];
  /** By kind, beside the package's own. */
  providers: Record<string, Provider> = {};
  private killCurrent?: () => void;
  private advanced = new AbortController();

  constructor(
    public environment: Environment,
    public name = "test",
    readonly organization?: string,
  ) {}

  preview(program: Program): Promise<Result> {
    return this.command((run, declared) => this.deploy(run, declared, program, true));
  }

  up(program: Program): Promise<Result> {
    return this.command((run, declared) => this.deploy(run, declared, program, false));
  }

  destroy(): Promise<Result> {
    return this.up({});
  }

  refresh(): Promise<Result> {
    return this.command((run) =>
      settle(
        Object.entries(this.state).map(async ([name, entry]) => {
          const provider = this.providerOf(entry.kind, run);
          const { id, props, inputs }: any = await provider.read(entry.id, copy(entry.outputs));
          const changes = id && (await provider.diff(id, stored(props), copy(entry.inputs))).changes;
          const kept = inputs ? opened(stored(inputs)) : { inputs: entry.inputs, encrypted: entry.encrypted };
          this.last.steps[name] = !id ? "delete" : changes ? "update" : "same";
          if (id) this.state[name] = { kind: entry.kind, id, outputs: stored(props), ...kept };
          else delete this.state[name];
        }),
      ),
    );
  }

  /** Stops the running command dead, as SIGKILL would: it rejects, and what had not returned is not recorded. */
  kill(): void {
    this.killCurrent?.();
  }

  /** Lets this much time pass for the provider, so that its pauses and deadlines within it end now. */
  advance(ms: number): void {
    const { advanced } = this;
    this.skew += ms;
    this.advanced = new AbortController();
    advanced.abort();
  }

  private providerOf(kind: string, run: Run): Provider {
    return this.providers[kind] ?? loadProvider(kind, run);
  }

  private async command(work: (run: Run, declared: Declared[]) => Promise<void>): Promise<Result> {
    const result = (this.last = emptyResult());
    const over = new AbortController();
    const forever = new Promise<never>(() => undefined);
    const clock = {
      now: () => systemClock.now() + this.skew,
      sleep: async (ms: number, signal?: AbortSignal) => {
        const due = clock.now() + ms;
        const ends = [over.signal, ...(signal ? [signal] : [])];
        do await systemClock.sleep(due - clock.now(), AbortSignal.any([...ends, this.advanced.signal]));
        while (clock.now() < due && !ends.some(({ aborted }) => aborted));
        if (over.signal.aborted) await forever;
      },
    };
    const timing = { ...DEFAULT_TIMING, ...this.environment.timing };
    const env = { PCDK_PLAN: "json", ...this.environment.env };
    const declared: Declared[] = [];
    const log: Log = async (level, urn, message) => {
      const [record, resource] = [parseRecord(message), urn.replace(/^urn:/, "")];
      if (record) {
        result.records.push({ ...record, resource, inStack: record.resource });
        result.changes.push(...(record.changes ?? []).map((change) => ({ ...change, resource, wave: record.wave })));
      } else if (level === "info") result.lines.push(...message.split("\n"));
      else result[level === "status" ? "statuses" : "warnings"].push(message);
    };
    const run = new Run({ clock, ...this.environment, env, timing }, log, () => declared);
    const killed = new Promise<never>((_resolve, reject) => {
      this.killCurrent = () => {
        // The dead run keeps the old object, so nothing that it still does is recorded.
        this.state = { ...this.state };
        reject(new Error("killed"));
      };
    });
    try {
      await Promise.race([work(run, declared), killed]);
      return result;
    } finally {
      this.killCurrent = undefined;
      over.abort();
      await run.session.close();
    }
  }

  private async deploy(run: Run, declared: Declared[], program: Program, preview: boolean): Promise<void> {
    const { state, last } = this;
    const ids: Record<string, string> = {};
    const replaced: Entry[] = [];
    for (const [name, { kind = "pcd:Cluster", inputs, hints, cluster }] of Object.entries(program)) {
      const member =
        hints?.wave && !cluster && !preview ? { inputs: { name, ...inputs }, secrets: [], hints } : undefined;
      const size = cluster ? { name, ...(inputs as (ids: object) => object)({}) } : undefined;
      if (/(Cluster|Pool)$/.test(kind))
        declared.push({ key: name, kind, name, urn: `urn:${name}`, cluster, member, size });
    }
    const report = (name: string, succeeded: boolean) => {
      const { uid, claim, unproved } = state[name]?.outputs.__state ?? {};
      const parts = succeeded ? { exists: true, uid, claim, unproved: unproved?.created } : { exists: false };
      if (!preview) Object.assign(declared.find(({ key }) => key === name) ?? {}, parts);
    };
    const failures: unknown[] = [];
    const remove = async (entry: Entry) => this.providerOf(entry.kind, run).delete(entry.id, copy(entry.outputs));

    const step = async (
      name: string,
      { kind = "pcd:Cluster", inputs, secrets = [], hints = {}, deleteBeforeReplace }: Resource,
    ) => {
      if (this.targets && !this.targets.includes(name)) return void (ids[name] = state[name]!.id);
      const provider = this.providerOf(kind, run);
      const __pcdk = {
        organization: this.organization,
        project: "infra",
        stack: this.name,
        name,
        urn: `urn:${name}`,
        secrets,
        hints,
        deleteBeforeReplace,
      };
      const given = typeof inputs === "function" ? inputs(ids, preview) : inputs;
      const check = async (olds: any) => {
        const checked = await provider.check(
          olds,
          copy({ name, ...given, __pcdk: { ...__pcdk, options: { preview, defaultName: given.name === undefined } } }),
        );
        if (checked.failures?.length) throw new Error(checked.failures.map(({ reason }) => reason).join("\n"));
        return stored(checked.inputs);
      };
      const old = Object.hasOwn(state, name) ? state[name] : undefined;
      let news = await check(copy(old?.inputs) ?? {});
      const diff = old && (await provider.diff(old.id, copy(old.outputs), copy(news)));
      const op = !old ? "create" : diff?.replaces?.length ? "replace" : diff?.changes || old.failed ? "update" : "same";
      last.steps[name] = op;
      if (op === "replace") news = await check({});
      ids[name] = old && op !== "replace" ? old.id : UNKNOWN;
      if (preview) return;
      if (hasUnknown(news)) throw new Error("the engine never runs an operation on unknown inputs");
      if (op === "same") return void (state[name] = { ...old!, inputs: news, encrypted: undefined });
      if (op === "replace" && deleteBeforeReplace) {
        await remove(old!);
        delete state[name];
      }
      try {
        const { id = old?.id, outs }: any =
          op === "update"
            ? await provider.update(old!.id, copy(old!.outputs), copy(news))
            : await provider.create(copy(news));
        state[name] = { kind, id: (ids[name] = id), inputs: news, outputs: stored(outs) };
        if (op === "replace" && !deleteBeforeReplace) replaced.push(old!);
      } catch (error: any) {
        const { __provider, ...outputs } = error.properties ?? {};
        const kept = op === "update" ? { inputs: old!.inputs, encrypted: old!.encrypted } : { inputs: news };
        if (error.id) state[name] = { kind, id: error.id, ...kept, outputs: stored(outputs), failed: true };
        throw error;
      }
    };

    const started = new Map<string, Promise<any>>();
    async function inOrder(name: string, continues: boolean) {
      try {
        await program[name]!.after?.((other) => ended(other, continues));
        if (failures.length > 0 && !continues) throw failures[0];
        await step(name, program[name]!);
      } catch (error) {
        report(name, false);
        failures.push(error);
        throw error;
      }
      report(name, true);
      return preview && last.steps[name] !== "same" ? undefined : state[name]!.outputs;
    }
    const ended = (name: string, continues: boolean) =>
      (started.has(name)
        ? started
        : started.set(
            name,
            Promise.resolve().then(() => inOrder(name, continues)),
          )
      ).get(name)!;
    const isOrdered = Object.values(program).some(({ after }) => after);
    if (isOrdered) await Promise.allSettled(Object.keys(program).map((name) => ended(name, this.continueOnError)));
    if (isOrdered && failures.length > 0 && !this.continueOnError) throw failures[0];

    for (const dependent of isOrdered ? [] : [false, true]) {
      const resources = Object.entries(program).filter(
        ([, { inputs }]) => (typeof inputs === "function") === dependent,
      );
      const waveOf = ([, { hints }]: [string, Resource]): number => hints?.wave?.index ?? 0;
      for (const wave of [...new Set(resources.map(waveOf))].sort((a, b) => a - b)) {
        const members = resources.filter((resource) => waveOf(resource) === wave);
        const skips = failures.length > 0;
        const reported = async ([name, resource]: [string, Resource]) => {
          if (skips) return report(name, false);
          try {
            await step(name, resource);
            report(name, true);
          } catch (error) {
            report(name, false);
            if (!this.continueOnError) throw error;
            failures.push(error);
          }
        };
        await settle(members.map(reported));
      }
    }
    for (const pools of [true, false])
      await settle(replaced.filter(({ kind }) => kind.endsWith("Pool") === pools).map(remove));
    for (const pools of [true, false]) {
      const leaving = Object.entries(state).filter(
        ([name, { kind }]) => !Object.hasOwn(program, name) && kind.endsWith("Pool") === pools,
      );
      await settle(
        leaving.map(async ([name, entry]) => {
          last.steps[name] = "delete";
          if (preview) return;
          await remove(entry);
          delete state[name];
        }),
      );
    }
    if (failures.length > 0) throw failures[0];
  }
}

/** The engine lets running steps end before it reports a failure. */
async function settle(steps: Promise<unknown>[]): Promise<void> {
  const failure = (await Promise.allSettled(steps)).find((result) => result.status === "rejected");
  if (failure) throw failure.reason;
}

/** Pulumi cannot store `undefined`: it loses the resource or hangs. */
function stored(value: any): any {
  const strict = (key: string, item: unknown) => {
    if (item === undefined) throw new Error(`"${key}" is undefined in what goes to the engine`);
    return item;
  };
  return JSON.parse(JSON.stringify(value, strict));
}

/** The engine remembers which inputs are marked as secret, and gives a dynamic provider their plain values. */
function opened(marked: unknown): Pick<Entry, "inputs" | "encrypted"> {
  const inputs = JSON.parse(JSON.stringify(marked), (_key, item) => (isSecret(item) ? item.value : item));
  return { inputs, encrypted: secretPathsIn(marked) };
}

/** The message of a command that must fail. */
export const failure = (command: Promise<unknown>): Promise<string> =>
  command.then(
    () => Promise.reject(new Error("the command succeeded")),
    (error: Error) => error.message,
  );
