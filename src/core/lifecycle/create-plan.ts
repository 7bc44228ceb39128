import type { Remote } from "../backend";
import type { CommonSpec, Named } from "../common";
import { messageOf, Refusal } from "../errors";
import { hasStatus } from "../http/error";
import { isRequester } from "../owner";
import { change, type Change, refuseImpossible } from "../plan/change";
import type { ProviderCall } from "./call";
import { consult, dryRun, preflight } from "./consult";
import { assertEarlierWavesHealthy, awaitTurn } from "./fleet";
import { refuseMissingAdoptee, takeover } from "./ownership";
import { offline } from "./planning";

const FORCED = "exists, and this stack owns it. `--replace` deletes it and creates it again";

/** The plan of a create whose name is free, or becomes free when `replacing` is deleted. */
async function planNew<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
  preview: boolean,
  replacing?: Live,
): Promise<Change[]> {
  const changes = refuseImpossible(call.backend.creation(call.spec));
  // Any other create of an `up` is asked about just before its write.
  if (preview || replacing) await preflight(call, remote, undefined, changes, { preview, replacing });
  if (replacing) call.run.notePreflight(call.urn);
  return changes;
}

async function planOnline<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
  preview: boolean,
): Promise<Change[]> {
  const { backend, spec, caller, context, pool } = call;
  const replaced = caller.deleteBeforeReplace ? call.run.replacedBy(call.urn) : undefined;
  let live = await remote.find(spec, spec.adopt || !preview ? "shared" : "listed");
  if (!live) {
    refuseMissingAdoptee(spec);
    if (preview || caller.deleteBeforeReplace) {
      await dryRun(call, remote, undefined, []).catch(async (error: unknown) => {
        live = hasStatus(error, 409) ? await remote.find(spec, "fresh") : undefined;
        if (!live) throw error;
      });
    }
    if (!live) return planNew(call, remote, preview, replaced?.live as Live | undefined);
  }
  const { uid, owner } = backend.identify(live, context);
  // `up --replace` skips diff, so it shows only in the object being ours already. Only `setOwner` clears `pending`.
  const ours = isRequester(owner, context.requester) && !(owner.pending && remote.setOwner);
  const forced = caller.deleteBeforeReplace && ours && !replaced;
  const warning = forced ? [change({ effect: "replaces", pool, note: FORCED, unchecked: ["unpublished"] })] : [];
  if (forced || replaced?.uid === uid) {
    // The server validates a create before it finds that the name is taken.
    await dryRun(call, remote, undefined, [], owner?.claim).catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
    });
    if (replaced || !spec.adopt) return [...warning, ...(await planNew(call, remote, preview, live))];
  }
  const { adopting, changes } = takeover(call, live);
  if (preview) await preflight(call, remote, live, changes, { preview });
  const note = adopting ? undefined : "by this resource, as it exists already";
  return [...warning, change({ action: "adopt", effect: "in place", pool, note }), ...changes];
}

function planOffline<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  handedOver: boolean,
): Change[] {
  const { backend, spec, pool } = call;
  const adoption = change({ action: "adopt", effect: "in place", pool, unchecked: ["offline"] });
  // How the pool differs from its new declaration is applied, and only the server knows that.
  if (handedOver) return (["deletes", "rolls", "scales"] as const).map((effect) => ({ ...adoption, effect }));
  if (!spec.adopt) return backend.creation(spec);
  const creation = spec.adopt === true ? backend.creation(spec).filter(({ effect }) => effect === "scales") : [];
  return [adoption, ...creation.map(offline)];
}

/** What a create will do. Where it may follow a delete, all that can refuse it is asked now, also in `up`. */
export async function planCreate<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  preview: boolean,
): Promise<Change[]> {
  const { spec, caller, pool, run } = call;
  const fate = pool && run.fateOfPool(String((spec as { cluster?: unknown }).cluster), pool);
  // In `up` the machines are gone by now, and the pool had better come back.
  if (fate === "deleted" && preview) {
    throw new Refusal(
      "its cluster deletes a pool of this name in the same run, with its machines. The cluster hands a pool over " +
        "only to a NodePool with a plain `name` that is given the Cluster before any `await`. Otherwise move it in " +
        "two steps: deploy the NodePool with `adopt: true`, then remove the entry from `pools`.",
    );
  }
  const ask = (remote: Remote<Spec, Live>): Promise<Change[]> => planOnline(call, remote, preview);
  if (preview) {
    const changes = await consult(call, ask);
    if (changes) await awaitTurn(call, preview);
    return changes ?? planOffline(call, fate === "handedOver");
  }
  await awaitTurn(call, preview);
  if (caller.deleteBeforeReplace) {
    await assertEarlierWavesHealthy(call);
    return call
      .connect()
      .then(ask)
      .catch((error: unknown) => {
        if (error instanceof Refusal) throw error;
        throw new Error(`nothing was deleted or created, since the create could not be checked: ${messageOf(error)}`);
      });
  }
  const mayExist = spec.adopt || fate === "handedOver";
  return (mayExist ? await consult(call, ask) : undefined) ?? planOffline(call, fate === "handedOver");
}
