import { isExact, type Line, movesMachines } from "./oracle";

/** Of the lines that move machines, in previews that were online with every input known. */
export interface Share {
  steps: number;
  lines: number;
  exact: number;
}

/** What a run of the check has covered, as counts by name. */
export class Tally {
  private readonly counts = new Map<string, number>();

  add(name: string, count = 1): void {
    this.counts.set(name, this.of(name) + count);
  }

  of(name: string): number {
    return this.counts.get(name) ?? 0;
  }

  /** `informed`: the preview was made online, and every input was known. */
  addLines(lines: Line[], informed: boolean): void {
    for (const line of lines) {
      this.add("lines");
      this.add(`lines: ${line.effect}`);
      if (!informed || !movesMachines(line)) continue;
      this.add("informed lines that move machines");
      if (isExact(line)) this.add("informed lines that move machines: exact");
      for (const reason of new Set(line.unchecked)) this.add(`informed lines that move machines: ${reason}`);
    }
  }

  get share(): Share {
    const [lines, exact] = ["", ": exact"].map((kind) => this.of(`informed lines that move machines${kind}`));
    return { steps: this.of("steps"), lines: lines!, exact: exact! };
  }

  toString(): string {
    const rows = [...this.counts].sort(([a], [b]) => a.localeCompare(b));
    return rows.map(([name, count]) => `${String(count).padStart(7)}  ${name}`).join("\n");
  }
}
