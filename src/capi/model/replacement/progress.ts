import type { Readiness } from "../../../core/wait";
import { pauseOf } from "../annotations";
import type { Machine } from "../machine";
import { isDeleting, peersOf, type ReplacementFacts, stagesOf } from "./facts";
import { deploymentOf } from "./worker";

/** The machines of its pool or control plane that were not there before the delete. */
export const successorsOf = (before: ReplacementFacts, machines: Machine[]): Machine[] =>
  peersOf({ ...before, machines }).filter(
    (peer) => !isDeleting(peer) && !before.machines.some(({ metadata }) => metadata.uid === peer.metadata.uid),
  );

const waitingFor = (machine: Machine): Readiness => ({
  state: "waiting",
  awaited: stagesOf([machine]),
  detail: machine.cause,
});

/** Whether the deleted machine is gone, and another has taken its place. Other machines' trouble holds nothing up. */
export function replacementProgress(before: ReplacementFacts, now: Omit<ReplacementFacts, "machine">): Readiness {
  const [{ machine }, { cluster, controlPlane }] = [before, now.live];
  if (cluster.metadata.deletionTimestamp) return { state: "failed", reason: "its cluster is being deleted" };
  const pause = pauseOf(cluster, machine.pool);
  if (pause) return { state: "failed", reason: `${pause}, so nothing moves` };
  const old = now.machines.find(({ metadata }) => metadata.uid === machine.metadata.uid);
  if (old) return waitingFor(old);

  const [peers, successors] = [peersOf({ ...now, machine }), successorsOf(before, now.machines)];
  const counts = machine.controlPlane ? controlPlane?.counts : deploymentOf({ ...now, machine })?.counts;
  const running = peers.filter(({ stage }) => stage === "running");
  // In a roll, a surge machine that was there already may take the place.
  const isFull = running.length >= (counts?.desired ?? Infinity);
  if (!isFull && !successors.some((successor) => running.includes(successor))) {
    const [successor] = successors;
    if (!successor) return { state: "waiting", awaited: "the new machine is not created yet" };
    if (successors.some(({ stage }) => stage !== "failed")) return waitingFor(successor);
    return { state: "failed", reason: `${stagesOf([successor])}: ${successor.cause ?? "the server gives no reason"}` };
  }
  // The next replacement is judged by these counts.
  const isCounted = !counts || (counts.available >= running.length && counts.existing === peers.length);
  return isCounted
    ? { state: "ready" }
    : { state: "waiting", awaited: "the new machine does not count as available yet" };
}
