import { approvalOf } from "../approval";
import type { AnyLive, Remote } from "../backend";
import { messageOf, Refusal } from "../errors";
import { hasStatus } from "../http/error";
import { isRequester, isSameStack } from "../owner";
import { change, type Change, refuseImpossible } from "../plan/change";
import { own } from "../values";
import type { ProviderCall } from "./call";
import { consult, dryRun, preflight } from "./consult";
import { joinWaveLater } from "./fleet";
import { awaitTurnToCreate, foreseeTurnToCreate } from "./holds";
import { refuseMissingAdoptee, takeover } from "./ownership";
import { offline } from "./planning";
import { clusterKey } from "./pools";
import { recordPoolSizes } from "./records";
import { forecastDelete } from "./removal";
import { passOnForce } from "./replacement";
import { checkWorkloads } from "./workloads";

const FORCED = "exists, and this stack owns it. `--replace` deletes it and creates it again";
const WITH_CLUSTER = "goes with its cluster, and is created again";

/** The plan of a create whose name is free, or becomes free when `replacing` is deleted. */
async function planNew(call: ProviderCall, remote: Remote, preview: boolean, replacing?: AnyLive): Promise<Change[]> {
  const changes = refuseImpossible(call.backend.creation(call.spec));
  // Any other create of an `up` is asked about just before its write.
  if (preview || replacing) await preflight(call, remote, undefined, changes, { preview, replacing });
  if (!preview && call.caller.deleteBeforeReplace)
    call.run.replacements.noteRehearsal(call.urn, { preflighted: replacing !== undefined });
  return changes;
}

/**
 * The line of a replacement that the engine makes without `diff`, which shows only in the object being ours already:
 * under `--replace`, `replaceWith` or `replacementTrigger`, or with the cluster in `deletedWith`.
 */
function replacementWithoutDiff(call: ProviderCall, remote: Remote, live: AnyLive): Change | undefined {
  const { backend, spec, caller, context, pool, run, urn } = call;
  const { id, uid, firstUid = uid, owner } = backend.identify(live, context);
  const observed = backend.observe(live, spec);
  const cluster = clusterKey(call, observed.spec);
  if (
    pool !== undefined &&
    isSameStack(owner, context.requester) &&
    run.replacements.deletingFirst(undefined, cluster)
  ) {
    const count = own(observed.outputs.poolStatus, pool)?.desired;
    return change({ effect: "replaces", pool, note: WITH_CLUSTER, machines: { count } });
  }
  // Only `setOwner` clears `pending`.
  if (!caller.deleteBeforeReplace || !isRequester(owner, context.requester) || (owner.pending && remote.setOwner))
    return undefined;
  passOnForce(call, id);
  forecastDelete({ call, remote, id, live, state: { spec, uid: firstUid, claim: owner.claim, place: remote.place } });
  const old = { id, uid: firstUid, name: spec.name, live };
  run.replacements.note({ urn, noun: backend.noun, cluster, deletesFirst: true, old });
  return change({ effect: "replaces", pool, note: FORCED, unchecked: ["unpublished"] });
}

async function planOnline(call: ProviderCall, remote: Remote, preview: boolean): Promise<Change[]> {
  const { backend, spec, caller, context, pool, run } = call;
  const replacement = run.replacements.of(call.urn);
  const first = replacement?.deletesFirst || (pool && run.replacements.deletingFirst(undefined, clusterKey(call)));
  const replaced = first ? replacement?.old : undefined;
  let live = await remote.find(spec, spec.adopt || !preview ? "shared" : "listed");
  if (!live) {
    refuseMissingAdoptee(spec);
    if (preview || caller.deleteBeforeReplace) {
      await dryRun(call, remote, undefined, []).catch(async (error: unknown) => {
        live = hasStatus(error, 409) ? await remote.find(spec, "fresh") : undefined;
        if (!live) throw error;
      });
    }
    if (!live) return planNew(call, remote, preview, replaced?.live);
  }
  const { uid, firstUid = uid, owner } = backend.identify(live, context);
  const forced = replacement ? undefined : replacementWithoutDiff(call, remote, live);
  const takeOver = async (found: AnyLive): Promise<Change[]> => {
    const { changes, ...terms } = await takeover(call, remote, found);
    if (preview) await preflight(call, remote, terms.live, changes, { preview });
    const lines = [adoption(call, terms), ...changes];
    await recordPoolSizes(call, lines, terms.live, backend.observe(terms.live, spec).outputs);
    return lines;
  };
  // Once the object is deleted, a create could not adopt it by its uid. So that is no rehearsal.
  if (forced && typeof spec.adopt === "string") return [forced, ...(await takeOver(live))];
  // A pool that goes with its cluster is in that one's count.
  if (forced && preview && !(pool && run.replacements.deletingFirst(undefined, clusterKey(call))))
    await checkWorkloads(call, remote, live, "removal", { preview, successor: pool ? backend.creation(spec) : [] });
  if (forced || (replaced && [uid, firstUid].includes(replaced.uid))) {
    // The server validates a create before it finds that the name is taken.
    await dryRun(call, remote, undefined, [], owner?.claim).catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
    });
    return [...(forced ? [forced] : []), ...(await planNew(call, remote, preview, live))];
  }
  const changes = await takeOver(live);
  if (!preview) run.replacements.noteRehearsal(call.urn, { preflighted: false });
  return changes;
}

export const adoption = (
  { pool }: { pool?: string },
  { adopting, warnings }: { adopting: boolean; warnings: string[] },
): Change =>
  change({
    action: "adopt",
    effect: "in place",
    pool,
    note: adopting ? undefined : "by this resource, as it exists already",
    recovers: !adopting,
    warnings,
  });

function planOffline(call: ProviderCall, handedOver: boolean): Change[] {
  const { backend, spec, pool } = call;
  const unsure = change({ action: "adopt", effect: "in place", pool, unchecked: ["offline"] });
  // How the pool differs from its new declaration is applied, and only the server knows that.
  if (handedOver) return (["deletes", "rolls", "scales"] as const).map((effect) => ({ ...unsure, effect }));
  if (!spec.adopt) return backend.creation(spec);
  const creation = spec.adopt === true ? backend.creation(spec).filter(({ effect }) => effect === "scales") : [];
  return [unsure, ...creation.map(offline)];
}

/** What a create will do. Where it may follow a delete, all that can refuse it is asked now, also in `up`. */
export async function planCreate(call: ProviderCall, preview: boolean): Promise<Change[]> {
  const { spec, caller, pool, run } = call;
  const fate = pool && run.fateOfPool(String(spec.cluster), pool);
  // In `up` the machines are gone by now, and the pool had better come back.
  if (fate === "deleted" && preview) {
    throw new Refusal(
      "its cluster deletes a pool of this name in the same run, with its machines. The cluster hands a pool over " +
        "only to a NodePool with a plain `name` that is given the Cluster before any `await`. Otherwise move it in " +
        "two steps: deploy the NodePool with `adopt: true`, then remove the entry from `pools`.",
    );
  }
  const ask = (remote: Remote): Promise<Change[]> => planOnline(call, remote, preview);
  if (preview) {
    const changes = await consult(call, ask);
    if (changes) await foreseeTurnToCreate(call);
    joinWaveLater(call);
    return changes ?? planOffline(call, fate === "handedOver");
  }
  if (caller.deleteBeforeReplace) {
    await awaitTurnToCreate(call);
    return call
      .connect()
      .then(ask)
      .catch((error: unknown) => {
        if (error instanceof Refusal) throw error;
        throw new Error(`nothing was deleted or created, since the create could not be checked: ${messageOf(error)}`);
      });
  }
  // An approved review has the lines of a preview, which asked the server.
  const mayExist = spec.adopt || fate === "handedOver" || approvalOf(run.session);
  return (mayExist ? await consult(call, ask) : undefined) ?? planOffline(call, fate === "handedOver");
}
