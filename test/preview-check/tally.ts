import { isExact, type Line, movesMachines } from "./oracle";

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
      if (!informed) continue;
      const kinds = ["informed lines", ...(movesMachines(line) ? ["informed lines that move machines"] : [])];
      for (const kind of kinds) {
        this.add(kind);
        if (isExact(line)) this.add(`${kind}: exact`);
      }
      for (const reason of new Set(line.unchecked)) this.add(`informed lines: not exact, ${reason}`);
    }
  }

  get exactShare(): number {
    return this.of("informed lines: exact") / this.of("informed lines");
  }

  toString(): string {
    const rows = [...this.counts].sort(([a], [b]) => a.localeCompare(b));
    return [
      ...rows.map(([name, count]) => `${String(count).padStart(7)}  ${name}`),
      `${(100 * this.exactShare).toFixed(1).padStart(6)}%  of the informed lines (online, all inputs known) are exact`,
    ].join("\n");
  }
}
