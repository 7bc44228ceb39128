// Runs a task after doing all its set-up. It starts in a bare clone, so it imports no package.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { announce, checkout, exitWithMessage, run } from "./shell.mjs";
import { SUITES } from "./suites.mjs";
import { parseTestArguments, runSuites } from "./test.mjs";
import { installTools } from "./tools/index.mjs";

const [taskName, ...args] = process.argv.slice(2);

/** Each gives the tools that it needs beside the Pulumi CLI, and how to run it. */
const tasks = {
  demo: () => ({ tools: [], run: (start) => start([process.execPath, "scripts/demo.mjs", ...args]) }),
  test() {
    const selection = parseTestArguments(args);
    return {
      tools: selection.names.flatMap((name) => SUITES[name].tools),
      run: (start) => runSuites(selection, start),
    };
  },
  bench: () => ({
    tools: ["pulumi-kubernetes", "kube", "cluster-api-1.10", "tofu"],
    run: (start) => start(["tsx", "test/bench/main.ts", ...args]),
  }),
};

function dependenciesAreCurrent() {
  const packagesOf = (lockFile) => (existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, "utf8")).packages : {});
  const installed = packagesOf("node_modules/.package-lock.json");
  return Object.entries(packagesOf("package-lock.json")).every(
    ([path, wanted]) => path === "" || (installed[path] ? installed[path].version === wanted.version : wanted.optional),
  );
}

/** The examples import the package by name, as a user's program does. */
function linkPackageToItself() {
  const link = "node_modules/pulumi-pcdk";
  if (existsSync(link) && realpathSync(link) === realpathSync(checkout)) return;
  rmSync(link, { recursive: true, force: true });
  symlinkSync("..", link);
}

async function main() {
  if (!Object.hasOwn(tasks, taskName)) throw new Error(`usage: run.mjs ${Object.keys(tasks).join("|")} [arguments]`);
  const task = tasks[taskName]();
  process.chdir(checkout);
  if (!dependenciesAreCurrent()) {
    announce("Installing dependencies");
    run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
  }
  announce("Building");
  run("npm", ["run", "--silent", "build"]);
  linkPackageToItself();

  // Only the CLI goes on PATH. Tests look up the other tools by name, since some are releases of one program.
  const [pulumi] = await installTools(["pulumi", ...task.tools]);
  const PATH = [join(checkout, "node_modules/.bin"), pulumi, process.env.PATH].join(delimiter);
  // Ctrl-C reaches the task too: outlive it, so that it can clean up before the prompt returns.
  process.on("SIGINT", () => {});
  function start([program, ...programArgs], env = {}) {
    const options = { stdio: "inherit", env: { ...process.env, PATH, ...env } };
    const { status, error } = spawnSync(program, programArgs, options);
    if (error) throw error;
    return status ?? undefined;
  }
  process.exitCode = task.run(start) ?? 1;
}

await main().catch(exitWithMessage);
