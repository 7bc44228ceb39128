import type { Path } from "../values";

// Cluster API lets a MachinePool and a MachineDeployment have one name, so the former is called "machinePools/NAME".

const MACHINE_POOLS = "machinePools";
/** The inputs that hold other pools, in any backend. */
const POOL_MAPS = ["pools", "nodePools", "nodeGroups"];

export const machinePoolName = (name: string): string => `${MACHINE_POOLS}/${name}`;

export const isMachinePool = (pool: string): boolean => pool.startsWith(`${MACHINE_POOLS}/`);

/** Where a Cluster API cluster's inputs declare the pool. */
export const poolPath = (pool: string): [map: string, key: string] =>
  isMachinePool(pool) ? [MACHINE_POOLS, pool.slice(MACHINE_POOLS.length + 1)] : ["pools", pool];

/** The places where a cluster's inputs may declare the pool, in any backend. */
export const possiblePoolPaths = (pool: string): Path[] =>
  isMachinePool(pool) ? [poolPath(pool)] : POOL_MAPS.map((map) => [map, pool]);

/** Whether the path leads to a cluster's declaration of that pool, into it, or to the map that holds it. */
export function leadsToPool([map, key]: Path, pool: string | undefined): boolean {
  if (pool === undefined || !(isMachinePool(pool) ? [MACHINE_POOLS] : POOL_MAPS).includes(String(map))) return false;
  return key === undefined || key === poolPath(pool)[1];
}

export const isInPool = (path: Path, pool: string | undefined): boolean => path.length > 1 && leadsToPool(path, pool);
