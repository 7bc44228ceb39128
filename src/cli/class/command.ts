import { CLUSTER_CLASSES } from "../../capi/api/kinds";
import { openConnection } from "../../capi/plain/reads";
import { Collection } from "../../kube/collection";
import { unknownWord } from "../arguments";
import { type Command, type Invocation, UsageError } from "../command";
import { type Target, targetOf, targetOptions } from "../connection";
import { readInput } from "../input";
import { exitCodeOf, FAIL_ON, gatesIn } from "../review/gates";
import { markdownOf } from "../review/markdown";
import { jsonText } from "../text";
import { diffClasses, introductionOf } from "./diff";
import { readManifests } from "./manifests";
import { typesOf } from "./types";

async function diff(
  file: string,
  target: Target,
  { switches, values, terminal, session }: Invocation,
): Promise<number> {
  const gates = gatesIn(values);
  const manifests = await readManifests(await readInput(file, "the file", terminal));
  const namespace = manifests.namespace ?? target.namespace ?? "default";
  if (namespace !== (target.namespace ?? namespace))
    throw new UsageError(`the file's objects are in the namespace ${namespace}, and --namespace names another.`);
  const result = await diffClasses(await openConnection(session, { ...target, namespace }), manifests);
  terminal.stdout.write(
    switches.has("json")
      ? jsonText(result)
      : markdownOf(result, { command: "class diff", introduction: introductionOf(result) }),
  );
  return exitCodeOf(result, gates, "pcdk class diff", terminal);
}

async function types(
  name: string,
  target: Target,
  { switches, values, terminal, session }: Invocation,
): Promise<number> {
  if (switches.has("json") || values["fail-on"])
    throw new UsageError("--json and --fail-on are for `pcdk class diff`.");
  if (!/^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(name)) throw new UsageError('name a ClusterClass, such as "quick-start".');
  const { http, namespace, place } = await openConnection(session, {
    ...target,
    namespace: target.namespace ?? "default",
  });
  const clusterClass = await Collection.of(http, CLUSTER_CLASSES, namespace).get(name);
  if (!clusterClass)
    throw new Error(`there is no ClusterClass "${name}" at ${place}. If it is elsewhere, set --namespace.`);
  terminal.stdout.write(typesOf(clusterClass));
  return 0;
}

function run(invocation: Invocation): Promise<number> {
  const [action, operand, ...rest] = invocation.operands;
  if (action === undefined) throw new UsageError("say `diff FILE` or `types NAME`.");
  if (action !== "diff" && action !== "types") throw unknownWord("command", action, ["diff", "types"]);
  if (operand === undefined || rest.length > 0)
    throw new UsageError(`name one ${action === "diff" ? "file" : "class"}.`);
  return { diff, types }[action](operand, targetOf(invocation, ["capi"]), invocation);
}

export const command: Command = {
  usage: "(diff FILE [--fail-on EFFECTS] [--json] | types NAME) [--namespace NAME] [--connection NAME]",
  about: `diff says what applying FILE, a ClusterClass or its templates as YAML, would do to each cluster
that uses the class. "-" reads standard input. Exits 2 if --fail-on matches.

types prints TypeScript for the class's variables and pool classes, for capi.Cluster<Type>.

Both only read. The management cluster is the one that KUBECONFIG names.`,
  options: {
    "fail-on": FAIL_ON,
    json: { help: "Print JSON, with nothing left out" },
    ...targetOptions(["capi"]),
    namespace: { value: "NAME", help: "The class's namespace. Default: the file's, or \"default\"" },
  },
  run,
};
