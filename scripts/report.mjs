import { relative } from "node:path";
import { checkout } from "./shell.mjs";
import { SUITES } from "./suites.mjs";

/** As test/support/suite.ts writes it into a test's name. */
const REASON = / \[skipped: (.*)\]$/;

const testsOf = ({ files }) =>
  files.flatMap(({ name: file, assertionResults }) =>
    assertionResults.map(({ fullName, status }) => ({
      name: `${relative(checkout, file)}: ${fullName.replace(REASON, "")}`,
      reason: REASON.exec(fullName)?.[1],
      status,
    })),
  );

function rowOf(run) {
  const count = (wanted) => testsOf(run).filter(({ status }) => status === wanted).length;
  const time = `${(run.seconds / 60).toFixed(1).padStart(5)} min`;
  const counts = `${count("passed")} passed, ${count("failed")} failed, ${count("pending")} skipped`;
  return `${run.passed ? "PASS" : "FAIL"}  ${run.name.padEnd(18)}${time}  ${counts}`;
}

/** The tests that one suite skipped and no other ran, under each reason. */
function skipped(tests) {
  const ran = new Set(tests.filter(({ status }) => status !== "pending").map(({ name }) => name));
  const left = tests.filter(({ name, reason }) => reason && !ran.has(name));
  return [...new Set(left.map(({ reason }) => reason))].flatMap((reason) => [
    `Skipped, because ${reason}:`,
    ...new Set(left.filter((test) => test.reason === reason).map(({ name }) => `  ${name}`)),
  ]);
}

/** What ran and what did not. Each of `runs` has the `testResults` of jest's JSON as `files`. */
export function report(runs) {
  const others = Object.entries(SUITES).filter(([name]) => !runs.some((run) => run.name === name));
  return [
    "",
    ...skipped(runs.flatMap(testsOf)),
    "",
    ...others.map(([name, { reason = "it was not asked for" }]) => `SKIP  ${name.padEnd(18)}${reason}`),
    ...runs.map(rowOf),
  ].join("\n");
}
