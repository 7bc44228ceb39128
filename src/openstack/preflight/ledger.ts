import { sum } from "../../core/values";
import type { ClusterChange } from "./demand";
import type { Need } from "./peak";
import type { Estimate } from "./resources";
import type { Quota } from "./wire";

/** What a change of this run takes of one resource. */
interface Share extends Estimate, Pick<ClusterChange, "wave"> {
  finished?: boolean;
}

/** One resource as a change will find it. */
export interface Room {
  limit: number;
  /** Below 0 if the limit was lowered under the use. */
  free: number;
  /** How much of `free` the run's other changes take: surely at the start, at the end and at any time, and at most. */
  taken: { start: number; end: number; least: number; most: number };
  /** How many of them take some, and whether any does so at the same time. */
  others: number;
  concurrent: boolean;
}

/** The sum of the first `count` in that order. */
const sumOf = (numbers: number[], count: number, order: 1 | -1): number =>
  sum(numbers.toSorted((a, b) => order * (a - b)).slice(0, count));

/** One resource of one project, with what the changes of a run take of it. */
export class Ledger {
  private readonly shares = new Map<string, Share>();
  private reading?: Quota;
  /** The use without any of `shares`. */
  private base = 0;

  record({ key, wave, finished }: ClusterChange, need: Estimate): void {
    const share: Share = { ...need, wave };
    this.shares.set(key, share);
    const finish = (): unknown => (share.finished = true);
    void finished?.then(finish, finish);
  }

  roomFor({ key, wave }: ClusterChange, quota: Quota): Room {
    this.shares.delete(key);
    if (quota !== this.reading) this.rebase(quota);
    const shares = [...this.shares.values()];
    // A cluster outside any wave starts with the first wave that has changes.
    const first = Math.min(wave?.index ?? Infinity, ...shares.map((share) => share.wave?.index ?? Infinity));
    const turn = (other: Share["wave"]): number => other?.index ?? first;
    const before = shares.filter((share) => share.finished || turn(share.wave) < turn(wave));
    const beside = shares.filter((share) => !share.finished && turn(share.wave) === turn(wave));

    // Of a wave's other clusters only so many are under way at once, and the rest have finished or not begun.
    const slots = (wave?.maxParallel ?? Infinity) - 1;
    const total = (bound: keyof Estimate, held: (need: Need) => number, idle: (need: Need) => number): number => {
      const extras = (inWave: boolean): number[] =>
        beside.filter((share) => !!share.wave === inWave).map((share) => held(share[bound]) - idle(share[bound]));
      const base = sum(before.map((share) => share[bound].end)) + sum(beside.map((share) => idle(share[bound])));
      return base + sum(extras(false)) + sumOf(extras(true), slots, bound === "low" ? 1 : -1);
    };
    const left = ({ end }: Need): number => end;
    const freed = ({ end }: Need): number => Math.min(0, end);
    const taken = {
      start: total("low", ({ start }) => start, freed),
      end: total("low", left, left),
      least: total("low", freed, freed),
      most: total("high", ({ most }) => Math.max(0, most), left),
    };
    const takers = [...before.filter(({ high }) => high.end > 0), ...beside.filter(({ high }) => high.most > 0)];
    return {
      limit: quota.limit,
      free: quota.limit - this.base,
      taken,
      others: takers.length,
      concurrent: slots > 0 && beside.some(({ high }) => high.most > high.end),
    };
  }

  /** A new reading includes the changes that have finished, and an unknown part of those under way. */
  private rebase(quota: Quota): void {
    for (const [key, share] of this.shares) {
      if (!share.finished) continue;
      this.base += share.high.end;
      this.shares.delete(key);
    }
    this.base = this.shares.size > 0 ? Math.min(this.base, quota.used) : quota.used;
    this.reading = quota;
  }
}
