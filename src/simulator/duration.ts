const unitSeconds: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };
const term = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/g;

/** Reads a Go duration such as `1h30m`. Anything else is NaN. */
export function secondsOf(duration: string): number {
  const unsigned = duration.replace(/^[-+]/, "");
  if (unsigned !== "0" && (!unsigned || unsigned.replace(term, ""))) return NaN;
  const terms = [...unsigned.matchAll(term)].map(([, amount, unit = ""]) => Number(amount) * (unitSeconds[unit] ?? 0));
  return terms.reduce((total, seconds) => total + seconds, 0) * (duration.startsWith("-") ? -1 : 1);
}

/** Writes a duration as Go does: 300 is `5m0s`. */
export function durationOf(seconds: number): string {
  if (seconds < 0) return `-${durationOf(-seconds)}`;
  if (seconds > 0 && seconds < 1) return `${Number((seconds * 1000).toFixed(6))}ms`;
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours ? `${hours}h` : ""}${seconds >= 60 ? `${minutes}m` : ""}${Number((seconds % 60).toFixed(9))}s`;
}
