// Runs suites one after another, and then reports on the run as a whole.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { report } from "./report.mjs";
import { announce } from "./shell.mjs";
import { PHASES, SUITES } from "./suites.mjs";

/** `--suite NAME` may be repeated, and the name "ci" stands for every phase. Other arguments are jest's. */
export function parseTestArguments(given) {
  const named = given.flatMap((arg, index) => (arg === "--suite" ? [given[index + 1]] : []));
  const names = named.flatMap((name) => (name === "ci" ? Object.keys(PHASES) : [name]));
  if (names.some((name) => !Object.hasOwn(SUITES, name)))
    throw new Error(`--suite takes one of: ci, ${Object.keys(SUITES).join(", ")}`);
  return {
    names: names.length > 0 ? [...new Set(names)] : ["simulator"],
    args: given.filter((arg, index) => arg !== "--suite" && given[index - 1] !== "--suite"),
  };
}

function jest(name, args, outputFile) {
  // Each worker drives a CLI or servers, which need cores of their own. With too few, cores idle in waits.
  const workers = Math.max(SUITES[name].workers ?? 3, Math.floor(availableParallelism() / 2));
  const workersGiven = args.some((arg) => /^(-i|-w|--runInBand|--maxWorkers)/.test(arg));
  return [
    // Without this flag, jest refuses a lazy import in one concurrent test once another has ended.
    ...[process.execPath, "--experimental-vm-modules", "node_modules/jest/bin/jest.js", ...args],
    ...(workersGiven ? [] : [`--maxWorkers=${workers}`]),
    // The project goes last, or it would swallow a file filter.
    ...["--json", `--outputFile=${outputFile}`, "--selectProjects", name],
  ];
}

/** `start` runs a command and returns its exit code, or nothing if it was interrupted. */
export function runSuites({ names, args }, start) {
  const folder = mkdtempSync(join(tmpdir(), "pcdk-results-"));
  const env = { PCDK_TALLIES: join(folder, "tallies.jsonl") };
  const runs = [];
  try {
    for (const name of names) {
      announce(`Suite ${name}`);
      const [file, started] = [join(folder, `${name}.json`), Date.now()];
      const code = start(jest(name, args, file), env);
      if (code === undefined) return 1;
      const files = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).testResults : [];
      runs.push({ name, passed: code === 0, seconds: (Date.now() - started) / 1000, files });
    }
    console.log(report(runs));
    // Some suites, and a run of chosen files, make no generated step.
    const hasSteps = existsSync(env.PCDK_TALLIES) || (names.includes("simulator") && args.length === 0);
    const exact = !hasSteps || start(["tsx", "test/preview-check/gate.ts"], env) === 0;
    return exact && runs.every(({ passed }) => passed) ? 0 : 1;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
