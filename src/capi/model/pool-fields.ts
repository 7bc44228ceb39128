import { z } from "zod";
import * as is from "../../core/fields";
import { type Problem, problemIf } from "../../core/inputs";
import { LIMITS } from "../../core/limits";
import { poolPath } from "../../core/plan/pool-names";
import { formatDuration, parseDuration } from "../../core/time";
import { entriesOf, isFields, isUnknown, keysOf, own, type Path, same } from "../../core/values";
import { annotationMap, annotationRules, labelKey, labelMap, labelValue } from "../../kube/fields";
import { losesCapacity } from "../../kube/rollout";
import {
  AUTOSCALER_BOUNDS,
  CAPACITY,
  CONVERSION_DATA,
  REMEDIATE,
  SKIPS_DRAIN,
  DELETION_HOOK,
  reachesNodes,
} from "./annotations";
import { declaredPools, type Pool, type StoredPool, type Topology } from "./cluster";

export interface PoolField {
  schema: z.ZodType;
  /** "size" adds or deletes machines, and "machine" may replace them. Default: a change is made in place. */
  group?: "size" | "machine";
  /** A change is made in place, and reaches running Nodes or decides which ones stay. */
  ofNodes?: boolean;
  /** The fields of the stored pool that hold it. Default: the one of the same name. */
  storedIn?: (keyof StoredPool)[];
  /** The first release of Cluster API that has it, where servers in use may lack it. */
  since?: string;
  /** What to tell someone who sets or changes it. Each sentence follows the pool's name. */
  warnings?: (before: Pool, after: Pool) => string[];
}

/** In the spelling that the server's value reads back as, so that "90m" is no drift from "1h30m". */
const timeout = is
  .checkedText((text) =>
    /^0s?$/.test(text) || (parseDuration(text) ?? 1) % 1000 === 0 ? undefined : 'must be whole seconds, such as "10m"',
  )
  .transform((text) => formatDuration(parseDuration(text) ?? 0));

const time = is.text
  .pipe(z.iso.datetime({ offset: true, error: 'must be a time with its zone, such as "2027-01-10T02:00:00Z"' }))
  .transform((text) => new Date(text).toISOString().replace(/\.\d+/, ""));

const capacity = z.object({
  cpu: is.count.optional(),
  memory: is.matching(/^\d+(\.\d+)?([KMGTP]i|[kMGTP])$/, 'a quantity with its unit, such as "32Gi"').optional(),
  gpu: z.object({ count: is.count, type: is.text.optional() }).optional(),
});

const healthCheck = z.object({
  nodeStartupTimeout: timeout.optional(),
  maxUnhealthy: is.countOrPercent.optional(),
  unhealthyConditions: z
    .array(z.object({ type: is.text, status: z.preprocess(String, is.oneOf("True", "False", "Unknown")), timeout }))
    .optional(),
});

const taint = z.object({
  key: labelKey(),
  // The server stores no empty value.
  value: labelValue.transform((value) => value || undefined).optional(),
  effect: is.oneOf("NoSchedule", "PreferNoSchedule", "NoExecute"),
});

/** Others of that domain, such as `watch-filter`, are for people to set. */
export const CONTROLLERS_LABEL =
  /^(topology\.cluster\.x-k8s\.io\/|cluster\.x-k8s\.io\/((cluster|deployment|set|pool|control-plane)-name|control-plane)$)/;

const newKeys = (before: object | undefined, after: object | undefined): string[] =>
  keysOf(after).filter((key) => !keysOf(before).includes(key));

function scaleFromZeroWarnings(_before: Pool, { autoscale, annotations }: Pool): string[] {
  const known = (["cpu", "memory"] as const).every(
    (key) => autoscale?.capacity?.[key] ?? own(annotations, CAPACITY[key]),
  );
  if (autoscale?.min !== 0 || known || isUnknown(autoscale.capacity)) return [];
  return ["may never grow from 0 machines: set autoscale.capacity's cpu and memory, or raise min."];
}

const lowersPaceSafety = (before: Pool, after: Pool): string[] =>
  before.replicas === undefined && before.autoscale === undefined
    ? []
    : losesCapacity(before.rollingUpdate?.maxUnavailable, after.rollingUpdate?.maxUnavailable);

const riskyAnnotations = (before: Pool, after: Pool): string[] =>
  newKeys(before.annotations, after.annotations).flatMap((key) => {
    if (key === SKIPS_DRAIN) return [`has ${key}, so its machines are deleted without a drain.`];
    return DELETION_HOOK.test(key)
      ? [`has ${key}, so each deletion waits until that key is gone from the Machine.`]
      : [];
  });

const labelsThatStayBehind = (before: Pool, after: Pool): string[] =>
  newKeys(before.nodeLabels, after.nodeLabels)
    .filter((key) => !reachesNodes(key))
    .map(
      (key) =>
        `has the node label "${key}", which Cluster API does not copy to Nodes unless its manager is told to. ` +
        `Use "node.cluster.x-k8s.io/${key.split("/").at(-1)}".`,
    );

function evictsPods(before: Pool, after: Pool): string[] {
  const [olds = [], news = []] = [before.taints, after.taints].map((taints) => (Array.isArray(taints) ? taints : []));
  const evicts = news.some((taint) => taint.effect === "NoExecute" && !olds.some((old) => same(old, taint)));
  return evicts && (before.replicas ?? before.autoscale)
    ? ["gets a NoExecute taint, which evicts every pod that does not tolerate it, at once."]
    : [];
}

/** Every field that a pool has in all flavors. A new one is a row here, and a line in each API adapter. */
export const POOL_FIELDS = {
  replicas: { schema: is.count, group: "size" },
  autoscale: {
    schema: z.object({ min: is.count, max: is.count, capacity: capacity.optional() }),
    group: "size",
    storedIn: ["autoscale", "annotations"],
    warnings: scaleFromZeroWarnings,
  },
  failureDomain: { schema: is.text, group: "machine" },
  rolloutAfter: { schema: time, group: "machine", since: "1.13" },
  rollingUpdate: {
    schema: z.object({ maxSurge: is.countOrPercent.optional(), maxUnavailable: is.countOrPercent.optional() }),
    warnings: lowersPaceSafety,
  },
  annotations: { schema: annotationMap(AUTOSCALER_BOUNDS.pattern), warnings: riskyAnnotations },
  labels: { schema: labelMap(CONTROLLERS_LABEL) },
  nodeLabels: {
    schema: labelMap(CONTROLLERS_LABEL),
    storedIn: ["labels"],
    ofNodes: true,
    warnings: labelsThatStayBehind,
  },
  taints: { schema: z.array(taint), since: "1.13", ofNodes: true, warnings: evictsPods },
  nodeDrainTimeout: { schema: timeout },
  nodeVolumeDetachTimeout: { schema: timeout },
  nodeDeletionTimeout: { schema: timeout },
  minReadySeconds: { schema: is.count },
  deletePolicy: { schema: is.oneOf("Random", "Newest", "Oldest") },
  healthCheck: { schema: healthCheck, ofNodes: true },
} satisfies Record<Exclude<keyof Pool, "class" | "variables" | "adopt">, PoolField>;

export type PoolFieldName = keyof typeof POOL_FIELDS;

export const poolFields = Object.entries(POOL_FIELDS) as [PoolFieldName, PoolField][];

/** For a flavor to spread into its schemas of a pool. */
export const poolShape = {
  ...Object.fromEntries(poolFields.map(([name, { schema }]) => [name, schema.optional()])),
  adopt: is.commonInputs.adopt,
};

const shapeOf = (names: readonly PoolFieldName[]): Record<string, z.ZodType> =>
  Object.fromEntries(names.map((name) => [name, POOL_FIELDS[name].schema.optional()]));

/** Beside `variables`, each as a pool has it. */
export const CONTROL_PLANE_FIELDS = [
  "replicas",
  "labels",
  "annotations",
  "taints",
  "nodeDrainTimeout",
  "nodeVolumeDetachTimeout",
  "nodeDeletionTimeout",
  "healthCheck",
  "rolloutAfter",
] as const;
export const MACHINE_POOL_FIELDS = ["replicas", "autoscale", "labels", "annotations"] as const;

export const controlPlaneShape = shapeOf(CONTROL_PLANE_FIELDS);
export const machinePoolShape = { ...shapeOf(MACHINE_POOL_FIELDS), adopt: is.commonInputs.adopt };

export const isGiven = (value: unknown): boolean => value !== undefined && !isUnknown(value);

/** Problems that span a pool's fields. */
export function poolRules(pool: Pool, path: Path = []): Problem[] {
  const { replicas, autoscale, rollingUpdate, annotations, labels, nodeLabels } = pool;
  const wrong = (condition: boolean, keys: Path, message: string): Problem[] =>
    problemIf(condition, [...path, ...keys], message);
  const isZero = (value: unknown): boolean => value === 0 || value === "0%";
  const [min, max] = [autoscale?.min, autoscale?.max];
  const taints = (Array.isArray(pool.taints) ? pool.taints : []).map(({ key, effect }) => [key, effect]);
  return [
    ...wrong(isGiven(replicas) && isGiven(autoscale), ["replicas"], "cannot be set together with autoscale"),
    ...wrong(replicas === undefined && autoscale === undefined, ["replicas"], "or autoscale is required"),
    ...wrong(typeof min === "number" && typeof max === "number" && min > max, ["autoscale", "min"], "is above max"),
    ...wrong(
      isZero(rollingUpdate?.maxSurge) && isZero(rollingUpdate?.maxUnavailable ?? 0),
      ["rollingUpdate"],
      "needs maxSurge or maxUnavailable above 0, or no machine could ever be replaced",
    ),
    ...wrong(
      own(annotations, REMEDIATE) !== undefined,
      ["annotations", REMEDIATE],
      "would have a health check replace every machine, without end. Use rolloutAfter",
    ),
    ...annotationRules(annotations, path),
    ...keysOf(nodeLabels).flatMap((key) =>
      wrong(own(labels, key) !== undefined, ["nodeLabels", key], "is in labels too. Keep one"),
    ),
    ...Object.values(CAPACITY).flatMap((key) =>
      wrong(
        isGiven(autoscale?.capacity) && own(annotations, key) !== undefined,
        ["annotations", key],
        "cannot be set together with autoscale.capacity",
      ),
    ),
    ...taints.flatMap((taint, index) =>
      wrong(
        taint.every(isGiven) && taints.findIndex((other) => same(other, taint)) < index,
        ["taints", index],
        "has the key and effect of an earlier taint",
      ),
    ),
  ];
}

/** Problems of a cluster's pools, and of what it may hold in all. */
export function topologyRules(
  topology: Pick<Topology, "pools" | "machinePools" | "controlPlane" | "annotations">,
): Problem[] {
  const { annotations, controlPlane } = topology;
  const all = entriesOf(declaredPools(topology));
  if (all.length > LIMITS.pools)
    return [{ path: ["pools"], message: `has ${all.length} pools; the limit is ${LIMITS.pools}` }];
  return [
    ...all.flatMap(([name, pool]) => (isUnknown(pool) ? [] : poolRules(pool, poolPath(name)))),
    // It needs no size.
    ...(isFields(controlPlane) ? poolRules({ ...controlPlane, replicas: 1 }, ["controlPlane"]) : []),
    ...annotationRules(annotations, []),
    ...problemIf(
      own(annotations, CONVERSION_DATA) !== undefined,
      ["annotations", CONVERSION_DATA],
      "is set by the server",
    ),
  ];
}
