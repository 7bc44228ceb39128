import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../support/project";
import { toolFolder } from "../support/tools";

const folder = join(CHECKOUT, "examples/workflows");

test.each(readdirSync(folder))("actionlint finds nothing in %s", (file) => {
  const { status, stdout, stderr } = spawnSync(join(toolFolder("actionlint"), "actionlint"), [join(folder, file)], {
    encoding: "utf8",
  });
  expect({ status, output: stdout + stderr }).toEqual({ status: 0, output: "" });
});

test("the drift workflow fails on a warning, such as a version that is behind", () => {
  expect(readFileSync(join(folder, "drift.yml"), "utf8")).toMatch(/pcdk review .*--fail-on \S*warnings/);
});
