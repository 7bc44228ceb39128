import { type Request, urlPath } from "../../core/http/client";
import { entriesOf, own, same } from "../../core/values";
import { type ClusterSpec, WORKERS } from "../spec";
import type { Bounds, MagnumChange, Write } from "./group-plan";
import { groupNamed, hasFailed, ourGroup, ourGroups } from "./groups";
import { type Live, newGroup, type WireGroup } from "./wire";

/** One write to one group. A step that is done already is not sent, so a plan can be run again. */
export interface Step {
  pool: string;
  action: Write["action"];
  /** `moved`: the group has changed since the request was sent. */
  isDone(live: Live, moved: boolean): boolean;
  /** The path is below the cluster's. */
  request(live: Live): Request;
}

function existing(live: Live, pool: string): WireGroup {
  const group = ourGroup(live, pool);
  if (!group) throw new Error(`pool "${pool}" was deleted outside Pulumi`);
  return group;
}

// By UUID, because Magnum takes a name of digits for a row number.
const pathOf = (live: Live, pool: string): string => urlPath`/nodegroups/${existing(live, pool).uuid}`;

/** Magnum lets a failed group be resized, also to the size that it has, as the way to repair it. */
const resize = (pool: string, count: number | undefined, nodes?: string[]): Step => ({
  pool,
  action: "resize",
  isDone(live) {
    const group = existing(live, pool);
    return !hasFailed(group) && group.node_count === (count ?? group.node_count);
  },
  request(live) {
    const { uuid, node_count } = existing(live, pool);
    const body = { nodegroup: uuid, node_count: count ?? node_count, nodes_to_remove: nodes };
    return { method: "POST", path: "/actions/resize", body, repeatable: true };
  },
});

const boundsPatch = (path: string, bounds: Bounds): Request => ({
  method: "PATCH",
  path,
  body: Object.entries(bounds).map(([key, value]: [string, unknown]) =>
    value === null ? { op: "remove", path: `/${key}` } : { op: "replace", path: `/${key}`, value },
  ),
  repeatable: true,
});

const bound = (pool: string, bounds: Bounds): Step => ({
  pool,
  action: "bound",
  isDone: (live) => entriesOf({ ...bounds }).every(([key, value]) => (existing(live, pool)[key] ?? null) === value),
  request: (live) => boundsPatch(pathOf(live, pool), bounds),
});

/** The bounds must hold the size at every moment, so before a resize they go only as far as the old size allows. */
const makeRoom = (pool: string, { min_node_count: min, max_node_count: max }: Bounds, count: number): Step => ({
  pool,
  action: "bound",
  isDone(live) {
    const { min_node_count, max_node_count } = existing(live, pool);
    return (min_node_count ?? 0) <= count && count <= (max_node_count || Infinity);
  },
  request(live) {
    const size = existing(live, pool).node_count;
    return boundsPatch(pathOf(live, pool), {
      ...(min !== undefined && { min_node_count: Math.min(min, size) }),
      ...(max !== undefined && { max_node_count: max && Math.max(max, size) }),
    });
  },
});

function upgrade(pool: string, template: string, spec: ClusterSpec, start: Live): Step {
  const tagIn = (live: Live): string | undefined => groupNamed(live, pool)?.labels.kube_tag;
  return {
    pool,
    action: "upgrade",
    // A driver that upgrades all groups along with the cluster has changed the tag by the time of this step.
    isDone: (live, moved) =>
      pool === WORKERS ? live.cluster.cluster_template_id === template : moved || !same(tagIn(live), tagIn(start)),
    request: (live) => ({
      method: "POST",
      path: "/actions/upgrade",
      body: {
        cluster_template: template,
        // Without it Magnum answers 500.
        max_batch_size: spec.maxBatchSize ?? 1,
        nodegroup: pool === WORKERS ? undefined : existing(live, pool).uuid,
      },
    }),
  };
}

const add = (pool: string, spec: ClusterSpec): Step => ({
  pool,
  action: "add",
  isDone: (live) => ourGroups(live, { ...spec, nodeGroups: {} }).some(({ name }) => name === pool),
  request: ({ mark }) => ({
    method: "POST",
    path: "/nodegroups",
    body: newGroup(pool, own(spec.nodeGroups, pool)!, mark),
  }),
});

const remove = (pool: string): Step => ({
  pool,
  action: "remove",
  isDone: (live) => !ourGroup(live, pool),
  request: (live) => ({ method: "DELETE", path: pathOf(live, pool) }),
});

export interface Work {
  spec: ClusterSpec;
  changes: MagnumChange[];
  start: Live;
  /** The UUID of the template to upgrade to. */
  template: string;
  resuming: boolean;
}

/** Repairs first, since Magnum upgrades no failed cluster. Then upgrades, then what adds machines, then what deletes. */
export function stepsOf({ spec, changes, start, template, resuming }: Work): Step[] {
  const writeTo = <A extends Write["action"]>(pool: string, action: A): (Write & { action: A }) | undefined =>
    changes.find((change) => change.pool === pool && change.write?.action === action)?.write as never;
  const poolsTo = (action: Write["action"]): string[] =>
    changes.filter(({ write }) => write?.action === action).map(({ pool }) => pool!);
  const sizing = (pool: string): Step[] => {
    const [size, bounds] = [writeTo(pool, "resize"), writeTo(pool, "bound")?.bounds];
    return [
      ...(size && bounds ? [makeRoom(pool, bounds, size.count)] : []),
      ...(size || failed.includes(pool) ? [resize(pool, size?.count, size?.nodes)] : []),
      ...(bounds ? [bound(pool, bounds)] : []),
    ];
  };
  const failed = ourGroups(start, spec)
    .filter((group) => hasFailed(group) && (resuming || writeTo(group.name, "resize")))
    .map(({ name }) => name)
    .filter((pool) => pool === WORKERS || own(spec.nodeGroups, pool));
  const shrinks = (pool: string): boolean =>
    changes.some((change) => change.pool === pool && change.effect === "deletes");
  const sized = [...new Set([...poolsTo("resize"), ...poolsTo("bound")])].filter((pool) => !failed.includes(pool));
  return [
    ...failed.flatMap(sizing),
    ...poolsTo("upgrade").map((pool) => upgrade(pool, template, spec, start)),
    ...poolsTo("add").map((pool) => add(pool, spec)),
    ...sized.filter((pool) => !shrinks(pool)).flatMap(sizing),
    ...sized.filter(shrinks).flatMap(sizing),
    ...poolsTo("remove").map(remove),
  ];
}
