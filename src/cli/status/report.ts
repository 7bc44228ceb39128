import type { PoolStatus } from "../../core/common";
import { describeWait, type Readiness } from "../../core/wait";
import { ownerOf } from "../../kube/owner";
import { type Live } from "../../capi/model/cluster";
import { deploymentsOf, poolCounts } from "../../capi/model/counts";
import { statusOf } from "../../capi/model/readiness";
import type { Autoscale } from "../../capi/spec";

// `pcdk status --json` prints these, so their fields are a promise.

export interface Standing {
  /** "unchecked": nothing shows as missing, but the server hides the machines. */
  state: "ready" | "waiting" | "failed" | "deleting" | "unchecked";
  reason?: string;
}

export interface PoolReport extends PoolStatus, Standing {
  name: string;
  autoscale?: Autoscale;
}

export interface ClusterReport extends Standing {
  name: string;
  uid: string;
  phase: string;
  version: string;
  endpoint?: string;
  /** The Pulumi stack that owns it, as `project/stack`. */
  stack?: string;
  pools: PoolReport[];
}

function standingOf(live: Live, readiness: Readiness, pools: PoolStatus[]): Standing {
  if (live.cluster.metadata.deletionTimestamp) return { state: "deleting" };
  if (readiness.state === "failed") return { state: "failed", reason: readiness.reason };
  if (readiness.state === "waiting") return { state: "waiting", reason: describeWait(readiness) };
  const hidden = !live.cluster.status.totals && deploymentsOf(live).size === 0 && pools.length > 0;
  const unchecked = readiness.unchecked ?? (hidden ? "the server does not show the workers" : undefined);
  return unchecked ? { state: "unchecked", reason: unchecked } : { state: "ready" };
}

export function reportOf(live: Live): ClusterReport {
  const { cluster } = live;
  const [counts, owner] = [poolCounts(live), ownerOf(cluster)];
  const pools = cluster.topology.pools
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map((pool): PoolReport => {
      const { name, autoscale } = pool;
      const status = counts.get(name)!;
      return { name, ...status, autoscale, ...standingOf(live, statusOf(live, [name]), [status]) };
    });
  return {
    name: cluster.metadata.name,
    uid: cluster.metadata.uid,
    phase: cluster.status.phase,
    version: cluster.topology.version,
    endpoint: cluster.server && `https://${cluster.server}`,
    stack: owner && `${owner.project}/${owner.stack}`,
    ...standingOf(live, statusOf(live, [...counts.keys()].sort()), pools),
    pools,
  };
}
