import { Random } from "../preview-check/random";
import { suite } from "../support/suite";
import { caseOf } from "./cases";
import { findingsIn, openCluster } from "./cluster";
import { clusterName } from "./launch";
import { observe } from "./observe";
import { judge } from "./oracle";

/** `DRAIN_CASES=3,17` runs those alone. The first clusters' names are left to the other tests. */
const CASES =
  process.env.DRAIN_CASES?.split(",").map(Number) ??
  Array.from({ length: suite === "many-drains" ? 120 : 12 }, (_, index) => index + 10);
const SEED = process.env.DRAIN_SEED ?? "1";
/** Most of a case's time is Cluster API's pause between two looks at a drain. */
const AT_ONCE = 24;

async function check(index: number) {
  const generated = caseOf(new Random(`${SEED}/${index}`));
  const cluster = await openCluster(clusterName(index), generated.before);
  try {
    const { apps, local } = await cluster.run(generated.apps);
    const findings = findingsIn(await cluster.stack.preview(cluster.program(generated.after)));
    const placed = (await cluster.pods()).map(
      ({ metadata, spec }) => `${metadata.name} on ${spec.nodeName.slice(0, 4)}`,
    );
    const outcome = await observe(cluster, generated, apps, local);
    const { faults, counts } = judge(findings, outcome);
    const sets = (_key: string, value: unknown) => (value instanceof Set ? [...value] : value);
    const story = JSON.stringify(
      { ...generated, apps, placed, findings: findings.map(({ text }) => text), outcome },
      sets,
    );
    return { counts, faults: faults.length > 0 ? [`case ${index}: ${faults.join("; ")}\n${story}`] : [] };
  } finally {
    await cluster.close();
  }
}

test("every hang and every loss is named, and nothing certain proves wrong", async () => {
  const [queue, faults, totals] = [[...CASES], [] as string[], {} as Record<string, number>];
  async function lane() {
    for (let index; (index = queue.shift()) !== undefined;) {
      const result = await check(index).catch((error) => ({ counts: {}, faults: [`case ${index}: ${error.stack}`] }));
      faults.push(...result.faults);
      for (const [what, count] of Object.entries<number>({ cases: 1, ...result.counts }))
        totals[what] = (totals[what] ?? 0) + count;
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  process.stderr.write(`${JSON.stringify(totals, null, 2)}\n`);
  expect(faults).toEqual([]);
  if (process.env.DRAIN_CASES) return;
  for (const what of ["workloads that held up a drain", "pods and volumes lost", "certain findings"])
    expect(totals[what]).toBeGreaterThan(0);
}, 3_600_000);
