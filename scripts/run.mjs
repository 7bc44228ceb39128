// Runs a task after doing all its set-up. It starts in a bare clone, so it imports no package.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { announce, checkout, exitWithMessage, run } from "./shell.mjs";
import { installTools, toolNames } from "./tools/index.mjs";

const [taskName, ...given] = process.argv.slice(2);
const args = given.filter((arg) => arg !== "--conformance");

const SIMULATED = ["unit", "simulator", "e2e"];
const CONFORMANCE = ["conformance", "conformance-1.14", "conformance-v1beta2"];
const FULL_ONLY = process.env.FULL === "1" ? [] : ["magnum-helm", "pulumi-kubernetes"];
const conformanceTools = toolNames.filter((name) => !["tofu", ...FULL_ONLY].includes(name));

const tasks = {
  demo: { tools: ["pulumi"], command: [process.execPath, "scripts/demo.mjs", ...args] },
  test: given.includes("--conformance")
    ? { tools: conformanceTools, command: jest(...SIMULATED, ...CONFORMANCE) }
    : { tools: ["pulumi"], command: jest(...SIMULATED) },
  conformance: { tools: conformanceTools, command: jest(...CONFORMANCE) },
  bench: {
    tools: ["pulumi", "pulumi-kubernetes", "kube", "cluster-api-1.10", "tofu"],
    command: ["tsx", "test/bench/main.ts", ...args],
  },
};

function jest(...projects) {
  const workersGiven = args.some((arg) => /^(-i|-w|--runInBand|--maxWorkers)/.test(arg));
  // Each worker drives a CLI or servers, which need cores of their own. With fewer than three, cores idle in waits.
  const workers = workersGiven ? [] : [`--maxWorkers=${Math.max(3, Math.floor(availableParallelism() / 2))}`];
  // Without this flag, jest refuses a lazy import in one concurrent test once another has ended.
  const program = [process.execPath, "--experimental-vm-modules", "node_modules/jest/bin/jest.js"];
  // The project list goes last, or it would swallow a file filter.
  const selection = args.includes("--selectProjects") ? [] : ["--selectProjects", ...projects];
  return [...program, ...args, ...workers, ...selection];
}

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
  const { tools, command } = tasks[taskName];
  process.chdir(checkout);
  if (!dependenciesAreCurrent()) {
    announce("Installing dependencies");
    run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
  }
  announce("Building");
  run("npm", ["run", "--silent", "build"]);
  linkPackageToItself();

  await installTools(tools);
  // Only the CLI goes on PATH. Tests look up the other tools by name, since some are releases of one program.
  const PATH = [join(checkout, "node_modules/.bin"), ...(await installTools(["pulumi"])), process.env.PATH].join(
    delimiter,
  );
  // Ctrl-C reaches the task too: outlive it, so that it can clean up before the prompt returns.
  process.on("SIGINT", () => {});
  const { status, error } = spawnSync(command[0], command.slice(1), {
    stdio: "inherit",
    env: { ...process.env, PATH },
  });
  if (error) throw error;
  process.exitCode = status ?? 1;
}

await main().catch(exitWithMessage);
