import { messageOf } from "../../core/errors";
import { describeOwner } from "../../core/lifecycle/ownership";
import { copy } from "../../core/values";
import { ownerOf } from "../../kube/owner";
import type { Live } from "../../capi/model/cluster";
import type { Connection } from "../../capi/client/connection";
import { listLive, readLive } from "../../capi/client/reads";
import { type Command, type Invocation, UsageError } from "../command";
import { openConnection } from "../../pcd/reads";
import { CONNECTION_HELP, targetOf, targetOptions } from "../connection";
import { plainLine } from "../text";
import { adoptable } from "./adoptable";
import type { Draft } from "./inputs";
import { programOf } from "./typescript";

async function named(site: Connection, names: string[]): Promise<Live[]> {
  const found = await Promise.all(names.map((name) => readLive(site, name, "shared")));
  const missing = names.filter((_name, index) => !found[index]).map((name) => `"${name}"`);
  if (missing.length > 0) throw new Error(`there is no cluster ${missing.join(" or ")} at ${site.place}`);
  return found as Live[];
}

async function importClusters(invocation: Invocation): Promise<number> {
  const { operands, switches, terminal } = invocation;
  const all = switches.has("all");
  if (all === operands.length > 0) throw new UsageError("name the clusters to import, or give --all, but not both.");
  const target = targetOf(invocation, ["pcd"]);
  const site = await openConnection(invocation.session, target);
  const clusters: [string, Draft][] = [];
  const found = all ? await listLive(site) : await named(site, [...new Set(operands)]);
  for (const live of found) {
    const [{ name, uid }, owner] = [live.cluster.metadata, ownerOf(live.cluster)];
    const say = (text: string): unknown => terminal.stderr.write(`${plainLine(`cluster "${name}" ${text}`)}\n`);
    try {
      if (owner && all) throw new Error(`it belongs to ${describeOwner(owner)}. To take it from there, name it`);
      const { inputs, leftOut } = adoptable(live);
      clusters.push([name, { inputs: copy({ adopt: uid, connection: target.connection, ...inputs }), leftOut }]);
      if (owner) say(`belongs to ${describeOwner(owner)}. Adopting takes it from there.`);
      for (const note of leftOut) say(`is imported without ${note}`);
    } catch (error) {
      say(`is left out: ${messageOf(error)}.`);
    }
  }
  if (!all && clusters.length < found.length) throw new Error("nothing was imported.");
  if (clusters.length === 0) throw new Error(`there is no cluster to import at ${site.place}`);
  terminal.stdout.write(programOf(clusters));
  return 0;
}

export const command: Command = {
  usage: "(NAME... | --all) [--connection NAME]",
  about: `Prints TypeScript that adopts existing PCD-K clusters as they are, and says what it left
out. It only reads. The \`pulumi up\` that follows writes owner marks, and changes no machine.

  pcdk import --all > index.ts

${CONNECTION_HELP}`,
  options: { all: { help: "Every cluster of the tenant and region that no stack owns" }, ...targetOptions(["pcd"]) },
  run: importClusters,
};
