import { z } from "zod";
import { isMachinePool, machinePoolName, poolPath } from "../../core/plan/pool-names";
import { copy, type Fields, isEmpty, keysOf, mapValues, own, same, threeWayMerge } from "../../core/values";
import type { KubeObject } from "../../kube/object";
import { AUTOSCALER_BOUNDS, CONVERSION_DATA } from "../model/annotations";
import type { Cluster, LivePool, StoredPool, Strategy, TopologySettings } from "../model/cluster";
import { type ApiAdapter, rollingUpdateAt, wireObject } from "./adapter";
import { at, decode, encode } from "./fields";

// A Cluster to and from the wire. Writing edits a copy of what was read, so fields that we do not know survive.

export const KEYED_LISTS = ["machineDeployments", "machinePools", "variables", "overrides"];

const variablesSchema = z.array(z.looseObject({ name: z.string(), value: z.unknown() })).optional();

const poolSchema = z.looseObject({
  name: z.string(),
  replicas: z.number().optional(),
  metadata: z.looseObject({ annotations: z.record(z.string(), z.string()).optional() }).optional(),
  variables: z.looseObject({ overrides: variablesSchema }).optional(),
});

const specSchema = z.object({
  paused: z.boolean().optional(),
  clusterNetwork: z.unknown().optional(),
  controlPlaneEndpoint: z.object({ host: z.string(), port: z.number() }).partial().optional(),
  controlPlaneRef: z
    .object({ apiVersion: z.string(), apiGroup: z.string(), kind: z.string(), name: z.string() })
    .partial()
    .optional(),
  infrastructureRef: z.looseObject({ name: z.string().optional() }).optional(),
  // A tenant may also hold clusters made without a class.
  topology: z
    .looseObject({
      controlPlane: poolSchema.partial().optional(),
      workers: z
        .looseObject({ machineDeployments: z.array(poolSchema), machinePools: z.array(poolSchema) })
        .partial()
        .optional(),
      variables: variablesSchema,
    })
    .default({}),
});

type WireVariables = z.infer<typeof variablesSchema>;
type WirePool = z.infer<typeof poolSchema>;
export type WireCluster = KubeObject & { spec: z.infer<typeof specSchema> };

export const wireOf = (cluster: Cluster): WireCluster => cluster.wire as unknown as WireCluster;

/** Of both kinds, by the names that the model gives them. */
export function wirePools({ spec }: WireCluster): Map<string, WirePool> {
  const { machineDeployments = [], machinePools = [] } = spec.topology.workers ?? {};
  return new Map([
    ...machineDeployments.map((pool) => [pool.name, pool] as const),
    ...machinePools.map((pool) => [machinePoolName(pool.name), pool] as const),
  ]);
}

const readVariables = (list: WireVariables = []): Fields =>
  Object.fromEntries(list.map(({ name, value }) => [name, value ?? undefined]));

/** Each keeps its place, and new ones go last. */
function writeVariables(list: WireVariables = [], before: Fields = {}, after: Fields = {}): WireVariables {
  const kept = list.flatMap((variable) => {
    const value = own(after, variable.name);
    if (same(own(before, variable.name), value)) return [variable];
    return value === undefined ? [] : [{ ...variable, value }];
  });
  const added = Object.entries(after).filter(
    ([name, value]) => value !== undefined && !list.some((old) => old.name === name),
  );
  const all = [...kept, ...added.map(([name, value]) => ({ name, value }))];
  return all.length > 0 ? all : undefined;
}

export function readStrategy({ strategy }: ApiAdapter, wire: unknown): Strategy | undefined {
  if (isEmpty(at(wire, strategy))) return undefined;
  return {
    ...decode(rollingUpdateAt(strategy).fields, wire),
    onDelete: at(wire, `${strategy}.type`) === "OnDelete" || undefined,
  };
}

const BOUNDS = { min: AUTOSCALER_BOUNDS.min, max: AUTOSCALER_BOUNDS.max };

/** For the control plane too, whose fields are among a pool's. */
function readPool(api: ApiAdapter, wire: Partial<WirePool>): Omit<LivePool, "name"> {
  const bounds = mapValues(BOUNDS, (key) => {
    const text = wire.metadata?.annotations?.[key];
    return text !== undefined && /^\d+$/.test(text) ? Number(text) : undefined;
  });
  const pool = decode<LivePool>({ ...api.pool, failureDomains: "failureDomains" }, wire);
  if (bounds.min !== undefined || bounds.max !== undefined) pool.autoscale = bounds as never;
  if (readStrategy(api, wire)?.onDelete) pool.onDelete = true;
  if (wire.variables?.overrides?.length) pool.variables = readVariables(wire.variables.overrides);
  return pool;
}

function encodePool(api: ApiAdapter, pool: StoredPool | undefined): Fields {
  const wire = encode(api.pool, pool) as WirePool;
  const bounds = Object.entries(BOUNDS).map(([bound, key]) => [key, pool?.autoscale?.[bound as "min"]?.toString()]);
  if (pool?.autoscale) {
    wire.metadata = {
      ...wire.metadata,
      annotations: { ...wire.metadata?.annotations, ...(Object.fromEntries(bounds) as object) },
    };
  }
  const type = pool?.onDelete ? "OnDelete" : at(wire, api.strategy) && "RollingUpdate";
  return encode({ type: `${api.strategy}.type` }, { type }, wire);
}

function writePool<Wire extends Partial<WirePool>>(
  api: ApiAdapter,
  wire: Wire,
  before: StoredPool = {},
  after: StoredPool = {},
): Wire {
  if (same(before, after)) return wire;
  const merged = threeWayMerge(wire, encodePool(api, before), encodePool(api, after)) as Wire;
  if (same(before.variables ?? {}, after.variables ?? {})) return merged;
  const overrides = writeVariables(wire.variables?.overrides, before.variables, after.variables);
  return { ...merged, variables: overrides && { ...wire.variables, overrides } };
}

function writeWorkers(
  api: ApiAdapter,
  wire: WireCluster,
  before: LivePool[],
  after: LivePool[],
): WireCluster["spec"]["topology"]["workers"] {
  const [wires, olds] = [wirePools(wire), new Map(before.map((pool) => [pool.name, pool]))];
  const listOf = (ofMachinePools: boolean): WirePool[] | undefined => {
    const list = after
      .filter(({ name }) => isMachinePool(name) === ofMachinePools)
      .map((pool) =>
        writePool(api, wires.get(pool.name) ?? { name: poolPath(pool.name)[1] }, olds.get(pool.name), pool),
      );
    return list.length > 0 ? list : undefined;
  };
  const { workers } = wire.spec.topology;
  const lists = { machineDeployments: listOf(false), machinePools: listOf(true) };
  const changed = Object.entries(lists).filter(([key, list]) => !same(list ?? [], own(workers, key) ?? []));
  if (changed.length === 0) return workers;
  const written = copy({ ...workers, ...Object.fromEntries(changed) });
  return isEmpty(written) ? undefined : written;
}

/** The wire object of `before`, with whatever `after` changes. Without `before`, a new one. */
export function writeCluster(api: ApiAdapter, before: Cluster | undefined, after: Cluster): WireCluster {
  const { name, labels, annotations } = after.metadata;
  const wire = before ? wireOf(before) : ({ metadata: { name }, spec: { topology: {} } } as WireCluster);
  const settings = [before, after].map((side) => encode(api.settings, side?.topology));
  const spec = threeWayMerge(wire.spec, ...(settings as [Fields, Fields])) as WireCluster["spec"];
  const [from, to] = [before?.topology.controlPlane, after.topology.controlPlane];
  const controlPlane = copy(writePool(api, spec.topology.controlPlane ?? {}, from, to));
  const topology = {
    ...spec.topology,
    controlPlane: same(from ?? {}, to ?? {})
      ? spec.topology.controlPlane
      : isEmpty(controlPlane)
        ? undefined
        : controlPlane,
    workers: writeWorkers(api, wire, before?.topology.pools ?? [], after.topology.pools),
    variables: writeVariables(spec.topology.variables, before?.topology.variables, after.topology.variables),
  };
  const paused = !before?.pausedBy === !after.pausedBy ? spec.paused : !!after.pausedBy || undefined;
  return copy({ metadata: { ...wire.metadata, labels, annotations }, spec: { ...spec, paused, topology } });
}

export const clusterSchema = (api: ApiAdapter): z.ZodType<Cluster> =>
  wireObject
    .extend({ spec: specSchema, status: api.status.prefault({}) })
    .transform(({ metadata, spec, status }): Cluster => {
      delete metadata.annotations?.[CONVERSION_DATA];
      const wire = { metadata, spec };
      const { host, port = 443 } = spec.controlPlaneEndpoint ?? {};
      const { apiVersion, apiGroup, kind, name } = spec.controlPlaneRef ?? {};
      const [group = apiGroup, version] = apiVersion?.split("/") ?? [];
      return {
        apiVersion: api.apiVersion,
        metadata,
        topology: {
          version: "",
          ...decode<Partial<TopologySettings>>(api.settings, spec),
          variables: readVariables(spec.topology.variables),
          controlPlane: readPool(api, spec.topology.controlPlane ?? {}),
          pools: [...wirePools(wire)].map(([name, pool]) => ({ name, ...readPool(api, pool) })),
        },
        infrastructureName: spec.infrastructureRef?.name,
        pausedBy: spec.paused ? "spec.paused" : undefined,
        server: host ? `${host.includes(":") ? `[${host}]` : host}:${port}` : undefined,
        controlPlaneObject: group && kind && name ? { group, version, kind, name } : undefined,
        status,
        strategyFields: api.strategyFields,
        wire,
      };
    });

/** The dotted paths of what `wire` has and `known` lacks. */
const extras = (wire: unknown, known: unknown, path: string[]): string[] =>
  keysOf(wire).flatMap((key) => {
    const [value, ours] = [own(wire as Fields, key), own(known as Fields, key)];
    if (isEmpty(value) || value === "RollingUpdate") return [];
    if (keysOf(value).length > 0) return extras(value, ours, [...path, key]);
    return ours === undefined ? [[...path, key].join(".")] : [];
  });

/** The fields of a live topology, beside its pools, that the model does not carry. */
export function unreadSettings(api: ApiAdapter, cluster: Cluster): string[] {
  const known = encode(api.settings, cluster.topology, {
    topology: {
      variables: [],
      controlPlane: { ...encodePool(api, cluster.topology.controlPlane), variables: { overrides: [] } },
      workers: { machineDeployments: [], machinePools: [] },
    },
  });
  return extras(wireOf(cluster).spec.topology, known.topology, []);
}

/** The fields of a live pool that the model does not carry, so that no input can say them. */
export function unreadFields(api: ApiAdapter, cluster: Cluster, pool: LivePool): string[] {
  const wire = wirePools(wireOf(cluster)).get(pool.name);
  return extras(
    { ...wire, name: undefined, variables: undefined },
    encodePool(api, { ...pool, onDelete: undefined }),
    [],
  ).concat(pool.onDelete && pool.rollingUpdate ? [`${api.strategy}.type`] : []);
}

/** A server-side apply of some variables and one annotation. With the uid, a deleted cluster is not created again. */
export function applyBody(cluster: Cluster, variables: string[], annotation: string): object {
  const { name, uid, resourceVersion, annotations } = cluster.metadata;
  const values = Object.entries(cluster.topology.variables).filter(
    ([name, value]) => variables.includes(name) && value !== undefined,
  );
  return {
    apiVersion: cluster.apiVersion,
    kind: "Cluster",
    metadata: { name, uid, resourceVersion, annotations: { [annotation]: annotations?.[annotation] } },
    spec: { topology: { variables: values.map(([name, value]) => ({ name, value })) } },
  };
}
