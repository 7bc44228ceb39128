import type { AnyLive, PoolState } from "../backend";
import type { Size } from "../safety/lines";
import { entriesOf } from "../values";
import type { ProviderCall } from "./call";

// A backend's pools and sizes, as the lifecycle needs them.

/** The same for a cluster and its pools. Namesakes in two regions share it, which only makes a check stricter. */
export function clusterKey({ kind, backend, spec: given }: ProviderCall, spec = given): string {
  return `${kind.split(":")[0]} ${backend.clusterOf ? backend.clusterOf(spec) : spec.name}`;
}

export function poolsOf({ backend, spec }: ProviderCall, live: AnyLive): PoolState[] | undefined {
  if (backend.pools) return backend.pools(live);
  const { poolStatus } = backend.observe(live, spec).outputs;
  return entriesOf(poolStatus).map(([pool, { desired, ready }]) => ({ pool, desired, ready }));
}

export const isSized = (size: Size | undefined): size is Size =>
  typeof size?.min === "number" && typeof size.max === "number";

/** The bounds of the autoscaled pools. For a pool in `declared`, those that someone set on the server do not count. */
export function autoscaledIn(declared: Record<string, Size>, pools: PoolState[] = []): Record<string, Size> {
  const all = [...pools.map(({ pool, autoscale }) => [pool, autoscale] as const), ...entriesOf(declared)];
  return Object.fromEntries(
    [...new Map(all)].flatMap(([pool, size]) => (isSized(size) && size.min < size.max ? [[pool, size]] : [])),
  );
}
