import type { AnyLive } from "../backend";
import type { ProviderCall } from "./call";
import { readyTime } from "./fleet";
import { locateOurs } from "./ownership";
import { Permits } from "./permits";
import type { State } from "./state";

// A cluster whose workers are awaited after its add-ons.

/** Whether the add-ons may be what its workers lack, so that to wait for them first would be a deadlock. */
export function addonsComeFirst({ backend, spec, context, noun }: ProviderCall, live: AnyLive): boolean {
  if (!context.hints.addons || noun !== "cluster") return false;
  const { notReady, outputs } = backend.observe(live, spec);
  return notReady !== undefined && Object.values(outputs.poolStatus).every(({ ready }) => !ready);
}

/** Lets the resource that follows the add-ons wait for this cluster. */
export function offerWorkers(cluster: ProviderCall, id: string, state: State): void {
  const { addons, wave } = cluster.context.hints;
  if (!addons || cluster.noun !== "cluster") return;
  async function awaitWorkers(urn: string): Promise<number> {
    const call = cluster.about(state.spec, { ...cluster.callerOf(state.spec), urn });
    try {
      const remote = await call.connect();
      const live = await locateOurs(call, remote, id, state, "fresh");
      const owner = call.ownerWith(state.claim);
      const operation = call.operation({ action: "create", owner, resuming: true, onObserved: () => undefined });
      await remote.reconcile(live, [], { ...operation, authorize: new Permits(call, { changes: [], live }).authorize });
      return readyTime(call, remote);
    } catch (error) {
      const advice = "The cluster and its add-ons are kept in the stack. Fix the cause and run `pulumi up` to resume.";
      throw new Error(`${call.explain(error).replace(/\.?$/, ".")}\n${advice}`);
    }
  }
  cluster.run.withAddons.set(id, { leftUnreadyAt: state.leftUnreadyAt, wave, awaitWorkers });
}
