import type { Connection } from "../../capi/client/connection";
import { WorkloadCluster } from "../../capi/client/workload-cluster";
import { runsWorkloads } from "../../capi/client/workloads";
import type { Live } from "../../capi/model/cluster";
import type { FlavorRules } from "../../capi/model/rules";
import { change } from "../../core/plan/change";
import { hangsForEver, type WorkloadFinding } from "../../core/plan/workloads";
import { NO_POOLS } from "./replacement";
import { fail, failOptional, type Outcome, pass, type Report, unknown } from "./report";

// "Could each pool be drained tonight?"

const FINDINGS_SHOWN = 5;

function outcomeOf(cluster: string, pool: string, findings: WorkloadFinding[]): Outcome {
  const detail = (some: WorkloadFinding[]): string => {
    const rest = some.length > FINDINGS_SHOWN ? [`And ${some.length - FINDINGS_SHOWN} more.`] : [];
    return [`${cluster}/${pool}:`, ...some.slice(0, FINDINGS_SHOWN).map(({ text }) => text), ...rest].join(" ");
  };
  const hidden = findings.filter(({ effect }) => effect === "notChecked");
  if (hidden.length > 0)
    return unknown("a pool was not checked", "Run this where the cluster's kubeconfig works.", detail(hidden));
  const fix = "Deal with what the text output names, before a machine must go.";
  if (findings.some(hangsForEver)) return fail("a pool's drain would never finish", fix, detail(findings));
  const harmful = findings.filter(({ effect }) => effect !== "down");
  if (harmful.length > 0) return failOptional("a pool's drain would wait, or harm a workload", fix, detail(findings));
  return pass("a pool could be drained", findings.length > 0 ? detail(findings) : `${cluster}/${pool}`);
}

/** Each pool is asked about alone, as if its machines were replaced one at a time by their like. */
async function checkCluster(connection: Connection, live: Live, rules: FlavorRules): Promise<Outcome[]> {
  const { metadata, topology } = live.cluster;
  if (!runsWorkloads(live.cluster)) return [];
  const workloads = WorkloadCluster.of(connection, live);
  const ofPools = topology.pools.map(({ name: pool }) =>
    workloads.findings(live, { changes: [change({ effect: "rolls", pool })], preview: true }, rules),
  );
  const found = await Promise.all(ofPools);
  // Only one of the pools is told that the cluster cannot be read.
  const unread = workloads.unreadable && found.flat();
  return topology.pools.map(({ name }, index) => outcomeOf(metadata.name, name, unread || found[index]!));
}

export const checkDrains = (
  report: Report,
  connection: () => Connection,
  clusters: Live[],
  rules: FlavorRules,
): Promise<void> =>
  report.check("drain", async () => {
    const outcomes = (await Promise.all(clusters.map((live) => checkCluster(connection(), live, rules)))).flat();
    return outcomes.length > 0 ? outcomes : NO_POOLS;
  });
