import type { Operation } from "../../core/backend";
import { urlPath } from "../../core/http/client";
import { entriesOf } from "../../core/values";
import type { NvkeChange } from "../model/change";
import { runningVersion } from "../model/counts";
import { type Edit, editOf } from "../model/fields";
import { isDeclaredPool, ownerIn } from "../model/marks";
import { type Goal, judge, judgeDeletion } from "../model/readiness";
import { isDeleting, type Live, poolNamed } from "../model/wire";
import type { ClusterSpec } from "../spec";
import type { Api } from "./api";
import { DELETED_OUTSIDE, Writer } from "./writes";

type NvkeOperation = Operation<ClusterSpec, Live>;

const editsFor = (changes: NvkeChange[], pool?: string): Edit[] =>
  changes.flatMap((change) => (change.pool === pool ? (change.edits ?? []) : []));

/** Writes a plan: the control plane, then the pools that stay, and the pools that go last. */
export async function reconcile(api: Api, known: Live, changes: NvkeChange[], operation: NvkeOperation): Promise<void> {
  const { id, conditions } = known.cluster;
  const { waitFor = "workers", nodePools } = operation.spec;
  const writer = new Writer(api, id, operation);
  async function look(): Promise<Live> {
    const live = await api.whole(await api.cluster(id));
    if (!live) throw new Error(DELETED_OUTSIDE);
    operation.onObserved(live);
    return live;
  }
  const reach = (goal: Goal): Promise<void> =>
    operation.until(async () => judge(await look(), { ...goal, earlierFailure: conditions.updateFailed }));

  const edits = editsFor(changes);
  const encryption = edits.filter((edit) => edit.reach === "etcd");
  const [encrypted, upgraded] = [encryption.length > 0, editOf(edits, "controlPlaneKubernetesVersion") !== undefined];
  if (encrypted || upgraded) await reach({ waitFor: "provisioned", pools: [] });
  // Encryption needs a request of its own. The rest shares one, so that a new version and release roll once.
  await writer.patchCluster(encryption);
  await writer.patchCluster(edits.filter((edit) => edit.reach !== "etcd"));

  const added = changes.flatMap(({ pool, add }) => (add ? [pool!] : []));
  const takesVersion = changes.some(({ add, edits }) => add ?? editOf(edits ?? [], "kubernetesVersion"));
  // Whatever `waitFor` says, a control-plane roll ends before any pool takes the new version.
  const upgrading = upgraded || runningVersion(known) !== known.cluster.controlPlaneKubernetesVersion;
  if (takesVersion && upgrading) await reach({ waitFor: "workers", pools: [] });
  for (const [name, declared] of entriesOf(nodePools)) {
    if (added.includes(name)) await writer.addPool(name, declared);
    await writer.patchPool(name, editsFor(changes, name));
  }

  const pools = entriesOf(nodePools).flatMap(([name, declared]) => {
    const wire = poolNamed(known, name);
    return added.includes(name) || (wire && isDeclaredPool(known.cluster, wire, declared)) ? [name] : [];
  });
  const going = changes.flatMap(({ pool, remove }) => (remove && poolNamed(known, pool!)) || []);
  // Nor does a pool go before its workloads have somewhere to go.
  const grows = (name: string): boolean => changes.some(({ pool, effect }) => pool === name && effect === "scales");
  const successors = pools.filter((name) => operation.resuming || added.includes(name) || grows(name));
  if (going.length > 0 && successors.length > 0) await reach({ waitFor: "workers", pools: successors });
  for (const pool of going) await api.delete(urlPath`/nodePools/${pool.id}`);

  // The writes are made, so outputs that are a moment old are better than a failure.
  if (waitFor === "none") return void (await look().catch(() => undefined));
  const stillGoing = operation.resuming ? known.pools.filter((pool) => isDeleting(pool) && ownerIn(pool)) : [];
  const removed = [...going, ...stillGoing].map((pool) => pool.id);
  await reach({ waitFor, pools, removed, encrypted, agent: edits.some((edit) => edit.reach === "agent") });
}

export async function remove(api: Api, { cluster }: Live, operation: NvkeOperation): Promise<void> {
  await api.delete(urlPath`/clusters/${cluster.id}`);
  await operation.until(async () => judgeDeletion(await api.cluster(cluster.id), cluster.conditions.deleting));
}
