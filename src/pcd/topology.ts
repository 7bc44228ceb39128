import type { Cluster, Pool as CapiPool, Topology } from "../capi/model/cluster";
import { present } from "../capi/model/observe";
import { Refusal } from "../core/errors";
import {
  copy,
  entriesOf,
  type Fields,
  isFields,
  isUnknown,
  keysOf,
  mapValues,
  overlay,
  own,
  same,
  UNKNOWN,
} from "../core/values";
import {
  type ClusterMachines,
  type ClusterSpec,
  type DeploymentUnit,
  FLAG_LISTS,
  isByoh,
  isTypedVariable,
  MACHINE_VARIABLES,
  type Pool,
  TYPED_VARIABLES,
} from "./spec";

// PCD-K's inputs as the variables of its two ClusterClasses, and back.

export const infrastructureOf = (variables: Fields): "openstack" | "byoh" =>
  (variables.infrastructure as { type?: string } | undefined)?.type === "byoh" ? "byoh" : "openstack";

/** A pool with the cluster's defaults filled in. In refreshed state, `null` means that the pool lacks a default. */
export function effectivePool(cluster: ClusterMachines, pool: Pool): Pool {
  const fields = Object.entries({
    ...(isUnknown(cluster.workerNode) ? { flavor: UNKNOWN, imageName: UNKNOWN } : cluster.workerNode),
    ...pool.workerNode,
  });
  const merged = Object.fromEntries(fields.filter(([, value]) => value !== null));
  const workerNode = isUnknown(pool.workerNode) ? pool.workerNode : fields.length > 0 ? merged : undefined;
  const rootVolume = pool.rootVolume === null ? undefined : (pool.rootVolume ?? cluster.rootVolume);
  return { ...pool, workerNode, rootVolume };
}

export const toPool = ({ workerNode, rootVolume, network, ...pool }: Pool): CapiPool => ({
  ...pool,
  variables: copy({ workerNode, rootVolume, network }),
});

export const toPoolInputs = ({ class: _class, variables, ...pool }: CapiPool): Pool => ({
  ...pool,
  ...Object.fromEntries(MACHINE_VARIABLES.map((name) => [name, own(variables, name)])),
});

export interface TopologyOptions {
  other?: ClusterSpec;
  halfWritten?: boolean;
  connection?: { tenant?: Partial<DeploymentUnit> };
}

export function toTopology(spec: ClusterSpec, { other, halfWritten, connection }: TopologyOptions = {}): Topology {
  const poolOf = (given: Pool, name: string): CapiPool => {
    if (isUnknown(given)) return given;
    const pool = effectivePool(spec, given);
    // After a failed update a pool that declares its own root volume may still have the fields of the default.
    if (halfWritten) pool.rootVolume = overlay(spec.rootVolume, pool.rootVolume);
    // The server copies the cluster's network to a pool without its own.
    if (own(other?.pools, name)?.network) pool.network ??= spec.network;
    return toPool(pool);
  };
  const typed = TYPED_VARIABLES.filter((name) => spec[name] !== undefined).map((name) => [name, spec[name]]);
  // The endpoint is made from the tenant, so the server must not default it to another than the namespace's.
  const deploymentUnit = connection?.tenant ? { ...connection.tenant, ...spec.deploymentUnit } : spec.deploymentUnit;
  const { labels, annotations, paused } = spec;
  return {
    name: spec.name,
    version: spec.version,
    labels,
    annotations,
    paused,
    fixedVariables: {
      deploymentUnit,
      infrastructure: isByoh(spec) ? spec.infrastructure : undefined,
      network: spec.network,
    },
    variables: Object.fromEntries([...entriesOf(spec.variables), ...typed]) as Fields,
    variablesUnknown: isUnknown(spec.variables),
    flags: Object.fromEntries(FLAG_LISTS.map((list) => [list, spec[list]])),
    pools: isFields(spec.pools) ? mapValues(spec.pools, poolOf) : spec.pools,
  };
}

/** Says a pool's machines the way a program does: as what it overrides of the cluster's defaults. */
function asOverrides(pool: Pool, declared: Pool | undefined, cluster: ClusterMachines): Pool {
  const overridden = keysOf(pool.workerNode, cluster.workerNode)
    .filter(
      (key) =>
        own(declared?.workerNode, key) !== undefined || !same(own(pool.workerNode, key), own(cluster.workerNode, key)),
    )
    .map((key) => [key, own(pool.workerNode, key) ?? null]);
  const inherits = declared?.rootVolume === undefined && same(pool.rootVolume, cluster.rootVolume);
  return {
    ...pool,
    workerNode: overridden.length > 0 ? (Object.fromEntries(overridden) as Fields) : undefined,
    rootVolume: inherits ? undefined : (pool.rootVolume ?? (null as never)),
    network: declared && pool.network,
  };
}

export function toInputs(observed: Topology, declared: ClusterSpec, cluster: Cluster): ClusterSpec {
  const { version, labels, annotations, paused, flags, fixedVariables = {}, variables } = observed;
  const type = infrastructureOf(cluster.topology.variables);
  const spec = {
    ...declared,
    version,
    labels,
    annotations,
    paused,
    ...flags,
    infrastructure: type === "byoh" || declared.infrastructure ? { type } : undefined,
    deploymentUnit: fixedVariables.deploymentUnit ?? declared.deploymentUnit,
    network: fixedVariables.network,
    ...Object.fromEntries(TYPED_VARIABLES.map((name) => [name, variables[name]])),
    variables: present(
      Object.entries(variables).filter(([name]) => !isTypedVariable(name)),
      declared.variables,
    ),
  } as ClusterSpec;
  const pools =
    observed.pools &&
    mapValues(observed.pools, (pool, name) => asOverrides(toPoolInputs(pool), own(declared.pools, name), spec));
  return { ...spec, pools };
}

/** What a NodePool stops overriding goes back to the cluster's value. */
function withDroppedDefaults(defaults: Pool, from: Pool, to: Pool): Pool {
  const restored = Object.fromEntries(keysOf(from.workerNode).map((key) => [key, own(defaults.workerNode, key)]));
  return {
    ...to,
    workerNode: from.workerNode && !isUnknown(to.workerNode) ? copy({ ...restored, ...to.workerNode }) : to.workerNode,
    rootVolume: to.rootVolume ?? (from.rootVolume && defaults.rootVolume),
    network: to.network ?? (from.network && defaults.network),
  };
}

/** A NodePool takes the cluster's defaults once, so that no other stack's change rolls it by surprise. */
export function withDefaults({ topology: { variables } }: Cluster, given: CapiPool, before?: CapiPool): CapiPool {
  const [defaults, pool] = [variables as Pool, toPoolInputs(given)];
  if (before) return toPool(withDroppedDefaults(defaults, toPoolInputs(before), pool));
  if (infrastructureOf(variables) === "byoh") {
    const names = keysOf(given.variables);
    if (names.length > 0) throw new Refusal(`${names.join(", ")} does not apply to a BYOH cluster`);
    return given;
  }
  const filled = effectivePool(defaults, pool);
  if (isUnknown(filled.workerNode) || (filled.workerNode?.flavor && filled.workerNode.imageName)) return toPool(filled);
  throw new Refusal(
    "workerNode.flavor and workerNode.imageName are required, since the cluster has no default for them",
  );
}
