import { groupTitle, type Replacement, type ReplacementFacts } from "../../capi/model/replacement/facts";
import { describeMachine } from "../../capi/model/stalls";
import { counted } from "../../core/plan/render";
import type { WorkloadFinding } from "../../core/plan/workloads";

const FINDINGS_SHOWN = 20;

/** What a person is asked to agree to, line by line. */
export function planLines(
  { live, machine }: ReplacementFacts,
  { costsAvailability, left, size, warnings }: Replacement,
  findings: WorkloadFinding[],
  now: number,
): string[] {
  const drain = machine.node === undefined || machine.skipsDrain ? "" : `drains the Node "${machine.node}", `;
  const ready = size === undefined ? counted(left, "machine") : `${left} of ${counted(size, "machine")}`;
  const more = findings.length - FINDINGS_SHOWN;
  return [
    `${live.cluster.metadata.name}: ${describeMachine(machine, now)}`,
    `Cluster API ${drain}deletes the machine with its disks, and creates another. This cannot be undone.`,
    `Meanwhile ${groupTitle(machine)} has ${ready} ready${costsAvailability ? "" : ", as it has now"}.`,
    ...[...warnings, ...findings.slice(0, FINDINGS_SHOWN).map(({ text }) => text)].map((text) => `- ${text}`),
    ...(more > 0 ? [`- and ${counted(more, "less harmful finding")}`] : []),
  ];
}
