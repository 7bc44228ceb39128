import { type Evidence, falsehoods, type Line, withControlPlane } from "./oracle";
import { CONTROL_PLANE } from "./subject";

/** "a1 a2? b1" is three machines of the pools a and b, of which a2 is not ready. */
const historyOf = (...moments: string[]) =>
  moments.map((moment) =>
    (moment.match(/\S+/g) ?? []).map((word) => ({
      name: word.slice(0, 2),
      pool: word[0]!,
      ready: !word.endsWith("?"),
    })),
  );

const line = (effect: Line["effect"], machines?: Line["machines"], more: Partial<Line> = {}): Line => ({
  resource: "dev",
  action: "update",
  pool: "a",
  effect,
  machines,
  unchecked: [],
  ...more,
});

const judge = (lines: Line[], history: Evidence["history"], more: Partial<Evidence> = {}) =>
  falsehoods({ lines, history, finished: true, exempt: [], dropped: [], ordered: [], ...more }).join("\n");

const pace = { atATime: 1, surge: 1, unavailable: 0 };
const may = { unchecked: ["unpublished"] } satisfies Partial<Line>;
const roll = historyOf("a1 a2", "a1 a2 a3?", "a1 a2 a3", "a2 a3", "a2 a3 a4?", "a2 a3 a4", "a3 a4");
const deleteFirst = historyOf("a1 a2", "a2", "a2 a3", "a3", "a3 a4");
const allAtOnce = historyOf("a1 a2", "a1 a2 a3? a4?", "a1 a2 a3 a4", "a3 a4");
const swap = [line("deletes", { count: 1 }), line("scales", { count: 1 }, { pool: "b" })];

test.each<[string, Parameters<typeof judge>]>([
  ["an exact roll", [[line("rolls", { count: 2, ...pace })], roll]],
  ["a bound from above", [[line("rolls", { count: 3 }, may)], roll]],
  ["a bound from below", [[line("rolls", { count: 1, atLeast: true }, may)], roll]],
  ["a bound for the whole cluster", [[line("rolls", { count: 2 }, { ...may, pool: undefined })], roll]],
  ["a stated gap", [[line("rolls", { count: 2, atATime: 1, surge: 0, unavailable: 1 })], deleteFirst]],
  ["a failed run that did less", [[line("rolls", { count: 2, ...pace })], roll.slice(0, 2), { finished: false }]],
  ["a resume with a machine booting", [[line("rolls", { count: 2 }, { action: "resume" })], roll.slice(1)]],
  ["what another writer moved", [[], roll, { exempt: ["a"] }]],
  ["a deleted resource", [[], historyOf("a1", ""), { dropped: ["a"] }]],
  ["growing first", [swap, historyOf("a1", "a1 b1?", "a1 b1", "b1"), { ordered: [["a", "b"]] }]],
])("the oracle accepts %s", (_name, evidence) => {
  expect(judge(...evidence)).toBe("");
});

test.each<[string, Parameters<typeof judge>]>([
  ["2 deleted, but the preview said 0", [[line("in place")], roll]],
  ["2 created, but the preview said 0", [[], roll]],
  ["2 deleted, but the preview said 3", [[line("rolls", { count: 3 })], roll]],
  ["2 created, but the preview said 0", [[line("deletes", { count: 2 })], roll]],
  ["2 deleted, but the preview said 0 to 1", [[line("rolls", { count: 1 }, may)], roll]],
  ["2 deleted, but the preview said 0", [[line("scales", undefined, may)], roll]],
  ["2 deleted, but the preview said at least 3", [[line("rolls", { count: 3, atLeast: true }, may)], roll]],
  ["2 deleted, but the preview said 0 to 1", [[line("rolls", { count: 1 })], roll, { finished: false }]],
  ["1 created, but the preview said 2", [[line("rolls", { count: 2 })], roll.slice(1)]],
  ["the cluster: 2 deleted", [[line("deletes", { count: 3 }, { pool: undefined })], historyOf("a1 b1", "")]],
  ["1 created, but the preview said 0", [[], historyOf("a1", "a1 a2?", "a1")]],
  ["only 1 machines were ready", [[line("rolls", { count: 2, ...pace })], deleteFirst]],
  ["2 extra machines ran", [[line("rolls", { count: 2, ...pace })], allAtOnce]],
  ["2 were replaced at a time", [[line("rolls", { count: 2, ...pace, surge: 2 })], allAtOnce]],
  ["pools a, b: only 0", [swap, historyOf("a1", "a1 b1?", "b1?", "b1"), { ordered: [["a", "b"]] }]],
  ["has no count and names no reason", [[line("rolls")], roll]],
  ['says "at least" and names no reason', [[line("rolls", { count: 1, atLeast: true })], roll]],
])("the oracle finds: %s", (finding, evidence) => {
  expect(judge(...evidence)).toContain(finding);
});

test("a counted line of the cluster is held to the control plane's machines, and to no pool's", () => {
  const lines = [line("rolls", { count: 2 }, { pool: undefined })];
  const found = (history: Evidence["history"]) =>
    falsehoods(withControlPlane({ lines, history, finished: true, exempt: [], dropped: [], ordered: [] }));
  expect(found(roll.map((machines) => machines.map((each) => ({ ...each, pool: CONTROL_PLANE }))))).toEqual([]);
  expect(found(roll)).toEqual(
    expect.arrayContaining([
      "pool a: 2 deleted, but the preview said 0",
      "pool (control plane): 0 deleted, but the preview said 2",
    ]),
  );
});
