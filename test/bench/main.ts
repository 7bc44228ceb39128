// `npm run bench`. The report goes to standard output, and progress and the targets to standard error.
import { startAdmission } from "../rig/admission";
import { type ApiServer, startApiServer } from "../rig/apiserver";
import { crdsOf } from "../rig/manager";
import { pathOf } from "../rig/names";
import { waitUntil } from "../rig/processes";
import { Commands } from "./commands";
import { type Bench, measure } from "./measure";
import { startMeter } from "./meter";
import { type Options, readOptions, USAGE } from "./options";
import { describeMachine, report } from "./report";
import { entriesOf, type Entry } from "./sets";
import { targetTable } from "./targets";
import { measureWaves } from "./waves";
import { manifestsOf } from "./workload";
import { measureWorkloads } from "./workloads";

const running: { stop?(): Promise<void> }[] = [];

const keep: Bench["keep"] = (part) => {
  running.unshift(part);
  return part;
};

/** PCD's defaults, for clusters only: the controller labels its own MachineDeployments. */
async function installDefaults(api: ApiServer): Promise<void> {
  keep(await startAdmission(api, "v1beta1"));
  const path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
  const [configuration] = await api.client.list(path);
  const [webhook] = configuration.webhooks;
  webhook.rules = webhook.rules.filter(({ resources }: any) => resources.includes("clusters"));
  await api.client.call("PUT", `${path}/${configuration.metadata.name}`, configuration);
  // This also sits out the server's delay on creates of a new kind, which would fall on the first contender.
  const cluster = { ...manifestsOf({ clusters: 1, pools: 1 }, "default")[0], metadata: { name: "probe" } };
  const dryRun = `${pathOf("clusters", { namespace: "default" })}?dryRun=All`;
  await waitUntil(
    "clusters get defaults",
    async () => (await api.client.call("POST", dryRun, cluster)).metadata.labels,
  );
}

async function run(options: Options, commands: Commands): Promise<boolean> {
  const machine = describeMachine();
  const api = keep(await startApiServer());
  // Outside jest, nothing else provides a folder for the packed package.
  process.env.PCDK_TEST_RUN = api.folder;
  await api.installCrds(crdsOf("cluster-api", "1.10"));
  await installDefaults(api);
  const bench = { api, meter: keep(await startMeter(api)), commands, options, keep };

  const entered = ({ contender }: Entry) => options.contenders.includes(contender);
  const results = await measure(
    bench,
    options.sets.map((set) => entriesOf(set, options).filter(entered)),
  );
  const waves = options.sets.includes("waves") && (await measureWaves(bench));
  const workloads = options.sets.includes("workloads") && (await measureWorkloads(bench));
  if (commands.closed) return false;
  if (results.length > 0) console.error(targetTable(results, options).join("\n"));
  console.log([waves, workloads, results.length > 0 && report(results, options, machine)].filter(Boolean).join("\n\n"));
  return results.every(({ failed }) => !failed);
}

async function main(): Promise<void> {
  const interrupted = new Promise<never>((_, fail) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
      process.on(signal, () => fail(new Error(`stopped by ${signal}`)));
  });
  let commands: Commands | undefined;
  try {
    const options = readOptions(process.argv.slice(2));
    if (!options) return console.log(USAGE);
    commands = new Commands(options.timeout);
    process.exitCode = (await Promise.race([run(options, commands), interrupted])) ? 0 : 1;
  } catch (error) {
    console.error((error as Error).message);
    process.exitCode = 1;
  }
  // First, so that nothing writes in a folder that is being removed.
  commands?.close();
  while (running.length > 0) await running.shift()!.stop?.();
  process.exit();
}

void main();
