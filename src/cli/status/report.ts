import type { PoolStatus } from "../../core/common";
import { describeWait, type Readiness } from "../../core/wait";
import { ownerOf } from "../../kube/owner";
import { endpointOf } from "../../pcd/id";
import { refOf } from "../../pcd/model/observe";
import { poolCounts, readPool } from "../../pcd/model/pool";
import { standing } from "../../pcd/model/readiness";
import { deploymentsOf, type Live, poolsOf, versionOf } from "../../pcd/model/wire";
import type { Autoscale } from "../../pcd/spec";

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
  const hidden = !live.cluster.status?.v1beta2 && deploymentsOf(live).size === 0 && pools.length > 0;
  const unchecked = readiness.unchecked ?? (hidden ? "the server does not show the workers" : undefined);
  return unchecked ? { state: "unchecked", reason: unchecked } : { state: "ready" };
}

export function reportOf(live: Live): ClusterReport {
  const { cluster } = live;
  const [counts, owner, ref] = [poolCounts(live), ownerOf(cluster), refOf(cluster)];
  const pools = poolsOf(cluster)
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map((pool): PoolReport => {
      const { name } = pool;
      const status = counts.get(name)!;
      const { autoscale } = readPool(cluster, pool);
      return { name, ...status, autoscale, ...standingOf(live, standing(live, [name]), [status]) };
    });
  return {
    name: ref.name,
    uid: ref.uid,
    phase: cluster.status?.phase ?? "Pending",
    version: versionOf(cluster),
    endpoint: endpointOf(ref),
    stack: owner && `${owner.project}/${owner.stack}`,
    ...standingOf(live, standing(live, [...counts.keys()].sort()), pools),
    pools,
  };
}
