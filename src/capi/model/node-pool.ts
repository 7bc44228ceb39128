import type { Context, Identity, PlanContext } from "../../core/backend";
import { isSameStack } from "../../core/owner";
import { firstUidOf } from "../../kube/owner";
import { type Deployment, type Live, type Pool, poolOf } from "./cluster";
import { type CapiChange, edited, editsOf, isClassEdit, newCluster, setPoolOwner } from "./edits";
import { forecast } from "./forecast";
import { poolOwners } from "./ownership";
import { poolChanges } from "./pool-plan";
import type { FlavorRules } from "./rules";

/** A NodePool's cluster. The pool itself may be missing from it, while its last machines go. */
export interface LiveNodePool extends Live {
  clusterId: string;
  name: string;
}

/** The pool as its own update will find it: with the cluster's new variables and class, and rolled if the cluster rolls it. */
export function afterClusterUpdate(found: LiveNodePool, changes: CapiChange[], rules: FlavorRules): LiveNodePool {
  const edits = editsOf(changes, rules).filter(
    (edit) => ["set variable", "set metadata", "pause"].includes(edit.op) || isClassEdit(edit),
  );
  const rebase = edits.find(isClassEdit);
  const live = rebase ? { ...found, class: rebase.nextClass } : found;
  const cluster = edited(live.cluster, edits, { by: "cluster", rules });
  const { name: pool, readAt = 0 } = live;
  if (!changes.some((line) => line.pool === pool && line.effect === "rolls" && line.unchecked.length === 0))
    return { ...live, cluster };
  const renewed = (deployment: Deployment): Deployment => {
    const { desired } = deployment.counts;
    const counts = { desired, existing: desired, upToDate: desired, available: desired };
    return { ...deployment, counts, version: cluster.topology.version };
  };
  const metadata = { name: "", uid: "", creationTimestamp: new Date(readAt).toISOString() };
  return {
    ...live,
    cluster,
    deployments: live.deployments.map((deployment) => (deployment.pool === pool ? renewed(deployment) : deployment)),
    machineSets: [{ metadata, pool }],
  };
}

export function planNodePool(
  pool: string,
  from: Pool,
  to: Pool,
  context: PlanContext<LiveNodePool>,
  rules: FlavorRules,
): CapiChange[] {
  const changes = poolChanges({ pool, path: [] }, from, to, rules);
  if (changes.length === 0 && !(context.live && context.unfinished)) return [];
  const cluster =
    context.live?.cluster ?? newCluster({ name: "", version: "", variables: {}, pools: { [pool]: from } }, rules);
  // Whether we may write is the lifecycle's to decide. The forecast is the same for any owner.
  const editor = { by: "node pool", rules, owner: { ...context.requester, claim: "" } } as const;
  const owned = { ...cluster, metadata: { ...cluster.metadata, annotations: { ...cluster.metadata.annotations } } };
  setPoolOwner(owned, pool, editor);
  const live = { deployments: [], ...context.live, cluster: owned };
  return forecast(changes, { ...context, live, offline: !context.live, pools: [pool] }, editor);
}

export function identifyNodePool({ cluster, clusterId, name }: LiveNodePool, { requester, hints }: Context): Identity {
  const { by, owner } = poolOwners(cluster)(name);
  // The Cluster of this same program has stopped declaring the pool, and left it running for us.
  const handedOver = by === "cluster" && hints.released === true && isSameStack(owner, requester);
  const held = by === "cluster" ? owner && { ...owner, pending: false } : owner;
  return {
    id: `${clusterId}#${name}`,
    uid: `${cluster.metadata.uid}/${name}`,
    firstUid: `${firstUidOf(cluster)}/${name}`,
    owner: handedOver ? { ...requester, claim: "", pending: true } : held,
    deleting: !poolOf(cluster, name),
  };
}
