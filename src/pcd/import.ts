import { listCandidates, poolInputs, poolsToDeclare, usersOwn } from "../capi/import";
import type { Cluster, Live, LivePool } from "../capi/model/cluster";
import { adoptable } from "../core/import/adoptable";
import { type Draft, filtered, looksSecret, MAY_BE_SECRET, NO_INPUT, picked } from "../core/import/draft";
import { withoutDefaults, withoutEmpties, withoutSecrets } from "../core/import/draft";
import type { Declaration, Importer } from "../core/import/importer";
import type { OwnerLookup } from "../core/import/owned";
import { isMachinePool, poolPath } from "../core/plan/pool-names";
import { type Fields, isEmpty, keysOf, own, same } from "../core/values";
import { backend } from "./cluster-backend";
import { openConnection } from "./reads";
import {
  ADDON_LABELS,
  FIXED_VARIABLES,
  FLAG_LISTS,
  isMachineVariable,
  PLATFORM_LABEL,
  PLATFORM_VARIABLES,
  SYSTEM_FLAG,
  TYPED_VARIABLES,
} from "./spec";
import { infrastructureOf } from "./topology";

const UNIT_DEFAULTS = { keystoneDomain: "default", keystoneTenant: "service", type: "saas", vip: "" };
const WITH_OWN_INPUT: string[] = [...FIXED_VARIABLES, ...TYPED_VARIABLES, ...FLAG_LISTS];

const withoutPlatforms = (map: unknown): Fields => filtered(usersOwn(map), (key) => !PLATFORM_LABEL.test(key));

const networkIn = (variables: Fields): Fields => picked(variables.network, ["networkID", "subnetID"]);

function flagsOf({ topology }: Cluster, list: string, leftOut: string[]): string[] {
  const flags = topology.variables[list];
  return (Array.isArray(flags) ? flags.map(String) : []).filter((flag) => {
    const [name = "", ...value] = flag.split(/[=\s]/);
    if (list === "apiServerFlags" && SYSTEM_FLAG.test(flag)) return false;
    if (!looksSecret(name, value.join("="))) return true;
    leftOut.push(`${name} in ${list}: ${MAY_BE_SECRET}`);
    return false;
  });
}

const effectiveVariables = ({ topology }: Cluster, pool: LivePool): Fields => ({
  ...topology.variables,
  ...pool.variables,
});

/** A pool's override stands in for the whole default, but a program's merges with it: keep what every pool has. */
function machineDefaults(cluster: Cluster, pools: LivePool[]): Fields {
  const [{ variables }, machines] = [cluster.topology, pools.map((pool) => effectiveVariables(cluster, pool))];
  const inAll = (key: string): boolean =>
    machines.every(({ workerNode }) => own(workerNode as Fields, key) !== undefined);
  return {
    network: networkIn(variables),
    workerNode: filtered(variables.workerNode, inAll),
    rootVolume: machines.some(({ rootVolume }) => isEmpty(rootVolume)) ? undefined : variables.rootVolume,
  };
}

/** `at` is where they are in the program. */
const machineInputs = ({ workerNode, rootVolume, network }: Fields, at: string, leftOut: string[]): Fields => ({
  network,
  workerNode: withoutSecrets(workerNode, `${at}workerNode`, leftOut),
  rootVolume: withoutSecrets(rootVolume, `${at}rootVolume`, leftOut),
});

function poolOf(cluster: Cluster, pool: LivePool, defaults: Fields, leftOut: string[]): Fields {
  const [at, variables] = [`pools.${pool.name}.`, effectiveVariables(cluster, pool)];
  const others = keysOf(pool.variables).filter((name) => !isMachineVariable(name));
  leftOut.push(...others.map((name) => `${at}variables.${name}: ${NO_INPUT}`));
  const overrides = {
    workerNode: filtered(variables.workerNode, (key, value) => !same(value, own(defaults.workerNode as Fields, key))),
    rootVolume: same(variables.rootVolume, defaults.rootVolume) ? undefined : variables.rootVolume,
    network: same(networkIn(variables), defaults.network) ? undefined : networkIn(variables),
  };
  const { replicas, autoscale, failureDomain, annotations, labels, ...rest } = poolInputs(cluster, pool, leftOut);
  const notPlatforms = (map: unknown): Fields => filtered(map, (key) => !/^([\w.-]+\.)?pf9\.io\//.test(key));
  return withoutEmpties({
    ...{ replicas, autoscale, failureDomain },
    ...machineInputs(overrides, at, leftOut),
    ...rest,
    labels: notPlatforms(labels),
    annotations: notPlatforms(annotations),
  });
}

function draftOf(cluster: Cluster): Draft {
  const leftOut: string[] = [];
  const { variables, version } = cluster.topology;
  const { labels, annotations } = cluster.metadata;
  const all = poolsToDeclare(cluster, leftOut);
  const pools = all.filter(({ name }) => !isMachinePool(name));
  leftOut.push(
    ...all.filter((pool) => !pools.includes(pool)).map(({ name }) => `${poolPath(name).join(".")}: ${NO_INPUT}`),
  );
  const defaults = machineDefaults(cluster, pools);
  const unit = picked(variables.deploymentUnit, ["name", "domain", "region", ...keysOf(UNIT_DEFAULTS)]);
  const isOther = (name: string, value: unknown): boolean =>
    value !== undefined && !WITH_OWN_INPUT.includes(name) && !PLATFORM_VARIABLES.includes(name);
  const inputs = withoutEmpties({
    version,
    deploymentUnit: withoutDefaults(unit, UNIT_DEFAULTS),
    infrastructure: infrastructureOf(variables) === "byoh" ? { type: "byoh" } : undefined,
    ...machineInputs(defaults, "", leftOut),
    enableSSH: variables.enableSSH || undefined,
    allowedAddressPairs: variables.allowedAddressPairs,
    pools: Object.fromEntries(pools.map((pool) => [pool.name, poolOf(cluster, pool, defaults, leftOut)])),
    ...Object.fromEntries(FLAG_LISTS.map((list) => [list, flagsOf(cluster, list, leftOut)])),
    variables: withoutSecrets(filtered(variables, isOther), "variables", leftOut),
    labels: filtered(withoutPlatforms(labels), (key) => !ADDON_LABELS.includes(key)),
    annotations: withoutSecrets(withoutPlatforms(annotations), "annotations", leftOut),
  });
  return { inputs, leftOut };
}

export function declare(live: Live, ownerLookup: OwnerLookup): Declaration {
  const { name } = live.cluster.metadata;
  return { type: "Cluster", name, ...adoptable(backend, live, { name }, draftOf(live.cluster), ownerLookup) };
}

export const importer: Importer = {
  module: "pulumi-pcdk",
  alias: "pcd",
  rewritesOwner: true,
  list: async (session, target, names) => listCandidates(await openConnection(session, target), names, declare),
};
