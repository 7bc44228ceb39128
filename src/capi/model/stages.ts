import type { Fields } from "../../core/values";
import { type Cluster, type Live, poolNames } from "./cluster";
import { poolCounts } from "./counts";
import type { CapiChange, Demand } from "./edits";
import { growingOf } from "./ownership";

export interface Stage {
  changes: CapiChange[];
  /** Set on a stage that another follows: these pools must be ready before that one is written. */
  growing?: string[];
}

const poolsOf = (changes: CapiChange[]): string[] => changes.flatMap(({ pool }) => pool ?? []);

const shrinks = ({ effect, edit }: CapiChange): boolean => effect === "deletes" && !!edit && "pool" in edit;

const grows = ({ effect, edit }: CapiChange): boolean => edit?.op === "take pool" || (effect === "scales" && !!edit);

/** The pools that an earlier run grew for this removal. Without a record, they are those added after the oldest to go. */
function grownEarlier(cluster: Cluster, changes: CapiChange[], resuming: boolean): string[] {
  const going = poolsOf(changes.filter(({ edit }) => edit?.op === "remove pool"));
  const oldest = cluster.topology.pools.findIndex(({ name, replicas }) => going.includes(name) && replicas !== 0);
  return growingOf(cluster) ?? (resuming && oldest >= 0 ? poolNames(cluster).slice(oldest) : []);
}

/** The order of writes: whatever grows is ready before anything shrinks or goes. `staying` are the declared pools. */
export function stages(changes: CapiChange[], cluster: Cluster, staying: string[], { resuming = false } = {}): Stage[] {
  const shrinking = poolsOf(changes.filter(shrinks));
  const growing = [...new Set([...poolsOf(changes.filter(grows)), ...grownEarlier(cluster, changes, resuming)])].filter(
    (pool) => staying.includes(pool) && !shrinking.includes(pool),
  );
  if (shrinking.length === 0 || growing.length === 0) return [{ changes }];
  // A shrinking pool's other changes wait too, or it would replace machines that are about to go.
  const isLate = ({ pool }: CapiChange): boolean => shrinking.includes(pool!);
  return [{ changes: changes.filter((change) => !isLate(change)), growing }, { changes: changes.filter(isLate) }];
}

/** `inherited` are the cluster's variables, which a pool that does not exist yet has not been merged with. */
export const demandsOf = (all: Stage[], inherited: Fields): Demand[][] =>
  all.map(({ changes }) =>
    changes
      .flatMap(({ demands = [] }) => demands)
      .map((demand) =>
        demand.oldVariables ? demand : { ...demand, variables: { ...inherited, ...demand.variables } },
      ),
  );

/** What deleting the cluster gives back to the cloud. */
export function teardown(live: Live): Demand[] {
  const counts = poolCounts(live);
  return live.cluster.topology.pools.map(({ name, ...pool }) => {
    const variables = { ...live.cluster.topology.variables, ...pool.variables };
    return {
      pool: name,
      variables,
      oldVariables: variables,
      existing: counts.get(name)?.desired,
      desired: 0,
      replaced: 0,
    };
  });
}
