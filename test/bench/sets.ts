import type { ContenderName, Options, SetName } from "./options";
import type { Workload } from "./workload";

/** One row of the report: a tool and what it is given to do. */
export interface Entry {
  id: string;
  contender: ContenderName;
  workload: Workload;
  /** Rows that no target rests on are measured once. */
  rounds: number;
  watchesRefused?: boolean;
  /** Also previews a new image for every cluster. */
  rolls?: boolean;
}

export function entriesOf(set: SetName, { clusters, large, pools, rounds }: Options): Entry[] {
  const rows = (size: string, workload: Workload, contenders: ContenderName[], more: Partial<Entry> = {}) =>
    contenders.map((contender) => ({ id: `${size}-${contender}`, contender, workload, rounds, ...more }));
  const [fleet, largeFleet] = [clusters, large].map((clusters) => ({ clusters, pools: 2 })) as [Workload, Workload];
  return {
    fleet: rows("fleet", fleet, ["ours", "empty", "pulumi-kubernetes"], { rolls: true }),
    refused: rows("refused", fleet, ["ours"], { watchesRefused: true }),
    large: rows("large", largeFleet, ["ours", "empty", "pulumi-kubernetes"]),
    peers: rows("fleet", fleet, ["kubectl", "tofu"], { rounds: 1 }),
    pools: rows("pools", { clusters: 1, pools }, ["ours", "empty"], { rounds: 1 }),
    // These have tables of their own.
    waves: [],
    workloads: [],
  }[set];
}
