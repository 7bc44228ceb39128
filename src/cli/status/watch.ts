import { messageOf } from "../../core/errors";
import { isOutage } from "../../core/http/error";
import type { Invocation } from "../command";
import { plainLine } from "../text";
import type { ClusterReport } from "./report";

export interface Round {
  clusters: ClusterReport[];
  /** Those that differ from the round before, and those that it had and this one lacks. */
  changed: ClusterReport[];
  gone: ClusterReport[];
}

/** `causes` says how long each machine has waited, which is no news. */
const signatureOf = (cluster: ClusterReport): string => JSON.stringify({ ...cluster, causes: undefined });

/** Each later look that shows a change, until nobody reads the output. It outlasts passing faults. */
export async function* changes(
  first: ClusterReport[],
  read: () => Promise<ClusterReport[]>,
  interval: number,
  { session, terminal }: Invocation,
): AsyncGenerator<Round> {
  let last = first;
  let failing = false;
  for (;;) {
    await session.clock.sleep(interval, terminal.signal);
    if (terminal.signal?.aborted) return;
    let clusters: ClusterReport[];
    try {
      clusters = await read();
    } catch (error) {
      if (!isOutage(error)) throw error;
      const message = plainLine(session.secrets.mask(messageOf(error)));
      if (!failing) terminal.stderr.write(`warning: what was shown last may be out of date: ${message}\n`);
      failing = true;
      continue;
    }
    // After an outage everything is shown again, as the sign that it is over.
    const known = new Set(failing ? [] : last.map(signatureOf));
    const changed = clusters.filter((cluster) => !known.has(signatureOf(cluster)));
    const gone = last.filter(({ uid }) => !clusters.some((cluster) => cluster.uid === uid));
    last = clusters;
    failing = false;
    if (changed.length + gone.length > 0) yield { clusters, changed, gone };
  }
}
