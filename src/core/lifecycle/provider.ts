import type { dynamic } from "@pulumi/pulumi";
import type { Backend } from "../backend";
import type { Fields, Path } from "../values";
import { check } from "./check";
import { diff } from "./diff";
import { lateInputs } from "./late-inputs";
import { create, Unfinished } from "./operations";
import { read } from "./refresh";
import { remove } from "./removal";
import type { Run } from "./run";
import { openInputs, openState, type State } from "./state";
import { update } from "./update";
import { ProviderCall } from "./call";

export type Provider = Required<Omit<dynamic.ResourceProvider<Fields, Fields>, "configure">>;

/** Pulumi's six calls over one backend. */
export function providerFor(kind: string, backend: Backend, run: Run): Provider {
  const callFrom = (inputs: Fields, state?: State, secrets: Path[] = []): ProviderCall => {
    const { caller, spec } = openInputs(inputs);
    return new ProviderCall(kind, backend, run, { ...caller, secrets: [...caller.secrets, ...secrets] }, spec, state);
  };
  const callOf = (state: State): ProviderCall => new ProviderCall(kind, backend, run, state.caller, state.spec, state);

  async function explained<T>(call: ProviderCall, work: () => Promise<T>, inputs?: Fields): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const reason = call.explain(error);
      if (!(error instanceof Unfinished)) throw new Error(reason);
      const advice = `The ${backend.noun} is kept in the stack. Fix the cause and run \`pulumi up\` to resume.`;
      const message = `${reason.replace(/\.?$/, ".")}\n${advice}`;
      // This shape makes the engine record the resource. Without `__provider` a later destroy would crash.
      const properties = { ...error.outputs, __provider: inputs?.__provider };
      throw Object.assign(new Error(message), { id: error.id, properties, reasons: [message] });
    } finally {
      // Only a create and an update pass their inputs.
      if (inputs) run.slots.finish(call.urn);
    }
  }
  const operate = <T>(call: ProviderCall, work: () => Promise<T>, inputs?: Fields): Promise<T> =>
    run.slots.hold(call.urn, () => explained(call, work, inputs));

  return {
    async check(olds, news) {
      const { secrets, ignored } = lateInputs(olds, news);
      const call = callFrom(news, undefined, secrets);
      const previous = olds.__pcdk ? openInputs(olds) : undefined;
      return explained(call, () => check(call, { ...openInputs(news).options, ignored }, previous));
    },
    async diff(id, olds, news) {
      const state = openState(olds);
      const call = callFrom(news, state);
      return explained(call, () => diff(call, id, state));
    },
    async create(inputs) {
      const call = callFrom(inputs);
      return operate(call, () => create(call), inputs);
    },
    async update(id, olds, news) {
      const state = openState(olds);
      const call = callFrom(news, state);
      return operate(call, () => update(call, id, state), news);
    },
    async read(id, stored = {}) {
      const state = openState(stored);
      const call = callOf(state);
      return explained(call, () => read(call, id, state));
    },
    async delete(id, stored) {
      const state = openState(stored);
      const call = callOf(state);
      return operate(call, () => remove(call, id, state));
    },
  };
}
