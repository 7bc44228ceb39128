import { redact } from "../../core/secrets";
import { sum } from "../../core/values";
import { existingLive, listLive } from "../../capi/client/reads";
import { type Command, type Invocation, UsageError } from "../command";
import { openConnection } from "../../pcd/reads";
import { CONNECTION_HELP, targetOf, targetOptions } from "../connection";
import { aligned, jsonText, plainLine } from "../text";
import { type ClusterReport, type PoolReport, reportOf, type Standing } from "./report";

const HEADINGS = ["NAME", "PHASE", "VERSION", "READY", "UP-TO-DATE", "STATE"];

function counts(pools: PoolReport[]): string[] {
  const total = (key: "desired" | "ready" | "upToDate"): string =>
    pools.every((pool) => pool[key] !== undefined) ? String(sum(pools.map((pool) => pool[key]!))) : "?";
  return [`${total("ready")}/${total("desired")}`, total("upToDate")];
}

const stateOf = ({ state, reason }: Standing): string => plainLine(reason ? `${state}: ${reason}` : state);

function rowsOf(cluster: ClusterReport): string[][] {
  const poolRow = (pool: PoolReport): string[] => {
    const bounds = pool.autoscale ? ` (${pool.autoscale.min ?? "?"}..${pool.autoscale.max ?? "?"})` : "";
    const state = pool.reason === cluster.reason ? pool.state : stateOf(pool);
    return [`  ${plainLine(pool.name)}${bounds}`, "", "", ...counts([pool]), state];
  };
  const { name, phase, version, pools } = cluster;
  return [[...[name, phase, version].map(plainLine), ...counts(pools), stateOf(cluster)], ...pools.map(poolRow)];
}

async function status(invocation: Invocation): Promise<number> {
  const { operands, switches, terminal, session } = invocation;
  if (operands.length > 1) throw new UsageError("name one cluster, or none for all.");
  const site = await openConnection(session, targetOf(invocation, ["pcd"]));
  const found = operands[0] === undefined ? await listLive(site) : [await existingLive(site, operands[0])];
  const clusters = found.map(reportOf);
  for (const item of clusters.flatMap((cluster) => [cluster, ...cluster.pools])) {
    item.reason &&= redact(item.reason, session.credentials);
  }
  if (switches.has("json")) terminal.stdout.write(jsonText({ clusters }));
  else if (clusters.length === 0) terminal.stderr.write(`There are no clusters at ${site.place}.\n`);
  else terminal.stdout.write(`${aligned([HEADINGS, ...clusters.flatMap(rowsOf)]).join("\n")}\n`);
  return 0;
}

export const command: Command = {
  usage: "[NAME] [--json] [--connection NAME]",
  about: `Shows a tenant's PCD-K clusters, their pools and machines, and what each is waiting for.
It only reads. A "?" is a count that the server does not show.

${CONNECTION_HELP}`,
  options: { json: { help: "Print JSON" }, ...targetOptions(["pcd"]) },
  run: status,
};
