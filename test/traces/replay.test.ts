import * as wait from "../../src/capi/client/await";
import * as phase from "../../src/capi/model/readiness/phase";
import { TIMING } from "../../src/core/time";
import { Random } from "../preview-check/random";
import { type ApiVersion, type Release, RELEASES } from "../rig/releases";
import { type History, historyOf, STREAMS } from "./history";
import { type Hidden, type Lag, type Outcome, replayer } from "./replay";
import { STEPS } from "./steps";
import { readTrace } from "./trace-file";

const SEEDS = 8;

const TRACES = Object.entries(RELEASES).flatMap(([release, { versions }]) =>
  versions.map((version): [Release, ApiVersion] => [release as Release, version]),
);

/** Each stream 1, 2, 4... and all events behind the other. Then both come in bursts, which hide the states between. */
function lagsFor({ states }: History, hidden: Hidden): Map<string, Lag> {
  const lags = new Map<string, Lag>([["in step", () => 0]]);
  for (const late of hidden === "MachineDeployments" ? [] : STREAMS) {
    for (let events = 1; events < 2 * states.length; events *= 2) {
      lags.set(`${late} ${events} behind`, ({ stream }) => (stream === late ? events : 0));
    }
  }
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = new Random(`${seed}`);
    const delays = states.map(() => (random.chance(0.2) ? random.between(1, states.length >> 1) : 0));
    lags.set(`bursts of seed ${seed}`, (_state, index) => delays[index]!);
  }
  return lags;
}

async function outcomesOf(history: History, hidden: Hidden): Promise<(Outcome & { lag: string })[]> {
  const replay = replayer(history, hidden);
  const outcomes = [];
  for (const [name, lag] of lagsFor(history, hidden)) outcomes.push({ lag: name, ...(await replay(lag)) });
  return outcomes;
}

/** A trace has no control plane object, so every wait that would read one warns of that. */
const isProved = ({ result, messages }: Outcome) =>
  result === "ready" && messages.every((message) => message.startsWith("its PretendControlPlane was not checked"));

const timedOut = ({ messages }: Outcome) => messages.some((message) => message.includes("not ready after 10m"));

afterEach(() => jest.restoreAllMocks());

describe.each(TRACES)("Cluster API %s in %s", (release, version) => {
  const trace = readTrace(release, version);
  const histories = STEPS.map((step) => historyOf(trace, step));

  describe.each<Hidden>(["nothing", "the ClusterClass", "MachineDeployments"])("with %s hidden", (hidden) => {
    test.each(histories.filter(({ step }) => !step.stalls))(
      "$step.name: the wait ends, and only when the Machines are done",
      async (history) => {
        expect((await outcomesOf(history, hidden)).find((outcome) => !isProved(outcome))).toBeUndefined();
      },
    );

    test.each(histories.filter(({ step }) => step.stalls))("$step.name: the wait times out", async (history) => {
      expect((await outcomesOf(history, hidden)).find((outcome) => !timedOut(outcome))).toBeUndefined();
    });
  });

  describe("the replay finds an early return", () => {
    const stall = histories.find(({ step }) => step.stalls)!;
    // Without the class no roll is certain, so the rule that a roll must be seen to begin does not step in.
    const earlyLags = async () =>
      (await outcomesOf(stall, "the ClusterClass")).filter(({ result }) => result === "early").map(({ lag }) => lag);

    test("if the wait trusts the watch of MachineDeployments, which only a shift can show", async () => {
      const { awaitGoal } = wait;
      jest
        .spyOn(wait, "awaitGoal")
        .mockImplementation((connection, written, goal, _changed, operation) =>
          awaitGoal(connection, written, goal, [], operation),
        );
      const early = await earlyLags();
      expect(early).toContainEqual(expect.stringMatching(/^machinedeployments \d+ behind/));
      expect(early).not.toContain("in step");
    });

    test("if the wait trusts a status from before the write", async () => {
      const { clusterReadiness } = phase;
      jest
        .spyOn(phase, "clusterReadiness")
        .mockImplementation((cluster, goal) =>
          clusterReadiness(
            { ...cluster, metadata: { ...cluster.metadata, generation: 0 } },
            { ...goal, generation: 0 },
          ),
        );
      expect(await earlyLags()).toContain("in step");
    });
  });
});

// Two controllers race here, so a new recording may lack this order. The older one is then the better fixture.
test("the trace of 1.10 has an upgrade whose totals look done between two pools", async () => {
  jest.replaceProperty(TIMING, "changeToShow", 0);
  const upgrade = STEPS.find(({ name }) => name === "upgrade")!;
  const replay = replayer(historyOf(readTrace("1.10", "v1beta1"), upgrade), "MachineDeployments");
  expect(await replay(() => 0)).toMatchObject({ result: "early" });
});
