import { messageOf } from "../../core/errors";
import { byName } from "../../core/import/draft";
import type { Candidate, Declaration } from "../../core/import/importer";
import type { OwnerLookup } from "../../core/import/owned";
import { describeOwner } from "../../core/owner";
import { copy } from "../../core/values";
import { BACKENDS } from "../backends";
import { type Command, type Invocation, UsageError } from "../command";
import { CONNECTION_HELP, TARGET_USAGE, targetOf, targetOptions } from "../connection";
import { plainLine } from "../text";
import { isUnread, lookUpOwners } from "./owners";
import { configKeys, programOf } from "./typescript";

const STATE_UNREAD =
  "may hold secrets of that stack, whose state could not be read, so none of its free text is printed. " +
  "Give --state with the output of `pulumi stack export`, or --show-secrets.";

/** Magnum allows one name twice, so a uid may stand in for a name. */
function named(clusters: Candidate[], names: string[], place: string): Candidate[] {
  const matching = (typed: string): Candidate[] => clusters.filter(({ name, uid }) => name === typed || uid === typed);
  const missing = names.filter((name) => matching(name).length === 0).map((name) => `"${name}"`);
  if (missing.length > 0) throw new Error(`there is no cluster ${missing.join(" or ")} at ${place}`);
  for (const name of names) {
    const uids = matching(name).map(({ uid }) => uid);
    if (uids.length > 1)
      throw new Error(`several clusters are named "${name}". Give one of ${uids.join(", ")} instead.`);
  }
  return [...new Set(names.flatMap(matching))];
}

async function declare(
  { owner, deleting, ...cluster }: Candidate,
  { all }: { all: boolean },
  ownerLookup: OwnerLookup,
): Promise<Declaration> {
  if (deleting) throw new Error("it is being deleted");
  if (owner && all) throw new Error(`it belongs to ${describeOwner(owner)}. To take it from there, name it`);
  return cluster.declare(ownerLookup);
}

async function importClusters(invocation: Invocation): Promise<number> {
  const { operands, switches, terminal, session } = invocation;
  const all = switches.has("all");
  if (all === operands.length > 0) throw new UsageError("name the clusters to import, or give --all, but not both.");
  const { backend, ...target } = targetOf(invocation);
  const { importer } = await BACKENDS[backend].import();
  const names = [...new Set(operands)];
  const { place, clusters } = await importer.list(session, target, all ? undefined : names);
  const chosen = all ? clusters.toSorted(byName) : named(clusters, names, place);
  const ownerLookup = await lookUpOwners(all ? [] : chosen.flatMap(({ owner }) => owner ?? []), invocation);
  const results = await Promise.allSettled(chosen.map((cluster) => declare(cluster, { all }, ownerLookup)));

  const declarations = chosen.flatMap(({ name, uid, owner }, index): Declaration[] => {
    const result = results[index]!;
    const say = (text: string): unknown =>
      terminal.stderr.write(`${plainLine(session.secrets.mask(`cluster "${name}" ${text}`))}\n`);
    if (result.status === "rejected") {
      say(`is left out: ${messageOf(result.reason).replace(/\.$/, "")}.`);
      return [];
    }
    const { inputs, leftOut, pools = [], warnings = [] } = result.value;
    const advice = importer.rewritesOwner
      ? "Adopting takes it from there."
      : "That stack can still change and delete it: run `pulumi state delete` there.";
    if (owner) say(`belongs to ${describeOwner(owner)}. ${advice}`);
    if (isUnread(ownerLookup({ uid, owner }))) say(STATE_UNREAD);
    for (const warning of warnings) say(`needs care: ${warning}`);
    for (const note of leftOut) say(`is imported without ${note}`);
    for (const pool of pools) {
      for (const warning of pool.warnings ?? []) say(`has a pool "${pool.name}" that needs care: ${warning}`);
      for (const note of pool.leftOut) say(`has its pool "${pool.name}" imported without ${note}`);
    }
    const keys = [result.value, ...pools].flatMap(configKeys);
    if (keys.length > 0) say(`needs these values in stack config, as secrets: ${keys.join(", ")}`);
    // Two resources of a program cannot share a name.
    const shared = chosen.some((other) => other.name === name && other.uid !== uid);
    const common = { adopt: uid, name: shared ? name : undefined, connection: target.connection };
    return [
      { ...result.value, name: shared ? `${name}-${uid.slice(0, 8)}` : name, inputs: copy({ ...common, ...inputs }) },
    ];
  });
  if (!all && declarations.length < chosen.length) throw new Error("nothing was imported.");
  if (declarations.length === 0) throw new Error(`there is no cluster to import at ${place}`);
  terminal.stdout.write(programOf(importer, declarations));
  return 0;
}

export const command: Command = {
  usage: `(NAME... | --all) [--state FILE] [--show-secrets] ${TARGET_USAGE}`,
  about: `Prints TypeScript that adopts existing clusters as they are, and says what it left out.
It only reads. The \`pulumi up\` that follows records the owner, and changes no machine.

  pcdk import --all > index.ts

${CONNECTION_HELP}`,
  options: {
    all: { help: "Every cluster that no stack owns" },
    state: { value: "FILE", help: "The export of the stack that owns a cluster. Default: ask the Pulumi CLI for it" },
    "show-secrets": { help: "Also print what may be secret in the stack that owns a cluster" },
    ...targetOptions(),
  },
  run: importClusters,
};
