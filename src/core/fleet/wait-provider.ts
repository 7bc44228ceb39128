import { messageOf } from "../errors";
import type { Provider } from "../lifecycle/provider";
import type { Run } from "../lifecycle/run";
import { STATE_FORMAT } from "../lifecycle/state";
import { copy, type Fields, isUnknown, same } from "../values";
import { recordGate, Soak } from "./soak";
import type { Awaited, WaitOutputs } from "./wait-inputs";

type Inputs = Awaited & { ownUrn: string };

/** One thing that a `Wait` may wait for. */
interface Waiter {
  hasWork(run: { preview: boolean }): boolean | Promise<boolean>;
  wait(report: (status: string) => unknown): Promise<WaitOutputs>;
}

function workers(run: Run, urn: string, id: string, stored: WaitOutputs | undefined): Waiter {
  const cluster = run.withAddons.get(id);
  const awaited = { cluster: id, leftUnreadyAt: cluster?.leftUnreadyAt };
  // A new cluster's soak starts when its workers are ready.
  const join = (readyAt: number | undefined, { changed }: { changed: boolean }): void =>
    cluster?.wave &&
    run.waves.register(urn, { subject: "its add-ons", cluster: id, wave: cluster.wave, readyAt, changed });
  return {
    hasWork() {
      join(stored?.revision, { changed: false });
      if (isUnknown(id) || stored?.awaited?.cluster !== id) return true;
      return awaited.leftUnreadyAt !== undefined && !same(awaited, stored.awaited);
    },
    async wait() {
      if (!cluster) throw new Error("--target leaves out its cluster. Run `pulumi up` without that.");
      const readyAt = await cluster.awaitWorkers(urn);
      const isNew = awaited.leftUnreadyAt !== undefined;
      const revision = isNew ? readyAt : (stored?.revision ?? 0);
      join(revision, { changed: isNew });
      return { revision, awaited };
    },
  };
}

/** It owns nothing on a server, so it has nothing to read or to delete. */
export function provider(run: Run): Provider {
  /** By URN, from `check` until the `diff` that follows it. The `diff` of a refresh follows none. */
  const previews = new Map<string, boolean>();

  function waiterOf(inputs: Inputs, stored?: WaitOutputs): Waiter {
    if (inputs.for === "workers") return workers(run, inputs.ownUrn, inputs.cluster, stored);
    if (inputs.for === "soak") return new Soak(run, inputs.wave, stored);
    const { wave, revision } = inputs;
    return {
      hasWork: () => !same(revision, stored?.revision),
      wait: () => recordGate(run, wave, { pending: false }).then(() => ({ revision })),
    };
  }

  async function wait(inputs: Inputs, stored?: WaitOutputs): Promise<Fields> {
    const { secrets } = run.session;
    const report = (status: string): unknown =>
      run.log("status", inputs.ownUrn, secrets.mask(status).replace(/\s+/g, " ")).catch(() => undefined);
    try {
      return copy({ ...(await waiterOf(inputs, stored).wait(report)), __format: STATE_FORMAT });
    } catch (error) {
      throw new Error(secrets.mask(messageOf(error)));
    }
  }

  return {
    async check(olds, { preview, __provider, ...news }) {
      const inputs = news as unknown as Inputs;
      previews.set(inputs.ownUrn, preview === true);
      // A create gets no `diff`, and the later clusters' previews need to know whether the gate runs.
      if (preview && olds.for === undefined) await waiterOf(inputs).hasWork({ preview: true });
      return { inputs: news };
    },
    async diff(_id, olds, news) {
      const inputs = news as unknown as Inputs;
      const preview = previews.get(inputs.ownUrn);
      if (!previews.delete(inputs.ownUrn)) return { changes: false };
      return { changes: await waiterOf(inputs, olds as unknown as WaitOutputs).hasWork({ preview: preview! }) };
    },
    create: async (inputs) => ({ id: "wait", outs: await wait(inputs as unknown as Inputs) }),
    update: async (_id, olds, news) => ({
      outs: await wait(news as unknown as Inputs, olds as unknown as WaitOutputs),
    }),
    read: (id, props) => Promise.resolve({ id, props }),
    delete: () => Promise.resolve(),
  };
}
