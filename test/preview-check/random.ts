import { createHash } from "node:crypto";

export type Weighted<T> = [weight: number, value: T][];

/** Choices that depend on the seed alone. Each step has its own, so one step's timing cannot shift the next one's. */
export class Random {
  private drawn = 0;

  constructor(private readonly seed: string) {}

  fraction(): number {
    return createHash("sha256").update(`${this.seed}/${this.drawn++}`).digest().readUInt32BE() / 2 ** 32;
  }

  /** From `least` to `most`, both included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(values: readonly T[]): T {
    return values[this.between(0, values.length - 1)]!;
  }

  /** One of `values` that differs from `current`. */
  other<T>(values: readonly T[], current: unknown): T {
    return this.pick(values.filter((value) => JSON.stringify(value) !== JSON.stringify(current)));
  }

  weighted<T>(choices: Weighted<T>): T {
    let left = this.fraction() * choices.reduce((sum, [weight]) => sum + weight, 0);
    return choices.find(([weight]) => (left -= weight) < 0)![1];
  }
}
