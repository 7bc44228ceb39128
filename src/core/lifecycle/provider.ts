import type { dynamic } from "@pulumi/pulumi";
import type { Backend } from "../backend";
import type { CommonSpec, Named } from "../common";
import type { Fields } from "../values";
import { create, read, Unfinished, update } from "./operations";
import { check, diff } from "./preview";
import { remove } from "./removal";
import type { Run } from "./run";
import { openInputs, openState, type State } from "./state";
import { Step } from "./step";

export type Provider = Required<Omit<dynamic.ResourceProvider<Fields, Fields>, "configure">>;

/** Pulumi's six calls over one backend. */
export function providerFor<Spec extends Named<CommonSpec>, Live>(
  kind: string,
  backend: Backend<Spec, Live>,
  run: Run,
): Provider {
  const stepFrom = (inputs: Fields, state?: State<Spec>): Step<Spec, Live> => {
    const { caller, spec } = openInputs<Spec>(inputs);
    return new Step(kind, backend, run, caller, spec, state);
  };
  const stepOf = (state: State<Spec>): Step<Spec, Live> =>
    new Step(kind, backend, run, state.caller, state.spec, state);

  async function explained<T>(step: Step<Spec, Live>, call: () => Promise<T>, inputs?: Fields): Promise<T> {
    try {
      return await call();
    } catch (error) {
      const reason = step.explain(error);
      // Only a create and an update pass their inputs.
      if (inputs) run.failed.set(kind, step.name);
      if (!(error instanceof Unfinished)) throw new Error(reason);
      const advice = `The ${backend.noun} is kept in the stack. Fix the cause and run \`pulumi up\` to resume.`;
      const message = `${reason.replace(/\.?$/, ".")}\n${advice}`;
      // This shape makes the engine record the resource. Without `__provider` a later destroy would crash.
      const properties = { ...error.outputs, __provider: inputs?.__provider };
      throw Object.assign(new Error(message), { id: error.id, properties, reasons: [message] });
    }
  }
  const operate = <T>(step: Step<Spec, Live>, call: () => Promise<T>, inputs?: Fields): Promise<T> =>
    run.holdingSlot(step.caller.urn, () => explained(step, call, inputs));

  return {
    async check(olds, news) {
      const step = stepFrom(news);
      return explained(step, () => check(step, openInputs(news).occasion ?? { preview: false }, !olds.__pcdk));
    },
    async diff(id, olds, news) {
      const state = openState<Spec>(olds);
      const step = stepFrom(news, state);
      return explained(step, () => diff(step, id, state));
    },
    async create(inputs) {
      const step = stepFrom(inputs);
      return operate(step, () => create(step), inputs);
    },
    async update(id, olds, news) {
      const state = openState<Spec>(olds);
      const step = stepFrom(news, state);
      return operate(step, () => update(step, id, state), news);
    },
    async read(id, stored = {}) {
      const state = openState<Spec>(stored);
      const step = stepOf(state);
      return explained(step, () => read(step, id, state));
    },
    async delete(id, stored) {
      const state = openState<Spec>(stored);
      const step = stepOf(state);
      return operate(step, () => remove(step, id, state));
    },
  };
}
