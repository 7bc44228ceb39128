import { machinesIn } from "../../core/plan/record";
import { type Fields, own } from "../../core/values";
import type { ReadChange } from "./lines";
import type { ResourceState } from "./preview";
import type { Resource } from "./resources";

export interface PoolSize {
  /** Before the change. `null` if it is not known, or the change is not to a pool. */
  poolSize: number | null;
  /** "state" is as of the last `up` or refresh, and an autoscaler may have moved the count since. */
  poolSizeFrom: "server" | "state" | null;
}

const sized = (size: number | null | undefined, from: "server" | "state"): PoolSize =>
  typeof size === "number" ? { poolSize: size, poolSizeFrom: from } : { poolSize: null, poolSizeFrom: null };

export function sizeInState({ pool, action }: ReadChange, old: ResourceState | undefined): PoolSize {
  if (pool === undefined) return sized(null, "state");
  const status = own(old?.outputs.poolStatus as Fields | undefined, pool);
  return sized(status === undefined && action === "create" ? 0 : machinesIn(status), "state");
}

/** For a change that the provider planned. */
export function sizeOfPool(change: ReadChange, { records, steps }: Resource): PoolSize {
  const { pool = "" } = change;
  const read = records.map(({ poolSizes }) => own(poolSizes, pool)).find((size) => size !== undefined);
  if (read !== undefined) return sized(read, "server");
  return sizeInState(change, steps.find(({ op }) => op === "update" || op === "replace")?.oldState);
}
