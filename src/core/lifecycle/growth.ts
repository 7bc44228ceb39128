import type { AnyLive, Operation } from "../backend";
import type { Change } from "../plan/change";
import { counted } from "../plan/render";
import type { Successor } from "../safety/evidence";
import { entriesOf, keysOf, own } from "../values";
import type { Readiness } from "../wait";
import type { ProviderCall } from "./call";
import { locate } from "./ownership";
import { autoscaledIn, clusterKey, poolsOf } from "./pools";
import type { Growth, State } from "./state";
import type { Growing, Proof } from "./successors";

// A resource as the successor of another: what it adds, and whether that is ready.

/** The pools that these changes add, grow or take over. */
export const grownBy = (changes: Change[]): string[] =>
  changes.flatMap(({ pool, action, effect }) =>
    pool !== undefined && action !== "resume" && (effect === "scales" || action === "adopt") ? [pool] : [],
  );

/** What earlier runs may have left unproved. A killed one recorded nothing, and its write no longer reads as growth. */
export function earlierGrowth(
  { backend, spec }: ProviderCall,
  { unproved, unfinished, spec: olds }: State,
): Growth | undefined {
  const [before, sizes] = [backend.sizes(olds), backend.sizes(spec)];
  const [wasAutoscaled, isAutoscaled] = [before, sizes].map((all) => autoscaledIn(all));
  // New bounds resize nothing.
  const grown = entriesOf(sizes)
    .filter(([pool]) => !own(wasAutoscaled, pool) || !own(isAutoscaled, pool))
    .filter(([pool, { min }]) => min > (unfinished ? 0 : (own(before, pool)?.min ?? 0)));
  const pools = [...(unproved?.pools ?? []), ...grown.map(([pool]) => pool)];
  return unproved || pools.length > 0 ? { ...unproved, pools } : undefined;
}

/** What the changes add, with what an earlier operation left unproved. */
export function growthOf(
  { backend, spec }: ProviderCall,
  changes: Change[],
  earlier: Partial<Growth> | undefined,
): Growth | undefined {
  if (changes.length === 0 && !earlier) return undefined;
  const named = [...grownBy(changes), ...(earlier?.pools ?? [])];
  const pools = keysOf(backend.sizes(spec)).filter(
    (pool) => (earlier?.created && !earlier.pools) || named.includes(pool),
  );
  return earlier?.created || pools.length > 0 ? { created: earlier?.created, pools } : undefined;
}

function proofIn(call: ProviderCall, growth: Growth, live: AnyLive): Proof {
  const { backend, spec, name, noun } = call;
  const { settled, notReady, outputs } = backend.observe(live, spec);
  const [sizes, pools] = [backend.sizes(spec, live), poolsOf(call, live)];
  const successors = growth.pools.map((pool) => {
    const state = pools ? (pools.find((other) => other.pool === pool) ?? { ready: 0 }) : own(outputs.poolStatus, pool);
    const subject = call.safe(noun === "pool" ? `pool "${pool}"` : `pool "${pool}" of the cluster "${name}"`);
    return { subject, written: own(sizes, pool)?.min ?? 0, most: own(sizes, pool)?.max, ready: state?.ready };
  });
  const waited = (spec.waitFor ?? "workers") === "workers" && !call.context.hints.addons;
  const trouble =
    growth.created && noun === "cluster" && !waited && !settled && call.safe(notReady ?? "it is not ready");
  return {
    // The cluster comes first. One that has no status yet would otherwise read as a server that hides its counts.
    successors: trouble ? [{ subject: `the cluster "${name}"`, written: 0, trouble }, ...successors] : successors,
    settled,
  };
}

const isShort = ({ trouble, ready, written }: Proof["successors"][number]): boolean =>
  trouble !== undefined || (ready !== undefined && ready < written);

const isProved = (successor: Proof["successors"][number]): boolean =>
  !isShort(successor) && (successor.ready !== undefined || successor.written === 0);

/** What state must remember. Where the server never counts machines, there is nothing to wait for in a later run. */
export function stillUnproved(call: ProviderCall, growth: Growth | undefined, live: AnyLive): Growth | undefined {
  const proof = growth && proofIn(call, growth, live);
  return proof?.successors.some((each) => isShort(each) || (!proof.settled && !isProved(each))) ? growth : undefined;
}

/** Tells the run what this resource adds. `done` is its state, once it has no operation left. */
export function noteGrowth(
  call: ProviderCall,
  growth: Growth | undefined,
  done?: { id: string; state: State; inThisRun: boolean },
): void {
  const { urn, noun, name, run } = call;
  if (!growth) return run.successors.note(urn);
  const subject = `the ${noun} "${name}"`;
  const { clock, timing } = run.session;
  let latest: { proof: Promise<Proof>; until: number } | undefined;
  /** All the deletes of a run share each read, and none is made once it is proved. */
  function shared(): Promise<Proof> {
    if (latest && clock.now() < latest.until) return latest.proof;
    const read = (latest = { proof: inspect(done!), until: Infinity });
    const expire = (): number => (read.until = clock.now() + timing.poll / 2);
    read.proof.then(({ successors }) => successors.every(isProved) || expire(), expire);
    return read.proof;
  }
  async function inspect({ id, state, inThisRun }: NonNullable<typeof done>): Promise<Proof> {
    const live = await locate(call, await call.connect(), id, state, "inspected");
    if (!live)
      return { successors: [{ subject, written: 0, trouble: "it was deleted outside Pulumi" }], settled: true };
    const { successors, settled } = proofIn(call, growth!, live);
    // Where the server hides the counts, running `up` again is how a user says that they have looked.
    return { successors: successors.filter((each) => inThisRun || !settled || isShort(each)), settled };
  }
  const about = { urn, subject, cluster: clusterKey(call), created: growth.created === true };
  run.successors.note(urn, { ...about, started: !!done, inspect: done && shared });
}

const NOT_STARTED = "Pulumi has not started it (raise --parallel, or make this one `dependsOn` it)";

const describe = ({ subject, trouble, ready = 0, written }: Successor): Readiness => ({
  state: "waiting",
  awaited: `${subject}, which may take its place, is not ready`,
  detail: trouble ?? `${ready} of ${counted(written, "machine")}`,
});

/**
 * Waits, whatever `waitFor` says, until the chosen resources are ready or will not be, and returns what they show then.
 * The engine starts none after a failure, or while its slots are full, so that is waited for only briefly.
 */
export async function awaitSuccessors(
  call: ProviderCall,
  operation: Pick<Operation, "until">,
  isChosen: (growing: Growing) => boolean,
  /** Whether a resource that may grow has yet to be planned. It is asked at every look. */
  awaitsPlans: () => boolean = () => false,
): Promise<Successor[]> {
  const { run } = call;
  const { clock, timing } = run.session;
  const [cluster, startedBy] = [clusterKey(call), clock.now() + timing.slotWait];
  async function proofOf({ urn, subject, started, inspect }: Growing): Promise<Proof> {
    if (inspect) return inspect();
    const failed = run.declarations()?.some((declared) => declared.urn === urn && declared.exists === false);
    const trouble = failed ? "it failed" : started ? "its machines are on their way" : NOT_STARTED;
    return {
      successors: [{ subject, written: 0, trouble }],
      settled: !!failed || (!started && clock.now() >= startedBy),
    };
  }
  let found: Successor[] = [];
  await operation.until(async (overdue) => {
    if (awaitsPlans() && !overdue && clock.now() < startedBy)
      return { state: "waiting", awaited: "the other pools are not planned", recheckIn: timing.poll / 5 };
    const proofs = await Promise.all(
      run.successors
        .all()
        .filter(isChosen)
        .map(async (growing) => {
          const { successors, settled } = await proofOf(growing);
          return successors.map((each) => ({ ...each, sameCluster: growing.cluster === cluster, settled }));
        }),
    );
    const unproved = (found = proofs.flat()).filter((each) => !isProved(each)) as (Successor & { settled: boolean })[];
    return overdue || unproved.length === 0 || unproved.some(({ settled }) => settled)
      ? { state: "ready" }
      : describe(unproved[0]!);
  });
  return found;
}
