import { formatDuration } from "../../core/time";
import type { Machine } from "./machine";

/** A machine that takes longer than this over one stage is called stuck. Health checks give a Node as long. */
const STUCK_AFTER = 600_000;
const MACHINES_NAMED = 5;

const timeInStage = ({ since }: Machine, now: number): number => Math.max(0, now - (since ?? now));

export const isStuck = (machine: Machine, now: number): boolean =>
  machine.stage === "failed" || (machine.stage !== "running" && timeInStage(machine, now) >= STUCK_AFTER);

/** Such as `machine "a-x7k" of pool "a" has been draining for 12m: ...`. */
export function describeMachine(machine: Machine, now: number): string {
  const { metadata, pool, controlPlane, stage, since, cause } = machine;
  const owner = controlPlane ? " of the control plane" : pool && ` of pool "${pool}"`;
  const elapsed = timeInStage(machine, now);
  const time = formatDuration(elapsed < 60_000 ? elapsed : elapsed - (elapsed % 60_000));
  const state =
    stage === "failed"
      ? `has failed${since === undefined ? "" : ` (created ${time} ago)`}, and is never retried`
      : `has been ${stage}${since === undefined ? "" : ` for ${time}`}`;
  return `machine "${metadata.name}"${owner} ${state}${cause ? `: ${cause}` : ""}`;
}

/** The machines that are not running: the failed ones first, then those that have waited longest. */
const stalledMachines = (machines: Machine[]): Machine[] =>
  machines
    .filter(({ stage }) => stage !== "running")
    .sort(
      (a, b) =>
        Number(b.stage === "failed") - Number(a.stage === "failed") ||
        (a.since ?? 0) - (b.since ?? 0) ||
        (a.metadata.name < b.metadata.name ? -1 : 1),
    );

/** A line for each machine that is not running. Of many, each pool's worst are named before any pool's second. */
export function stallCauses(machines: Machine[], now: number): string[] {
  const stalled = stalledMachines(machines);
  const worst = new Map(stalled.toReversed().map((machine) => [machine.pool, machine]));
  const isWorst = (machine: Machine): number => Number(worst.get(machine.pool) === machine);
  const named = stalled.toSorted((a, b) => isWorst(b) - isWorst(a)).slice(0, MACHINES_NAMED);
  const others = stalled.length - named.length;
  const rest = others > 0 ? [`and ${others} more, which \`pcdk status --machines\` lists`] : [];
  return [...named.map((machine) => describeMachine(machine, now)), ...rest];
}
