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

function groupByFleet<T>(items: T[], waveOf: (item: T) => Share["wave"]): Map<string | undefined, T[]> {
  const groups = new Map<string | undefined, T[]>();
  for (const item of items) {
    const fleet = waveOf(item)?.fleet;
    if (groups.has(fleet)) groups.get(fleet)!.push(item);
    else groups.set(fleet, [item]);
  }
  return groups;
}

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
    // In each fleet the first wave with changes starts at once, as does a cluster outside any fleet.
    const pending = [wave, ...shares.filter(({ finished }) => !finished).map((share) => share.wave)];
    const turns = new Map<Share["wave"], number>();
    for (const waves of groupByFleet(pending, (each) => each).values()) {
      const indexes = [...new Set(waves.map((each) => each?.index ?? 0))].sort((a, b) => a - b);
      for (const each of waves) turns.set(each, indexes.indexOf(each?.index ?? 0));
    }
    const before = shares.filter((share) => share.finished || turns.get(share.wave)! < turns.get(wave)!);
    const beside = shares.filter((share) => !share.finished && turns.get(share.wave) === turns.get(wave));

    // Only so many of a wave's clusters are under way at once. The rest have finished, or not begun.
    const slotsOf = (other: Share["wave"]): number =>
      (other?.maxParallel ?? Infinity) - Number(other?.fleet === wave?.fleet);
    const groups = [...groupByFleet(beside, (share) => share.wave).values()];
    const total = (bound: keyof Estimate, held: (need: Need) => number, idle: (need: Need) => number): number => {
      const extra = (group: Share[]): number => {
        const extras = group.map((share) => held(share[bound]) - idle(share[bound]));
        return sum(extras.sort((a, b) => (bound === "low" ? a - b : b - a)).slice(0, slotsOf(group[0]!.wave)));
      };
      const ended = sum(before.map((share) => share[bound].end));
      return ended + sum(beside.map((share) => idle(share[bound]))) + sum(groups.map(extra));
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
      concurrent: beside.some((share) => slotsOf(share.wave) > 0 && share.high.most > share.high.end),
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
