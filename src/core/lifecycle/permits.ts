import type { AnyLive, Operation, PoolState, Reconciliation } from "../backend";
import type { Declared } from "../declarations";
import { afterScaleUps, change, type Change, fieldChanges } from "../plan/change";
import type { Drift, Evidence, Program, Successor } from "../safety/evidence";
import type { Line, Size } from "../safety/lines";
import { permitOrThrow } from "../safety/authorize";
import type { Permit } from "../safety/permit";
import { shrinking } from "../safety/rules";
import { own, same, sum, valueAt } from "../values";
import { alteredInputs } from "./altered-inputs";
import type { ProviderCall } from "./call";
import { approvedLines, droppedGrowth, lineOf, ofResource, ownLines } from "./compared";
import { awaitSuccessors, grownBy } from "./growth";
import { observeOurs, offlineChanges, planFrom } from "./planning";
import { autoscaledIn, clusterKey, isSized, poolsOf } from "./pools";
import { programBeside, unplannedSuccessors } from "./program";
import type { StoredState } from "./state";

/** What a plan was made from. A create has no state, and an offline plan no live object. */
interface Basis {
  changes: Change[];
  state?: StoredState;
  live?: AnyLive;
}

/** Gathers the evidence for the writes of one create or update. */
export class Permits {
  private readonly pools: PoolState[];
  private readonly sizes: Record<string, Size>;
  private siblings: { successors: Successor[]; program: Program; pools: PoolState[] } = {
    pools: [],
    successors: [],
    program: { state: "carried out" },
  };

  constructor(
    private readonly call: ProviderCall,
    private readonly basis: Basis,
  ) {
    this.pools = (basis.live && poolsOf(call, basis.live)) ?? [];
    this.sizes = call.backend.sizes(call.spec, basis.live);
  }

  /** Refuses now what would be refused later, supposing that each new machine boots. */
  forecast(): void {
    const { changes, live } = this.basis;
    const counts = this.pools.some(({ ready }) => ready !== undefined);
    const successors = this.successors(grownBy(changes), (_pool, written) => (counts ? written : undefined));
    this.decide(this.linesOf(changes), this.pools, live ? [...successors, ...this.later()] : [], this.drift());
  }

  /** Pools that are resources of their own run side by side, so one that shrinks waits for those that grow. */
  async awaitSiblings(operation: Pick<Operation, "until">, inspect: () => Promise<AnyLive | undefined>): Promise<void> {
    const { call } = this;
    if (call.noun !== "pool" || shrinking(this.linesOf(this.basis.changes)).length === 0) return;
    let unplanned: Declared[] = [];
    const planned = await awaitSuccessors(
      call,
      operation,
      ({ urn, cluster }) => urn !== call.urn && cluster === clusterKey(call),
      () => (unplanned = programBeside(call).unplanned).length > 0,
    );
    const seen = planned.length + unplanned.length > 0 ? await inspect() : undefined;
    const pools = ((seen && poolsOf(call, seen)) ?? []).filter(({ pool }) => pool !== call.pool);
    const successors = [...planned, ...unplannedSuccessors(call, unplanned, pools)];
    this.siblings = { successors, pools, program: programBeside(call).program };
  }

  readonly authorize: Reconciliation["authorize"] = (changes, pools, more = []) => {
    const going = shrinking(this.linesOf(this.basis.changes)).map(({ pool }) => pool);
    // A pool that may be empty, and that this plan does not add, was not meant to take another's place.
    const awaited = more.filter((pool) => own(this.sizes, pool)?.min !== 0);
    const names = [...grownBy(this.basis.changes), ...awaited].filter((pool) => !going.includes(pool));
    const readyIn = (pool: string): number | undefined =>
      (pools.find((each) => each.pool === pool) ?? { ready: 0 }).ready;
    const lines = this.linesOf(changes.map((change) => this.recounted(change, pools)));
    return this.decide(lines, pools, [...this.successors(names, readyIn), ...this.siblings.successors]);
  };

  private decide(lines: Line[], pools: PoolState[], successors: Successor[], drift?: Drift): Permit {
    const { call } = this;
    const { state, live } = this.basis;
    const approved = approvedLines(call, state);
    const lost = (pool: string): number =>
      sum(shrinking(lines).map((line) => (line.pool === pool ? (line.machines?.count ?? Infinity) : 0)));
    // In a fleet the machines of a scale-up may come before a roll, which then replaces them too.
    const allowed = (earlier: Line[]): Line[] => (call.context.hints.wave ? afterScaleUps(earlier, earlier) : earlier);
    const evidence: Evidence = {
      announced: allowed(ofResource(call, call.run.announcements.get(call.urn)?.lines ?? [])),
      approved: approved && allowed(approved),
      altered: approved && alteredInputs(call, approved, { exists: !!state }),
      dropped: approved && call.pool === undefined ? droppedGrowth(approved, this.sizes) : [],
      autoscaled: autoscaledIn(state ? call.backend.sizes(state.spec, live) : {}, this.pools),
      drift,
      program: this.siblings.program,
      successors,
      stillServes: [...pools, ...this.siblings.pools].some(
        ({ pool, ready, desired = 0 }) => (ready ?? desired) > 0 && desired > lost(pool),
      ),
      // `locateOurs` has seen the claim, and each write tests it again.
      ownership: {},
    };
    return permitOrThrow({ action: "update", noun: call.backend.noun, lines }, evidence);
  }

  private linesOf(changes: Change[]): Line[] {
    return ownLines(this.call, changes, this.pools);
  }

  /** A write sets a pool's size, so it deletes whatever someone has added since the plan was made. */
  private recounted(change: Change, pools: PoolState[]): Change {
    const { pool, effect, action, edit, machines } = change;
    if (pool === undefined || edit === undefined || (effect !== "scales" && effect !== "deletes")) return change;
    const size = own(this.sizes, pool);
    const [planned = 0, now = 0] = [this.pools, pools].map((all) => all.find((each) => each.pool === pool)?.desired);
    const count = now - (action === "delete" ? 0 : (size?.max ?? Infinity));
    const more = now > planned && count > (effect === "deletes" ? (machines?.count ?? 0) : 0);
    return more ? { ...change, effect: "deletes", machines: { count }, unchecked: [] } : change;
  }

  private successors(pools: string[], readyIn: (pool: string, written: number) => number | undefined): Successor[] {
    const { call } = this;
    return [...new Set(pools)].flatMap((pool) => {
      const size = own(this.sizes, pool);
      const written = isSized(size) ? size.min : 1;
      const subject = call.safe(`pool "${pool}"`);
      const most = isSized(size) ? size.max : undefined;
      return size ? [{ subject, sameCluster: true, written, most, ready: readyIn(pool, written) }] : [];
    });
  }

  private later(): Successor[] {
    const { laterPools = [] } = this.call.run.announcements.get(this.call.urn) ?? {};
    return laterPools.flatMap(({ pool, size, change }): Successor[] => {
      const found = this.pools.find((each) => each.pool === pool);
      const successor = { subject: `pool "${pool}"`, sameCluster: true, written: size };
      if (found ? change === "larger" && (found.desired ?? 0) < size : change)
        return [{ ...successor, comesLater: true }];
      // The first of two steps may have failed.
      const isUnproved = found?.ready !== undefined && (found.owner?.pending || found.owner?.unproved);
      return isUnproved ? [{ ...successor, ready: found.ready }] : [];
    });
  }

  /** What a failed operation may have written is no drift. */
  private drift(): Drift | undefined {
    const { call } = this;
    const { state, live, changes } = this.basis;
    if (!state || !live || !changes.some(({ effect }) => effect === "deletes" || effect === "rolls")) return undefined;
    const ours = [call.spec, ...(state.attempted ? [state.attempted] : [])];
    const observed = observeOurs(call, live, state).spec;
    const drifted = fieldChanges(state.spec, observed, []).filter(({ path, after }) =>
      ours.every((inputs) => !same(after, valueAt(inputs, path))),
    );
    const { fields } = call.mask(change({ effect: "in place", fields: drifted }));
    return {
      fields: fields.map(({ path, after }) => ({ path, now: typeof after === "number" ? after : undefined })),
      asRead: ofResource(
        call,
        offlineChanges(call, state, planFrom(call, state)).map((each) => lineOf(call, each)),
      ),
    };
  }
}
