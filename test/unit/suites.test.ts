import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../support/project";

test("every test file belongs to a suite", () => {
  const jest = ["node_modules/jest/bin/jest.js", "--listTests", "--json"];
  const listed: string[] = JSON.parse(execFileSync(process.execPath, jest, { cwd: CHECKOUT, encoding: "utf8" }));
  const files = readdirSync(join(CHECKOUT, "test"), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".test.ts"))
    .map((file) => join(CHECKOUT, "test", file));
  expect(files).toContain(__filename);
  expect(files.filter((file) => !listed.includes(file))).toEqual([]);
});
