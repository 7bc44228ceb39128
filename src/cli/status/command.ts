import { jsonOf } from "../../core/text";
import { parseDuration } from "../../core/time";
import { BACKENDS } from "../backends";
import { type Command, type Invocation, UsageError } from "../command";
import { CONNECTION_HELP, TARGET_USAGE, targetOf, targetOptions } from "../connection";
import { jsonText, plainLine } from "../text";
import type { ClusterReport } from "./report";
import { readStack } from "./stack";
import { textOf } from "./table";
import { changes } from "./watch";

function intervalOf({ values, switches }: Invocation): number | undefined {
  const typed = values.interval?.at(-1);
  if (typed && !switches.has("watch")) throw new UsageError("--interval needs --watch.");
  const interval = parseDuration(typed ?? "5s");
  if (!interval) throw new UsageError('--interval must be a duration such as "30s".');
  return switches.has("watch") ? interval : undefined;
}

async function status(invocation: Invocation): Promise<number> {
  const { operands, switches, terminal, session } = invocation;
  if (operands.length > 1) throw new UsageError("name one cluster, or none for all.");
  const target = targetOf(invocation);
  const interval = intervalOf(invocation);
  const request = { name: operands[0], machines: switches.has("machines") };
  const { servers, arrange, hasRollout } = await readStack(invocation, target);
  const opened = await Promise.all(
    servers.map(async ({ session, target }) => {
      // Each look needs lists of its own.
      if (interval) session.timing.sharedList = interval / 2;
      return (await BACKENDS[target.backend].status()).open(session, target);
    }),
  );
  const readers = [...new Map(opened.map((reader) => [reader.place, reader])).values()];
  const place = readers.map((reader) => reader.place).join(" or ");

  async function read(): Promise<ClusterReport[]> {
    // A wave's state depends on the other clusters too.
    const asked = { ...request, name: hasRollout ? undefined : request.name };
    const all = arrange((await Promise.all(readers.map((reader) => reader.read(asked)))).flat());
    return all.filter(({ name }) => !hasRollout || name === (request.name ?? name));
  }
  function show(all: ClusterReport[], changed: ClusterReport[], gone: ClusterReport[] = []): void {
    const asked = (clusters: ClusterReport[]): ClusterReport[] =>
      request.machines ? clusters : clusters.map((cluster) => ({ ...cluster, machines: undefined }));
    const now = session.clock.now();
    const json = { clusters: asked(all) };
    if (switches.has("json")) {
      terminal.stdout.write(interval ? `${jsonOf(json)}\n` : jsonText(json));
      return;
    }
    const text = textOf(asked(changed), now) + gone.map(({ name }) => `${plainLine(name)} is gone.\n`).join("");
    if (text) terminal.stdout.write(interval ? `${new Date(now).toISOString().slice(11, 19)} UTC\n${text}\n` : text);
    else terminal.stderr.write(`There are no clusters at ${place}.\n`);
  }

  const first = await read();
  if (request.name !== undefined && first.length === 0) {
    throw new Error(`there is no cluster "${request.name}" at ${place}`);
  }
  show(first, first);
  if (!interval) return 0;
  for await (const { clusters, changed, gone } of changes(first, read, interval, invocation)) {
    show(clusters, changed, gone);
    if (request.name !== undefined && clusters.length === 0) break;
  }
  return 0;
}

export const command: Command = {
  usage: `[NAME] [--machines] [--watch] [--stack NAME] [--json] ${TARGET_USAGE}`,
  about: `Shows a server's clusters with their pools, versions and images, and what each is waiting
for. It only reads. A "?" is something that the server does not show.

${CONNECTION_HELP}
With --stack or --state it connects as \`pulumi refresh\` does, and shows how far a rollout is.`,
  options: {
    machines: { help: "Also list each machine: old, new or stuck, with its age and image" },
    watch: { help: "Go on, and show each cluster again when it changes" },
    interval: { value: "TIME", help: "How often --watch asks. Default: 5s" },
    stack: { value: "NAME", help: "Take servers, waves and secrets from this stack's state. It runs the Pulumi CLI" },
    state: { value: "FILE", help: "The same, from the output of `pulumi stack export`" },
    json: { help: "Print JSON. With --watch, one line for each change" },
    ...targetOptions(),
  },
  run: status,
};
