import { approvalOf } from "../approval";
import type { AnyLive, PoolState, Remote } from "../backend";
import type { Hold } from "../fleet/hold";
import { isSameStack } from "../owner";
import type { Evidence } from "../safety/evidence";
import type { Line } from "../safety/lines";
import { authorize, Denial } from "../safety/authorize";
import type { Permit } from "../safety/permit";
import type { ProviderCall } from "./call";
import { awaitSuccessors } from "./growth";
import { earlierWavesOfDelete, holdOnDelete } from "./holds";
import { locate, MAY_HAVE_MOVED, otherOwner } from "./ownership";
import { autoscaledIn, clusterKey, poolsOf } from "./pools";
import { programBeforeDelete } from "./program";
import { settingsOf, type State, type Whereabouts } from "./state";
import { checkWorkloads } from "./workloads";

/** An object that is about to be deleted. `call` is about its own inputs. */
export interface Doomed {
  call: ProviderCall;
  remote: Remote;
  id: string;
  state: Whereabouts;
  live: AnyLive;
}

/** A cluster is deleted whole, so no count of its machines is compared. */
function deletionLine(pool: string | undefined, pools: PoolState[] = []): Line {
  const count = pools.find((each) => each.pool === pool)?.desired;
  const what = pool === undefined ? "deleted, with its workloads" : "removed";
  return { action: "delete", effect: "deletes", pool, what, fields: [], machines: { count }, unchecked: [] };
}

type Circumstances = Pick<Evidence, "program" | "successors" | "hold"> & {
  sharedWith?: string;
  /** Whether the program declares this URN. */
  declares: (urn: string) => boolean;
};

function decide(
  { call, remote, id, state, live }: Doomed,
  { program, successors, hold, sharedWith, declares }: Circumstances,
): Permit | Denial {
  const { backend, run, context } = call;
  const pool = call.pool && call.name;
  const pools = poolsOf(call, live);
  const seen = pools ?? [{ pool: call.pool!, ...backend.observe(live, state.spec).outputs.poolStatus[call.pool!] }];
  const line = { ...deletionLine(call.pool, seen), pool };
  const approval = approvalOf(run.session);
  // An approved replacement allows no delete without its create.
  const approved = approval?.deletionsOf(id).filter(({ effect, urn }) => effect !== "replaces" || declares(urn));
  const dropped = [...(approval?.created ?? [])].filter((urn) => !declares(urn));
  // A pool's owner on the server may be from before the stack was renamed.
  const stacks = [
    context.requester,
    backend.identify(live, context).owner ?? context.requester,
    ...(state.earlierStacks ?? []),
  ];
  const isOthers = ({ owner }: PoolState): boolean => !!owner && !stacks.some((stack) => isSameStack(owner, stack));
  return authorize(
    { action: "delete", noun: backend.noun, lines: [line] },
    {
      announced: "by Pulumi",
      approved: approved?.map((each) => ({ ...line, what: each.what, machines: pool ? each.machines : undefined })),
      dropped: dropped.map((urn) => `"${urn.split("::").at(-1)}"`),
      autoscaled: autoscaledIn(backend.sizes(state.spec, live)),
      program,
      successors,
      hold,
      stillServes: seen.some((each) => each.pool !== call.pool && (each.ready ?? each.desired ?? 0) > 0),
      ownership: {
        other: otherOwner(call, remote, live, state.claim),
        sharedWith,
        othersPools: pool ? [] : pools?.filter(isOthers).map(({ pool, owner }) => ({ pool, owner: owner! })),
        forceDestroy: settingsOf(state.spec).forceDestroy === true || run.replacements.forced.has(id),
      },
    },
  );
}

/** Refuses now the delete of a replacement that would be refused later. Returns whether the object will be deleted. */
export function forecastDelete(doomed: Doomed): boolean {
  const answer = decide(doomed, { program: { state: "carried out" }, successors: [], declares: () => true });
  if (answer instanceof Denial && !answer.leavesStack) throw answer;
  return !(answer instanceof Denial);
}

export async function remove(call: ProviderCall, id: string, state: State): Promise<void> {
  // A file that cannot be read is an error even if the object is gone.
  approvalOf(call.run.session);
  const remote = await call.connect();
  const owner = call.ownerWith(state.claim);
  const operation = call.operation({ action: "delete", owner, resuming: false, onObserved: () => undefined });
  const { unseen, ...circumstances } = programBeforeDelete(call, id, state);

  let earlier: Hold | undefined;
  async function ask(successors: Evidence["successors"]): Promise<{ live: AnyLive; permit: Permit } | undefined> {
    let live = await locate(call, remote, id, state, "fresh");
    const needsPools = call.noun === "cluster" ? live && !poolsOf(call, live) : successors.length > 0;
    if (needsPools) live = await locate(call, remote, id, state, "inspected");
    if (!live) {
      if (call.noun === "cluster" && remote.setOwner) await call.warn(`it is gone already. ${MAY_HAVE_MOVED}`);
      return undefined;
    }
    const hold = holdOnDelete(call, remote, id, earlier);
    const answer = decide({ call, remote, id, state, live }, { ...circumstances, successors, hold });
    if (!(answer instanceof Denial)) return { live, permit: answer };
    if (!answer.leavesStack) throw answer;
    return void (await call.warn(answer.message));
  }

  // First without the wait, which a refusal would waste.
  let granted = await ask(unseen ?? []);
  const awaitEarlierWaves = earlierWavesOfDelete(call, id);
  if (granted && awaitEarlierWaves) {
    earlier = await awaitEarlierWaves();
    granted = await ask(unseen ?? []);
  }
  if (granted && unseen) {
    const cluster = clusterKey(call);
    const successors = await awaitSuccessors(call, operation, (each) => each.created || each.cluster === cluster);
    if (successors.length > 0) granted = await ask(successors);
  }
  if (!granted) return;
  await checkWorkloads(call, remote, granted.live, "removal", { preview: false });
  await remote.remove(granted.live, granted.permit, operation);
}
