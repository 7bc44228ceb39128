import { each, planFields } from "../../src/core/plan/fields";
import { planLine } from "../../src/core/plan/render";
import { UNKNOWN } from "../../src/core/values";

const rolls = { effect: "rolls", machines: { count: 3 } } as const;
const table = {
  "": { effect: "in place" },
  ...each(["image", "disk.size", "annotations.example.com/roll"], rolls),
  "disk.type": { effect: "replaces" },
  "disk.encrypted": { effect: "refused" },
  kernel: { effect: "rolls", machines: { count: 5 }, unchecked: ["unpublished"] },
  ...each(["min", "max"], (fields) => ({ effect: "scales" as const, machines: { count: fields.length } })),
} satisfies Parameters<typeof planFields>[2];

const lines = (olds, news, scope = {}) => planFields(olds, news, table, scope).map((found) => planLine("c", found));

test.each([
  ["an unlisted field", { note: "a" }, "c: note (none) -> a: in place"],
  ["a field below a row", { image: { id: "a" } }, "c: image.id (none) -> a: replaces 3 machines"],
  ["a key that only begins like a row", { imageName: "a" }, "c: imageName (none) -> a: in place"],
  [
    "a key with dots",
    { annotations: { "example.com/roll": "a" } },
    "c: annotations.example.com/roll (none) -> a: replaces 3 machines",
  ],
  [
    "an unknown object takes the worst effect below it, short of a refusal",
    { disk: UNKNOWN },
    "c: disk (none) -> (not known yet): may replace the cluster, and its workloads with it (machines) (an input is not known yet)",
  ],
  [
    "two causes make one roll, which is certain if either is",
    { disk: { size: UNKNOWN }, image: "a" },
    "c: disk.size (none) -> (not known yet), image (none) -> a: replaces 3 machines",
  ],
  [
    "a larger roll that is only possible makes the count a lower bound",
    { image: "a", kernel: "b" },
    "c: image (none) -> a, kernel (none) -> b: replaces at least 3 machines (the platform does not say)",
  ],
  ["a function sees its fields together", { min: 1, max: 2 }, "c: max (none) -> 2, min (none) -> 1: adds 2 machines"],
])("%s", (_, news, line) => expect(lines({}, news)).toEqual([line]));

test("a pool's fields keep their whole path, by which secrets are masked", () => {
  const [found] = planFields({}, { image: "a" }, table, { pool: "gpu", at: ["pools", "gpu"] });
  expect(found).toMatchObject({ pool: "gpu", effect: "rolls", fields: [{ path: ["pools", "gpu", "image"] }] });
});

test("an exception overrules the table", () => {
  expect(lines({}, { image: "a" }, { except: () => ({ effect: "in place" }) })).toEqual([
    "c: image (none) -> a: in place",
  ]);
});
