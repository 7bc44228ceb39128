import { hangsForEver, harmOf, type WorkloadFinding } from "../../core/plan/workloads";
import { WARNING_PREFIXES } from "../../core/plan/render";
import { groupsOf } from "../../core/values";
import type { Located, Remark, WorkloadRemark } from "./findings";

/** All that happens to the workloads of one name, in any cluster. */
export interface WorkloadGroup {
  /** Absent for a finding about a whole cluster. */
  workload?: string;
  /** The most harmful first. */
  findings: (Omit<WorkloadFinding, "workload"> & { clusters: Located[] })[];
}

/** The warning that the provider logs for a finding. */
export function warningOf({ cluster, urn, ...finding }: WorkloadRemark): Remark {
  if (!hangsForEver(finding)) return { cluster, urn, text: finding.text };
  return { cluster, urn, text: `${WARNING_PREFIXES.cannotFinish}: ${finding.text}`, kind: "cannotFinish" };
}

export function workloadGroups(remarks: WorkloadRemark[]): WorkloadGroup[] {
  const sorted = remarks.toSorted((a, b) => harmOf(a) - harmOf(b) || a.text.localeCompare(b.text, "en"));
  return groupsOf(sorted, ({ workload, text }) => workload ?? [text]).map((group) => ({
    workload: group[0].workload,
    findings: groupsOf(group, ({ text }) => text).map((alike) => {
      const [{ effect, certain, pool, text }] = alike;
      return { effect, certain, pool, text, clusters: alike.map(({ cluster, urn }) => ({ cluster, urn })) };
    }),
  }));
}
