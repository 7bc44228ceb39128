import { Sequence } from "./sequence";
import type { OpenSubject } from "./subject";
import { Tally } from "./tally";

const STEPS_PER_SEQUENCE = 10;
const LEAST_EXACT_SHARE = 0.95;

export interface CheckOptions {
  steps: number;
  /** Of the first sequence. The others count up from it. */
  seed?: number;
  /** How many sequences run at once. */
  lanes?: number;
}

export interface Report {
  tally: Tally;
  /** For each sequence that broke a promise: how, and its trace. */
  failures: string[];
}

export async function runCheck(open: OpenSubject, { steps, seed = 1, lanes = 4 }: CheckOptions): Promise<Report> {
  const report: Report = { tally: new Tally(), failures: [] };
  let started = 0;
  async function lane(): Promise<void> {
    while (started * STEPS_PER_SEQUENCE < steps) {
      const length = Math.min(STEPS_PER_SEQUENCE, steps - started * STEPS_PER_SEQUENCE);
      const sequence = new Sequence(seed + started++, report.tally);
      const broken = await sequence.run(open, length).catch((error) => [`the step threw ${error.stack}`]);
      sequence.trace.add("BROKEN", broken);
      const story = `PREVIEW_REPLAY=${sequence.seed}\n${sequence.trace}\n`;
      if (broken.length > 0) report.failures.push(story);
      // At once, so that a long run can be followed.
      if (process.env.PREVIEW_REPLAY || (process.env.PREVIEW_STEPS && broken.length > 0)) process.stdout.write(story);
    }
  }
  await Promise.all(Array.from({ length: lanes }, lane));
  report.tally.add("sequences that broke a promise", report.failures.length);
  return report;
}

/** What is wrong with a run, if anything. */
export const complaints = ({ tally, failures }: Report): string[] => [
  ...failures,
  ...(tally.exactShare >= LEAST_EXACT_SHARE ? [] : [`too few lines are exact:\n${tally}`]),
];

/**
 * The check as a test. PREVIEW_STEPS and PREVIEW_SEED replace its options and print the tally.
 * PREVIEW_REPLAY runs the one sequence with that seed and prints its trace: the same choices, not the same timing.
 */
export function previewCheck(name: string, open: OpenSubject, options: CheckOptions): void {
  const { PREVIEW_STEPS, PREVIEW_SEED, PREVIEW_REPLAY } = process.env;
  const steps = PREVIEW_REPLAY ? STEPS_PER_SEQUENCE : Number(PREVIEW_STEPS ?? options.steps);
  const seed = Number(PREVIEW_REPLAY ?? PREVIEW_SEED ?? options.seed ?? 1);
  test(
    `${name}: the preview is true in ${steps} generated steps`,
    async () => {
      const report = await runCheck(open, { ...options, steps, seed });
      if (PREVIEW_STEPS) process.stdout.write(`${name}\n${report.tally}\n`);
      // The share of one sequence's lines means little.
      const found = PREVIEW_REPLAY ? report.failures : complaints(report);
      if (found.length > 0)
        throw new Error(PREVIEW_STEPS || PREVIEW_REPLAY ? "see the output above" : found.join("\n"));
    },
    Math.max(600_000, steps * 10_000),
  );
}
