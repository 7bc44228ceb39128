import {
  copy,
  declaredPart,
  type Fields,
  hasUnknown,
  isUnknown,
  own,
  same,
  threeWayMerge,
  UNKNOWN,
} from "../../core/values";
import type { Autoscale, Taint } from "../spec";
import { CAPACITY } from "./annotations";
import type { Cluster, Pool, StoredPool } from "./cluster";
import type { VariableSchema } from "./cluster-class";
import type { FlavorRules } from "./rules";
import { mergeVariable } from "./variables";

// Between a pool as a program declares it and as the server stores it.

type Text = Record<string, string>;

const DEFAULT_GPU = "nvidia.com/gpu";

function joined(...maps: unknown[]): Text | undefined {
  if (maps.some(isUnknown)) return UNKNOWN as never;
  return maps.some(Boolean) ? (Object.assign({}, ...maps) as Text) : undefined;
}

function capacityAnnotations(capacity: Autoscale["capacity"]): unknown {
  if (!capacity || hasUnknown(capacity)) return capacity && UNKNOWN;
  const { cpu, memory, gpu } = capacity;
  return copy({
    [CAPACITY.cpu]: cpu?.toString(),
    [CAPACITY.memory]: memory,
    [CAPACITY.gpuCount]: gpu?.count.toString(),
    [CAPACITY.gpuType]: gpu && (gpu.type ?? DEFAULT_GPU),
  });
}

export function capacityIn(annotations: Text | undefined): Autoscale["capacity"] {
  const [cpu, memory, count, type] = Object.values(CAPACITY).map((key) => own(annotations, key));
  const number = (text: string | undefined): number | undefined => (/^\d+$/.test(text ?? "") ? +text! : undefined);
  return copy({ cpu: number(cpu), memory, gpu: count === undefined ? undefined : { count: number(count)!, type } });
}

export function asStored({ nodeLabels, adopt: _adopt, ...pool }: Pool): StoredPool {
  const { autoscale } = pool;
  return {
    ...pool,
    autoscale: autoscale?.capacity ? { min: autoscale.min, max: autoscale.max } : autoscale,
    labels: joined(pool.labels, nodeLabels),
    annotations: joined(pool.annotations, capacityAnnotations(autoscale?.capacity)),
  };
}

/** The pool's overrides, with the machine variables that it inherits. */
export function machineOf(cluster: Cluster, pool: StoredPool, rules: FlavorRules): Fields {
  const inherited = rules.machineVariables.map((name) => [name, own(cluster.topology.variables, name)]);
  return copy({ ...(Object.fromEntries(inherited) as Fields), ...pool.variables });
}

const isAmong = (taints: Taint[] | undefined, { key, effect }: Taint): boolean =>
  Array.isArray(taints) && taints.some((other) => other.key === key && other.effect === effect);

/** After a failed update, the taints that were declared before it may still be on the server, and are still ours. */
export function withEarlierTaints(pool: Pool, earlier: Pool | undefined): Pool {
  if (!Array.isArray(earlier?.taints) || isUnknown(pool.taints)) return pool;
  const dropped = earlier.taints.filter((taint) => !isAmong(pool.taints, taint));
  return dropped.length > 0 ? { ...pool, taints: [...dropped, ...(pool.taints ?? [])] } : pool;
}

/** The live pool, as far as `declared` speaks of it. How it is sized is always ours. */
export function declaredPool(cluster: Cluster, live: StoredPool, declared: Pool, rules: FlavorRules): Pool {
  const capacity = declaredPart(capacityIn(live.annotations), declared.autoscale?.capacity);
  const taints = (Array.isArray(declared.taints) ? declared.taints : []).flatMap(
    (taint) => live.taints?.filter((other) => isAmong([taint], other)) ?? [],
  );
  const everything = {
    ...live,
    annotations: live.annotations ?? {},
    labels: live.labels ?? {},
    nodeLabels: live.labels ?? {},
    healthCheck: { unhealthyConditions: [], ...live.healthCheck },
    variables: machineOf(cluster, live, rules),
  };
  return copy({
    ...declaredPart(everything, declared),
    taints: declared.taints && taints,
    replicas: live.replicas,
    autoscale: live.autoscale && { ...live.autoscale, capacity },
    adopt: declared.adopt,
  });
}

/** Makes in the live pool the edit that turned `from` into `to`. What someone else set stays. */
export function mergePool(
  cluster: Cluster,
  pool: StoredPool,
  from: StoredPool,
  to: StoredPool,
  rules: FlavorRules,
  schemas?: Record<string, VariableSchema>,
): void {
  const { variables: oldVariables, taints: oldTaints, ...olds } = from;
  const { variables: newVariables, taints: newTaints, ...news } = to;
  const merged = threeWayMerge({ ...pool }, olds, news) as StoredPool;
  for (const field of Object.keys(pool) as (keyof StoredPool)[]) delete pool[field];
  Object.assign(pool, merged);
  // The size is one value: fixed, or between two bounds.
  if (!same([from.replicas, from.autoscale], [to.replicas, to.autoscale])) {
    Object.assign(pool, { replicas: to.replicas, autoscale: to.autoscale });
  }
  if (to.rollingUpdate && !same(from.rollingUpdate, to.rollingUpdate)) delete pool.onDelete;
  if (!same(oldTaints, newTaints) && !isUnknown(newTaints)) {
    const others = (pool.taints ?? []).filter((taint) => !isAmong(oldTaints, taint) && !isAmong(newTaints, taint));
    pool.taints = [...others, ...(newTaints ?? [])];
  }
  if (isUnknown(newVariables)) return void (pool.variables = newVariables);
  const current = machineOf(cluster, pool, rules);
  for (const name of Object.keys({ ...oldVariables, ...newVariables })) {
    const [before, after] = [own(oldVariables, name), own(newVariables, name)];
    // An override that the program drops goes whole, with the defaults that the server stored in it.
    const dropped = after === undefined && !rules.machineVariables.includes(name);
    const whole = dropped || (before === undefined && rules.wholeOverrides?.includes(name));
    const value = whole ? after : mergeVariable(own(current, name), before, after, own(schemas, name));
    if (!same(before, after)) pool.variables = copy({ ...pool.variables, [name]: value });
  }
}
