import { sum } from "../../src/core/values";
import { publicClasses, startManagementCluster } from "./management-cluster";
import { Walk } from "./walk";

const [STEPS, SEED] = [Number(process.env.CLASS_STEPS ?? 30), process.env.CLASS_SEED ?? "1"];
const LEAST_EXACT_SHARE = 0.98;

test(
  "for public classes, no line is false, every failing patch is found first, and real rolls are exact",
  async () => {
    const classes = publicClasses();
    const api = await startManagementCluster(classes);
    const walks = classes.map((given) => new Walk(api, given));
    const ends = await Promise.allSettled(walks.map((walk) => walk.run(SEED, STEPS))).finally(api.stop);
    const total = (key: keyof Walk["tally"]) => sum(walks.map(({ tally }) => tally[key]));
    if (process.env.CLASS_STEPS) {
      const rows = walks.map(({ tally }, index) => `${classes[index]!.name}: ${JSON.stringify(tally)}`);
      process.stdout.write(`${[...rows, ...walks.flatMap(({ inexact }) => inexact)].join("\n")}\n`);
    }
    const errors = ends.flatMap((end, index) =>
      end.status === "rejected" ? `${classes[index]!.name}: ${end.reason}` : [],
    );
    expect([...errors, ...walks.flatMap(({ falsehoods }) => falsehoods)]).toEqual([]);
    expect(total("failures")).toBeGreaterThan(0);
    expect(total("exact") / total("rolls")).toBeGreaterThanOrEqual(LEAST_EXACT_SHARE);
  },
  Math.max(1_200_000, STEPS * 30_000),
);
