import { join } from "node:path";
import type { Change } from "../../src/core/plan/change";
import { RULES } from "../../src/core/safety/rules";
import { backend as cluster } from "../../src/pcd/cluster-backend";
import { runFolder } from "../servers/client";
import { runCheck } from "./check";
import { addToRun, judgeRun } from "./gate";
import { openPcd } from "./pcd";

afterEach(() => jest.restoreAllMocks());

/** Passes each change of the cluster's plan through `mistake`. The same plan drives the preview and `up`. */
const misplan = (mistake: (change: Change) => Partial<Change> | false) => () => {
  const { plan } = cluster;
  jest
    .spyOn(cluster, "plan")
    .mockImplementation((...args) => plan(...args).map((change) => ({ ...change, ...mistake(change) }) as any));
};

/** `seed` is that of a sequence which meets the mistake soon. */
const MISTAKES: [name: string, make: () => void, finding: RegExp, seed: number][] = [
  [
    "calls a new failure domain a change in place",
    misplan(({ fields }) => fields.some(({ path }) => path.at(-1) === "failureDomain") && { effect: "in place" }),
    /\d deleted, but the preview said 0/,
    2,
  ],
  [
    "counts one machine too few in a scale-down",
    misplan(({ effect, machines }) => effect === "deletes" && { machines: { count: machines!.count! - 1 } }),
    /(\d) deleted, but the preview said (?!\1)/,
    1,
  ],
  [
    "states the default pace whatever the pool's strategy",
    misplan(
      ({ effect, machines }) =>
        effect === "rolls" && { machines: { ...machines, atATime: 1, surge: 1, unavailable: 0 } },
    ),
    /but the stated pace keeps|extra machines ran|replaced at a time/,
    2,
  ],
  [
    "shrinks a pool before the other has grown",
    () => {
      jest
        .spyOn(jest.requireActual<any>("../../src/capi/model/stages"), "stages")
        .mockImplementation((changes) => [{ changes }]);
      // Otherwise the permit would stop the mistake before the check could see it.
      jest.spyOn(RULES, "successorWorks").mockReturnValue(undefined);
    },
    /pools .*: only \d machines were ready/,
    4,
  ],
];

test.each(MISTAKES)("the check catches a plan that %s", async (_name, make, finding, seed) => {
  make();
  const { failures } = await runCheck(openPcd, { steps: 400, seed, lanes: 1, stopAtFailure: true });
  expect(failures.join()).toMatch(new RegExp(`BROKEN .*(?:${finding.source})`));
});

test('the gate fails a plan that says "may" of every roll, though no line is false', async () => {
  misplan(({ effect }) => effect === "rolls" && { unchecked: ["unpublished"] })();
  const { tally, failures } = await runCheck(openPcd, { steps: 40 });
  const file = join(runFolder(), "vague.jsonl");
  addToRun(file, { ...tally.share, name: "vague", counts: true });
  expect([failures, judgeRun(file)]).toEqual([[], { passed: false, text: expect.stringMatching(/ [5-8]\d\.\d% /) }]);
});
