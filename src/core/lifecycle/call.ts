import type { Backend, Context, Operation, Owner, Remote } from "../backend";
import type { CommonSpec, Named } from "../common";
import { type Change, RefusedChanges, worstFirst } from "../plan/change";
import { messageOf } from "../errors";
import { planLine, subjectOf } from "../plan/render";
import { redact, secretValues } from "../secrets";
import { parseDuration } from "../time";
import { isUnknown, type Path } from "../values";
import { waitUntil } from "../wait";
import type { Run } from "./run";
import type { Caller, State } from "./state";

const DEFAULT_TIMEOUTS = { create: "45m", update: "60m", delete: "20m" };
const LONGEST_MESSAGE = 8_000;

/** One call from the engine, about one resource. Everything it says passes through here, and loses its secrets. */
export class ProviderCall<Spec extends Named<CommonSpec>, Live> {
  readonly context: Context;
  readonly secretPaths: Path[];
  readonly secrets: string[];

  constructor(
    readonly kind: string,
    readonly backend: Backend<Spec, Live>,
    readonly run: Run,
    readonly caller: Caller,
    public spec: Spec,
    state?: State<Spec>,
  ) {
    const { project, stack, name, hints } = caller;
    this.context = { requester: { project, stack, name }, hints };
    const paths = [...caller.secrets, ...(state?.caller.secrets ?? [])];
    this.secretPaths = [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
    this.secrets = [spec, state?.spec, state?.attempted].flatMap((inputs) => secretValues(inputs, paths));
  }

  /** Stands for the object that a create by this name would take. */
  get resourceKey(): string {
    return `${this.kind} ${this.spec.name}`;
  }

  get name(): string {
    const { name } = this.spec;
    return this.safe(typeof name === "string" && !isUnknown(name) ? name : this.caller.name);
  }

  /** The same call, about other inputs. */
  about(spec: Spec): ProviderCall<Spec, Live> {
    const call = new ProviderCall(this.kind, this.backend, this.run, this.caller, spec);
    call.secrets.push(...this.secrets);
    return call;
  }

  ownerWith(claim: string): Owner {
    return { ...this.context.requester, claim };
  }

  async connect(): Promise<Remote<Spec, Live>> {
    return this.backend.connect(this.spec, this.run.session, this.context);
  }

  /** Without secrets, and without anything that a terminal or Pulumi's colouring would act on. */
  safe(text: string): string {
    return redact(text, [...this.secrets, ...this.run.session.credentials])
      .slice(0, LONGEST_MESSAGE)
      .replace(/[^\P{Cc}\n]|[\u2028\u2029]/gu, " ")
      .replaceAll("<{%", "<{ %");
  }

  explain(error: unknown): string {
    const message = error instanceof RefusedChanges ? error.changes.map(subjectOf).join("\n") : messageOf(error);
    return `${this.backend.noun} "${this.name}": ${this.safe(message)}`;
  }

  async warn(message: string): Promise<void> {
    await this.run.log("warning", this.caller.urn, this.explain(message));
  }

  async announce(changes: Change[]): Promise<void> {
    const lines = worstFirst(changes).map((change) => this.safe(planLine(this.name.replace(/\s/g, "_"), change)));
    const level = changes.some(({ effect }) => effect === "replaces") ? "warning" : "info";
    if (lines.length > 0) await this.run.log(level, this.caller.urn, lines.join("\n"));
    for (const warning of new Set(changes.flatMap(({ warnings = [] }) => warnings))) await this.warn(warning);
  }

  operation(facts: Pick<Operation<Spec, Live>, "action" | "owner" | "resuming" | "onObserved">): Operation<Spec, Live> {
    const { clock, timing } = this.run.session;
    const allowed = this.spec.timeouts?.[facts.action] ?? DEFAULT_TIMEOUTS[facts.action];
    const deadline = clock.now() + parseDuration(allowed)!;
    const report = (status: string): void => void this.run.log("status", this.caller.urn, this.safe(status));
    return {
      ...facts,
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
