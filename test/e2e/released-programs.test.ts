import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pulumisCompiler, typeErrors } from "../support/type-errors";

// Each program of the docs and the examples of 670e738. They are never edited: Pulumi runs no program that fails to compile.
const FOLDER = join(__dirname, "../fixtures/programs-670e738");
const NAMES = readdirSync(FOLDER);

const PROGRAMS = Object.fromEntries(NAMES.map((name) => [name, readFileSync(join(FOLDER, name), "utf8")]));
const NO_ERRORS = Object.fromEntries(NAMES.map((name) => [name, []]));

test("the programs of the last release compile", () => {
  expect(NAMES).toHaveLength(22);
  expect(typeErrors(PROGRAMS)).toEqual(NO_ERRORS);
});

test("so they do in a project without a compiler of its own", () => {
  // It cannot parse all of the package's types. This shows that it still checks by them.
  const wrong = PROGRAMS["example-byoh.ts"]!.replace('version: "1.33.2"', "version: true");
  const errors = typeErrors({ ...PROGRAMS, "wrong.ts": wrong }, pulumisCompiler());
  expect(errors).toEqual({ ...NO_ERRORS, "wrong.ts": [expect.objectContaining({ start: wrong.indexOf("version") })] });
});
