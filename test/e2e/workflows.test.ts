import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parse } from "yaml";
import { CHECKOUT, scratchFolder } from "../support/project";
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

const stepsOf = (file: string): any[] =>
  Object.values<any>(parse(readFileSync(join(folder, file), "utf8")).jobs).flatMap(({ steps }) => steps);

test.each(readdirSync(folder))("%s puts no expression into shell code", (file) => {
  expect(stepsOf(file).filter(({ run }) => run?.includes("${{"))).toEqual([]);
});

/** Runs a step's script, with these programs in front of PATH. */
function runStep({ run }: any, env: object, programs: Record<string, string>) {
  const cwd = scratchFolder();
  for (const [name, script] of Object.entries(programs))
    writeFileSync(join(cwd, name), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
  const { status, stdout, stderr } = spawnSync("bash", ["--norc", "-eo", "pipefail", "-c", run], {
    cwd,
    env: { ...env, PATH: cwd + delimiter + process.env.PATH, GITHUB_STEP_SUMMARY: join(cwd, "summary") },
    encoding: "utf8",
  });
  rmSync(cwd, { recursive: true });
  return { status, output: stdout + stderr };
}

test.each(readdirSync(folder))("%s starts nothing with a password and no auth URL", (file) => {
  const steps = stepsOf(file).filter(({ env }) => env?.OS_PASSWORD);
  expect(steps.length).toBeGreaterThan(0);
  const programs = { pulumi: "echo started >&2", npx: "cat > /dev/null; echo started >&2" };
  for (const step of steps) {
    expect(step.env.OS_AUTH_URL).toBe("${{ vars.OS_AUTH_URL }}");
    const withUrl = (OS_AUTH_URL: string) => runStep(step, { OS_PASSWORD: "x", OS_AUTH_URL }, programs);
    expect(withUrl("")).toEqual({ status: 1, output: expect.stringMatching(/^[^\n]*OS_AUTH_URL[^\n]*\n$/) });
    expect(withUrl("https://keystone.example")).toEqual({ status: 0, output: expect.stringContaining("started") });
  }
});

test("review.yml needs no auth URL without a login", () => {
  const step = stepsOf("review.yml").find(({ id }) => id === "preview");
  expect(runStep(step, { OS_PASSWORD: "", OS_AUTH_URL: "" }, { pulumi: "", npx: "" }).status).toBe(0);
});

describe.each(["apply.yml", "rollout.yml"])("%s", (file) => {
  const [REPOSITORY, HEAD, MAIN] = ["shop/infra", "a".repeat(40), "c".repeat(40)];
  const MERGED = { number: 7, merged_at: "2027-01-05T10:00:00Z", merge_commit_sha: MAIN, head: { sha: HEAD } };
  /** Answers from $RUNS. A run's `artifacts` maps names to the text of the one file in each. */
  const GH = `#!${process.execPath}
    const fs = require("fs");
    const [command, ...args] = process.argv.slice(2);
    const option = (name) => args[args.indexOf(name) + 1];
    const runs = JSON.parse(process.env.RUNS);
    if (command === "api") {
      const { pathname, searchParams } = new URL(args[0], "http://localhost");
      const workflow_runs = runs.filter((run) =>
        pathname === "/repos/${REPOSITORY}/actions/workflows/" + run.workflow + "/runs" &&
        [...searchParams].every(([key, value]) => run[key] === value));
      const commits = "/repos/${REPOSITORY}/commits/";
      const others = { [commits + "main"]: { sha: "${MAIN}" }, [commits + "${MAIN}/pulls"]: JSON.parse(process.env.PULLS) };
      const input = JSON.stringify(others[pathname] ?? { workflow_runs });
      process.stdout.write(require("child_process").execFileSync("jq", ["-r", option("--jq")], { input }));
    } else {
      const text = runs.find(({ id }) => String(id) === args[1]).artifacts[option("--name")];
      if (text === undefined) process.exit(1);
      fs.mkdirSync(option("--dir"));
      fs.writeFileSync(option("--dir") + "/" + process.env.UPLOADED, text);
    }`;
  const evaluate = (text: string, contexts: Record<string, unknown>) =>
    text.replace(/\$\{\{ (\S+) \}\}/g, (_expression, name) => String(contexts[name]));
  const upload = stepsOf("review.yml").find(({ uses }) => uses?.startsWith("actions/upload-artifact")).with;
  const artifact = (number: number, attempt: number) =>
    evaluate(upload.name, { "github.event.pull_request.number": number, "github.run_attempt": attempt });

  const run = (id: number, more = {}) => ({
    id,
    workflow: "review.yml",
    event: "pull_request",
    head_sha: HEAD,
    head_repository: { full_name: REPOSITORY },
    status: "completed",
    run_attempt: 1,
    artifacts: { [artifact(7, 1)]: `review ${id}` },
    ...more,
  });

  /** Runs the steps before `up` for the pull request 7, and reads the file that the last step would be given. */
  function fetchReview(runs: object[], pulls: object[] = [MERGED], { changesLeft = true } = {}) {
    const temp = scratchFolder();
    const contexts = {
      "github.repository": REPOSITORY,
      "github.event.pull_request.number": 7,
      "github.event.pull_request.head.sha": HEAD,
      "runner.temp": temp,
    };
    const steps = stepsOf(file);
    const env = {
      ...JSON.parse(evaluate(JSON.stringify(steps[0].env), contexts)),
      PATH: temp + delimiter + process.env.PATH,
      RUNNER_TEMP: temp,
      RUNS: JSON.stringify(runs),
      PULLS: JSON.stringify(pulls),
      GITHUB_OUTPUT: join(temp, "output"),
      UPLOADED: upload.path,
    };
    writeFileSync(join(temp, "gh"), GH, { mode: 0o700 });
    writeFileSync(env.GITHUB_OUTPUT, "");
    const fetched = spawnSync("bash", ["-eo", "pipefail", "-c", steps[0].run], { env, encoding: "utf8" });
    const output = readFileSync(env.GITHUB_OUTPUT, "utf8");
    if (file === "rollout.yml") expect(output).toContain(`commit=${MAIN}\n`);
    const MISSING = /^missing=(.+)$/m.exec(output)?.[1];
    const preview = steps.find((step) => step.if === "steps.review.outputs.missing");
    const npx = `cat > /dev/null; [ "$*" = "--no pcdk review --fail-on any" ] && exit ${changesLeft ? 2 : 0}`;
    const { status, output: stdout } = MISSING
      ? runStep(preview, { MISSING, OS_AUTH_URL: "https://keystone.example" }, { pulumi: '[ "$1" = preview ]', npx })
      : { status: fetched.status, output: fetched.stdout };
    const path = evaluate(steps.at(-1).env.PCDK_APPROVED, contexts);
    const approved = existsSync(path) ? readFileSync(path, "utf8") : undefined;
    rmSync(temp, { recursive: true });
    return { status, stdout, approved };
  }

  test("applies the last review of the head commit", () => {
    const rerun = run(2, { run_attempt: 2, artifacts: { [artifact(7, 1)]: "stale", [artifact(7, 2)]: "last" } });
    expect(fetchReview([run(1), rerun, run(3, { head_sha: "b".repeat(40) })])).toEqual({
      status: 0,
      stdout: "",
      approved: "last",
    });
  });

  if (file === "rollout.yml") {
    test.each([
      ["its artifact has expired", [run(1, { artifacts: {} })]],
      ["its run is gone", []],
    ])("passes without `up` if no change is left, though %s", (_name, runs) => {
      expect(fetchReview(runs, [MERGED], { changesLeft: false })).toEqual({ status: 0, stdout: "" });
      expect(stepsOf(file).at(-1).if).toBe("${{ !steps.review.outputs.missing }}");
    });

    test.each([
      ["it was pushed", []],
      ["its pull request is open", [{ ...MERGED, merged_at: null }]],
      ["it is not the last of its pull request", [{ ...MERGED, merge_commit_sha: HEAD }]],
    ])("stops at a commit of main if %s", (_name, pulls) => {
      expect(fetchReview([run(1)], pulls)).toMatchObject({
        status: 1,
        stdout: expect.stringContaining("has no review"),
      });
    });
  }

  test.each([
    ["there is no run", [], "has not run"],
    ["only an earlier commit was reviewed", [run(1, { head_sha: "b".repeat(40) })], "has not run"],
    ["the run is a fork's", [run(1, { head_repository: { full_name: "other/infra" } })], "has not run"],
    ["the run is another workflow's", [run(1, { workflow: "test.yml" })], "has not run"],
    ["the last run has not finished", [run(1), run(2, { status: "in_progress" })], "has not finished"],
    ["the last run kept nothing", [run(1), run(2, { artifacts: {} })], "kept no review"],
    ["the last attempt kept nothing", [run(1, { run_attempt: 2 })], "kept no review"],
    ["the review is another pull request's", [run(1, { artifacts: { [artifact(8, 1)]: "other" } })], "kept no review"],
  ])("stops if %s", (_name, runs, reason) => {
    expect(fetchReview(runs)).toEqual({ status: 1, stdout: expect.stringContaining(reason), approved: undefined });
  });
});
