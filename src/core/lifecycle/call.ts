import type { AnySpec, Backend, Context, Operation, Owner, Remote } from "../backend";
import { messageOf } from "../errors";
import { type Change, RefusedChanges, worstFirst } from "../plan/change";
import { declaredBy } from "../plan/declared";
import { hiddenPaths } from "../plan/live-values";
import { maskChange } from "../plan/mask";
import { formatRecord, type PlanRecord, RECORD_HEADING, recordOf, type WarningKind, waveSchema } from "../plan/record";
import { planHeading, planLine, subjectOf, WARNING_PREFIXES } from "../plan/render";
import { redact } from "../redact";
import { secretKeys, secretValues } from "../secrets";
import { withoutRunnerCommands } from "../text";
import { parseDuration } from "../time";
import { isUnknown, type Path } from "../values";
import { waitUntil } from "../wait";
import type { Run } from "./run";
import type { Caller, State } from "./state";

const DEFAULT_TIMEOUTS = { create: "45m", update: "60m", delete: "20m" };
const LONGEST_MESSAGE = 8_000;

/** Without anything that a terminal, a CI runner or Pulumi's colouring would act on. */
const inert = (text: string): string =>
  withoutRunnerCommands(text.replace(/[^\P{Cc}\n]|[\u2028\u2029]/gu, " ").replaceAll("<{%", "<{ %"));

/** One call from the engine, about one resource. All its output passes through here, where secrets are masked. */
export class ProviderCall {
  readonly context: Context;
  readonly secretPaths: Path[];
  /** This resource's secrets, with the keys and the small numbers that are not masked in the whole run. */
  private readonly ownSecrets: string[] = [];

  constructor(
    readonly kind: string,
    readonly backend: Backend,
    readonly run: Run,
    readonly caller: Caller,
    public spec: AnySpec,
    state?: State & { outputs?: unknown },
  ) {
    const { organization, project, stack, name, hints } = caller;
    this.context = { requester: { ...(organization && { organization }), project, stack, name }, hints };
    const paths = [...caller.secrets, ...(state?.caller.secrets ?? [])];
    this.secretPaths = [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
    this.addInputs(spec, caller);
    if (!state) return;
    this.addInputs(state.spec, state.caller);
    this.addInputs(state.attempted, state.caller);
    run.session.secrets.addPlain(state.outputs);
  }

  /** Tells the run which of these values are secret, and which are plain. */
  addInputs(inputs: AnySpec | undefined, paths: Pick<Caller, "secrets" | "observed">): void {
    this.run.session.secrets.addInputs(inputs, paths);
    this.ownSecrets.push(...secretValues(inputs, paths.secrets), ...secretKeys(inputs, paths.secrets));
  }

  /** What state must record beside inputs that may have come from the server. */
  callerOf(observed: AnySpec): Caller {
    const hidden = hiddenPaths(observed, this.run.session.secrets, this.secretPaths);
    return { ...this.caller, secrets: this.secretPaths, observed: hidden.length > 0 ? hidden : undefined };
  }

  get urn(): string {
    return this.caller.urn;
  }

  get noun(): string {
    return this.backend.noun;
  }

  get name(): string {
    const { name } = this.spec;
    return inert(redact(typeof name === "string" && !isUnknown(name) ? name : this.caller.name, this.ownSecrets));
  }

  /** The `pool` of a change to the resource as a whole. */
  get pool(): string | undefined {
    return this.backend.noun === "pool" ? this.spec.name : undefined;
  }

  /** The same call, about other inputs. */
  about(spec: AnySpec, caller = this.caller): ProviderCall {
    // The run has met these inputs, with the paths that are secret in them. With ours it would take some for plain.
    const call = new ProviderCall(this.kind, this.backend, this.run, caller, this.spec);
    call.spec = spec;
    call.ownSecrets.push(...this.ownSecrets);
    return call;
  }

  ownerWith(claim: string): Owner {
    return { ...this.context.requester, claim };
  }

  async connect(): Promise<Remote> {
    return this.backend.connect(this.spec, this.run.session, this.context);
  }

  /** A server's words were masked as they arrived. Ours may quote an input. */
  private readonly maskText = (text: string): string => redact(this.run.session.secrets.mask(text), this.ownSecrets);

  safe(text: string): string {
    return inert(this.maskText(text).slice(0, LONGEST_MESSAGE));
  }

  mask(change: Change): Change {
    return maskChange(change, { paths: this.secretPaths, secrets: this.run.session.secrets, maskText: this.maskText });
  }

  subjectOf(change: Change): string {
    return subjectOf(this.mask(change));
  }

  messageOf(error: unknown): string {
    if (!(error instanceof RefusedChanges)) return messageOf(error);
    return error.changes.map((change) => this.subjectOf(change)).join("\n");
  }

  explain(error: unknown): string {
    return `${this.noun} "${this.name}": ${this.safe(this.messageOf(error))}`;
  }

  /** With `cluster`, a pool speaks of that cluster and not of itself. */
  async warn(message: string, kind?: WarningKind, cluster?: string): Promise<void> {
    const text = kind ? `${WARNING_PREFIXES[kind]}: ${message}` : message;
    await this.run.log("warning", this.urn, cluster ? this.safe(`cluster "${cluster}": ${text}`) : this.explain(text));
    if (kind) await this.record({ warning: { kind, text: this.safe(text) } });
  }

  /** A status that is lost does no harm, so this never rejects. */
  async report(status: string): Promise<void> {
    await this.run.log("status", this.urn, this.safe(status).replace(/\s+/g, " ")).catch(() => undefined);
  }

  get printsRecords(): boolean {
    return this.run.session.env.PCDK_PLAN?.trim().toLowerCase() === "json";
  }

  async record(parts: Omit<PlanRecord, "version" | "name" | "wave">): Promise<void> {
    if (!this.printsRecords) return;
    const line = formatRecord({ name: this.name, wave: waveSchema.safeParse(this.caller.hints.wave).data, ...parts });
    await this.run.log("info", this.urn, line, RECORD_HEADING);
  }

  async announce(changes: Change[]): Promise<void> {
    if (changes.length === 0) return;
    const masked = worstFirst(changes).map((change) => this.mask(change));
    const lines = masked.map((change) => inert(planLine(this.name.replace(/\s/g, "_"), change)));
    const level = changes.some(({ effect }) => effect === "replaces") ? "warning" : "info";
    await this.run.log(level, this.urn, lines.join("\n"), planHeading(masked));
    await this.record({ changes: masked.map((line) => ({ ...recordOf(line), declared: declaredBy(this, line) })) });
    for (const warning of new Set(masked.flatMap(({ warnings = [] }) => warnings))) await this.warn(warning);
  }

  operation(given: Pick<Operation, "action" | "owner" | "resuming" | "onObserved">): Operation {
    const { clock, timing } = this.run.session;
    const allowed = this.spec.timeouts?.[given.action] ?? DEFAULT_TIMEOUTS[given.action];
    const deadline = clock.now() + parseDuration(allowed)!;
    const report = (status: string): Promise<void> => this.report(status);
    return {
      ...given,
      ...this.context,
      spec: this.spec,
      warn: (message) => this.warn(message),
      until: async (look, subscribe) => {
        const unchecked = await waitUntil(look, { clock, timing, deadline, allowed, report, subscribe });
        if (unchecked) await this.warn(unchecked);
      },
    };
  }
}
