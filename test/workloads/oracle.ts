import type { WorkloadFinding } from "../../src/core/plan/workloads";
import type { Outcome } from "./observe";

const appIn = (name = "") => /app\d+/.exec(name)?.[0] ?? "";

/** The claim, or else the pod or the DaemonSet, that a finding calls lost. */
const lostIn = ({ text, workload }: WorkloadFinding) =>
  /\/(data-app\d+-\d+)/.exec(text)?.[1] ?? workload!.split("/")[1]!;

function cameTrue(finding: WorkloadFinding, { hung, killed, down, lost, pending }: Outcome): boolean {
  const app = appIn(finding.workload);
  const checks: Partial<Record<WorkloadFinding["effect"], () => boolean>> = {
    blocks: () => hung.has(app),
    killed: () => killed.has(app),
    lost: () => lost.has(lostIn(finding)),
    pending: () => (app ? pending.includes(app) : pending.length > 0),
    down: () => down.has(app),
  };
  return checks[finding.effect]?.() ?? false;
}

/** Compares what a preview said with what then happened. */
export function judge(findings: WorkloadFinding[], outcome: Outcome) {
  const having = (...effects: string[]) => findings.filter(({ effect }) => effects.includes(effect));
  const isForeseen = (app: string) =>
    having("pending").some(({ text, workload }) => text.includes(app) || !workload) ||
    having("lost").some(({ text }) => text.includes(`data-${app}-`));
  const [certain, doubtful] = [true, false].map((is) => findings.filter(({ certain }) => certain === is));
  return {
    faults: [
      ...[...outcome.hung]
        .filter((app) => !having("blocks", "delays").some(({ workload }) => appIn(workload) === app))
        .map((app) => `${app} held up a drain, and was not named`),
      ...[...outcome.lost]
        .filter((name) => !having("lost").map(lostIn).includes(name))
        .map((name) => `${name} was lost, and not named`),
      ...certain!.filter((finding) => !cameTrue(finding, outcome)).map(({ text }) => `proved wrong: ${text}`),
    ],
    counts: {
      "workloads that held up a drain": outcome.hung.size,
      "pods and volumes lost": outcome.lost.size,
      "certain findings": certain!.length,
      'findings with "may"': doubtful!.length,
      "of those, came true": doubtful!.filter((each) =>
        cameTrue(each.effect === "delays" ? { ...each, effect: "blocks" } : each, outcome),
      ).length,
      "pods left pending": outcome.pending.length,
      "of those, foreseen": outcome.pending.filter(isForeseen).length,
    },
  };
}
