import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REASONS } from "../../src/core/plan/render";
import { overlay } from "../../src/core/values";
import { clusterSchema } from "../../src/pcd/schema";
import { network } from "../contract/api";
import { BASE, dev, onControllers } from "../support/scenario";

const page = readFileSync(join(__dirname, "../../docs/reference/changes.md"), "utf8");
const start = { ...BASE, ...JSON.parse(/```json([^`]*)```/.exec(page)![1]!) };
const rows = [...page.matchAll(/^\| `(.*?)` +\| (.*?) +\| (.*?) +\|$/gm)].map((cells) => cells.slice(1) as string[]);

function changed(input: string, cell: string) {
  const inputs = structuredClone(start);
  const path = input.split(".");
  if (input.startsWith("pools.web.network")) inputs.pools.web.network = { ...network };
  const holder = path.slice(0, -1).reduce((value, key) => value[key], inputs);
  holder[path.at(-1)!] = cell === "another" ? network.networkID : JSON.parse(cell.slice(1, -1));
  return input === "infrastructure" ? overlay(inputs, { network: null, workerNode: null }) : inputs;
}

const withoutReason = (outcome: string) =>
  Object.values(REASONS).reduce((text, reason) => text.replace(` (${reason})`, ""), outcome);

onControllers("docs/reference/changes.md says what the plan says", async ({ stack, platform }) => {
  await platform.serve(platform.versions);
  const recent = platform.versions.includes("v1beta2") ? [] : ["pools.web.taints", "pools.web.rolloutAfter"];
  const served = rows.filter(([input]) => !recent.includes(input!));
  await stack.up(dev(start));
  const outcomes: string[][] = [];
  for (const [input, value] of served) {
    const outcome = await stack.preview(dev(changed(input!, value!))).then(
      ({ lines, warnings }) =>
        withoutReason([...warnings.filter((line) => line.includes("workloads")), ...lines][0]!.split(": ").at(-1)!),
      ({ message }) => (/cannot be changed in place|ahead of the cluster/.test(message) ? "refused" : message),
    );
    outcomes.push([input!, value!, outcome]);
  }
  expect(outcomes).toEqual(served);
});

test("docs/reference/changes.md has every input", () => {
  const listed = rows.flatMap(([input]) => [input!.split(".")[0], `pool ${input!.split(".")[2]}`]);
  const ofPool = Object.keys((clusterSchema.shape.pools.unwrap().valueType as any).shape);
  const inputs = [...Object.keys(clusterSchema.shape), ...ofPool.map((input) => `pool ${input}`)];
  // The first is in the rows that set a whole pool, and the second is read only when a pool is added.
  expect(inputs.filter((input) => !listed.includes(input))).toEqual(["pool autoscale", "pool adopt"]);
});
