import type { Connection } from "../../capi/client/connection";
import { readLive } from "../../capi/client/reads";
import { askWorkloads } from "../../capi/client/workloads";
import type { Live } from "../../capi/model/cluster";
import type { CapiChange } from "../../capi/model/edits";
import { poolAddition } from "../../capi/model/pool-plan";
import { poolRemoval } from "../../capi/model/leaving-pools";
import { messageOf, NoCredentials } from "../../core/errors";
import { parseInputs } from "../../core/inputs";
import { notChecked, withTitle, type WorkloadFinding } from "../../core/plan/workloads";
import { preflightMode } from "../../core/preflight";
import { Session } from "../../core/session";
import { Settings } from "../../core/settings";
import { type Fields, groupsOf, isFields, leavesOf, mapValues, own, parseJson } from "../../core/values";
import { firstUidOf } from "../../kube/owner";
import { Patience } from "../../workloads/patience";
import { backendOf, BACKENDS } from "../backends";
import { kindOf } from "../urn";
import type { ClusterApiServer } from "./cluster-api";
import type { Deletion, Finding, WorkloadRemark } from "./findings";
import { clusterInId, shown } from "./resources";

// Pulumi previews a delete without asking its provider, so the review asks what that does to workloads.

/** A preview is a file from elsewhere. It may turn the preflight off, but never says where credentials go. */
function preflightSettings(config: Fields, key: string): unknown {
  const value = own(config, key);
  if (key.endsWith(":preflight")) return value;
  const connections = key.endsWith(":connections") && parseJson(String(value));
  return isFields(connections)
    ? mapValues(connections, (entry) => ({ preflight: own(entry as Fields, "preflight") }))
    : undefined;
}

async function find(
  session: Session,
  server: ClusterApiServer,
  deletion: Deletion,
): Promise<[Connection, Live] | undefined> {
  const { name = "", uid } = clusterInId(deletion.id);
  const connection = await server.connect(session, { id: deletion.id ?? "", connection: deletion.connection });
  const live = await readLive(connection, name, "shared");
  return live && firstUidOf(live.cluster) === uid ? [connection, live] : undefined;
}

type NodePools = ClusterApiServer["flavor"]["nodePool"];

/** The create of a `NodePool` whose inputs the preview shows. */
function additionIn({ pool, inputs }: Finding, nodePools: NodePools): CapiChange[] {
  if (!pool || !inputs || leavesOf(inputs).some(([, leaf]) => typeof leaf === "string" && !shown(leaf))) return [];
  const { spec, problems } = parseInputs<Parameters<NodePools["toPool"]>[0]>(nodePools.schema, inputs);
  return problems.length > 0 ? [] : [poolAddition({ pool, path: [] }, nodePools.toPool(spec))];
}

/** `deletions` are of one cluster or its pools. */
async function ask(session: Session, deletions: [Deletion, ...Deletion[]], all: Finding[]): Promise<WorkloadRemark[]> {
  const whole = deletions.find(({ pool }) => pool === undefined);
  const first = whole ?? deletions[0];
  const { cluster, urn } = first;
  const product = backendOf(kindOf(urn)!);
  const skipped = (why: string): WorkloadRemark => ({
    cluster,
    urn,
    ...notChecked("the workloads on what is deleted", why),
  });
  try {
    if (preflightMode(new Settings(session, product, first.connection)) === "off") return [];
  } catch (error) {
    // The rest of the review needs no setting.
    return [skipped(session.secrets.mask(messageOf(error)))];
  }
  const unasked = (why: string): WorkloadRemark[] => [{ ...skipped(why), unasked: true }];
  const { server } = await BACKENDS[product].workloads!();
  const found = await Patience.of(session, "management cluster")
    .wait(find(session, server, first))
    .catch((error: unknown) => (error instanceof NoCredentials ? "no login" : undefined));
  if (found === "no login") return unasked("the review has no login");
  if (!found) return unasked("the review's login does not lead to the cluster");

  const [connection, live] = found;
  const { flavor } = server;
  const ofCluster = all.filter((change) => change.cluster === cluster && change.action !== "delete");
  const others = ofCluster.flatMap((change) => additionIn(change, flavor.nodePool));
  const question = {
    changes: whole ? ("removal" as const) : deletions.map(({ pool }) => poolRemoval(live, pool!)),
    others,
    // Deletes come last, and the preview does not say what any other pool is like by then.
    growing: ofCluster.flatMap(({ pool }) => (others.some((line) => line.pool === pool) ? [] : (pool ?? []))),
    preview: true,
  };
  const answer = await askWorkloads(connection, live, question, flavor.rules);
  const placed = (finding: WorkloadFinding): WorkloadRemark => ({
    ...finding,
    cluster,
    urn: deletions.find(({ pool }) => pool === finding.pool)?.urn ?? urn,
    text: session.secrets.mask(finding.text),
  });
  return answer?.findings.map(withTitle).map(placed) ?? [];
}

export async function workloadsOfDeletions(
  { deletions, changes }: { deletions: Deletion[]; changes: Finding[] },
  config: Fields,
  outer: Session,
): Promise<WorkloadRemark[]> {
  const { env, clock, timing, lookup } = outer;
  const session = new Session({ env, clock, timing, lookup, config: (key) => preflightSettings(config, key) });
  outer.onClose(() => session.close());
  // A pool whose cluster is replaced is in that one's count.
  const replaced = new Set(
    changes.flatMap(({ effect, pool, id }) => (effect === "replaces" && !pool ? clusterInId(id).uid : [])),
  );
  const asked = deletions.filter(({ id, pool }) => pool === undefined || !replaced.has(clusterInId(id).uid));
  const answers = groupsOf(asked, ({ id }) => clusterInId(id).uid).map((some) => ask(session, some, changes));
  return (await Promise.all(answers)).flat();
}
