// `npm start`: the root project's whole life, against the simulator.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { announce } from "./shell.mjs";

const STEPS = [
  ["Create a cluster, and wait until it works", "up --yes --skip-preview"],
  ["Ask for thirty machines, by mistake", "config set replicas 30"],
  ["Preview the change. OpenStack says that it could not finish", "preview"],
  ["Ask for three", "config set replicas 3"],
  ["Preview again", "preview"],
  ["Make it. The simulator prints the patch that it gets", "up --yes --skip-preview"],
  ["Destroy the cluster", "destroy --yes --skip-preview"],
];

function runOrExit(command, args) {
  const { status } = spawnSync(command, args, { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

if (process.env.PCDK_SIMULATING) {
  for (const [title, command] of STEPS) {
    announce(`${title}: pulumi ${command}`);
    // Pulumi's live display would draw over what the simulator prints.
    runOrExit("pulumi", [...command.split(" "), "--non-interactive"]);
  }
} else {
  // Ctrl-C reaches the simulator too: outlive it, so that it cleans up before the prompt returns.
  process.on("SIGINT", () => {});
  const options = ["--verbose", "--openstack", "examples/openstack/simulated-project.yaml"];
  const self = [process.execPath, fileURLToPath(import.meta.url)];
  runOrExit(process.execPath, ["dist/cli/main.js", "simulate", ...options, "--", ...self]);
}
