import { copy, entriesOf, type Fields, isFields, keysOf, leavesOf, own, same } from "../../core/values";
import { isBookkeeping } from "../../kube/fields";
import { describeOwner } from "../../core/owner";
import { unreadFields } from "../../capi/api/cluster";
import { adapterFor } from "../../capi/api/kinds";
import { reachesNodes } from "../../capi/model/annotations";
import type { Cluster, LivePool } from "../../capi/model/cluster";
import { poolOwners } from "../../capi/model/ownership";
import { infrastructureOf, toPoolInputs } from "../../pcd/topology";
import {
  ADDON_LABELS,
  FIXED_VARIABLES,
  FLAG_LISTS,
  isMachineVariable,
  PLATFORM_LABEL,
  PLATFORM_VARIABLES,
  type Pool,
  SYSTEM_FLAG,
  TYPED_VARIABLES,
} from "../../pcd/spec";

/** A live cluster as a program would declare it. */
export interface Draft {
  inputs: Fields;
  /** What someone set and the inputs lack, each with the reason. What the platform sets is not listed. */
  leftOut: string[];
}

const UNIT_DEFAULTS = { keystoneDomain: "default", keystoneTenant: "service", type: "saas", vip: "" };
const ROLL_DEFAULTS = { maxSurge: 1, maxUnavailable: 0 };
const SECRET_NAME = /passw|passphrase|secret|token|credential|(private|api|access).?key/i;
const SECRET_VALUE = /PRIVATE KEY-----|:\/\/[^/\s:]+:[^/\s]+@/;
const PLAIN_FIELDS = [
  "nodeDrainTimeout",
  "nodeVolumeDetachTimeout",
  "nodeDeletionTimeout",
  "minReadySeconds",
  "deletePolicy",
  "healthCheck",
  "rolloutAfter",
];
const NO_INPUT = "there is no input for it";

const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || same(value, {}) || same(value, []);

/** The entries that pass, sorted by key. */
const filtered = (map: unknown, keep: (key: string, value: unknown) => boolean): Fields =>
  Object.fromEntries(
    keysOf(map)
      .map((key) => [key, own(map as Fields, key)] as const)
      .filter(([key, value]) => keep(key, value)),
  );

const withoutEmpties = (fields: Fields): Fields =>
  Object.fromEntries(entriesOf(fields).filter(([, value]) => !isEmpty(value)));

const picked = (map: unknown, keys: string[], defaults: Fields = {}): Fields =>
  isFields(map)
    ? withoutEmpties(Object.fromEntries(keys.map((key) => [key, map[key] === defaults[key] ? undefined : map[key]])))
    : {};

/** The output is source code, which is no place for a password. */
const looksSecret = (name: string, value: unknown): boolean =>
  leavesOf(value, [name]).some(
    ([path, leaf]) => typeof leaf === "string" && (SECRET_NAME.test(path.join(".")) || SECRET_VALUE.test(leaf)),
  );

function withoutSecrets(map: Fields, path: string, leftOut: string[]): Fields {
  return filtered(
    map,
    (key, value) => !looksSecret(key, value) || !leftOut.push(`${path}.${key}: it may hold a secret`),
  );
}

const usersOwn = (map: unknown): Fields => filtered(map, (key) => !PLATFORM_LABEL.test(key) && !isBookkeeping(key));

function flagsOf(cluster: Cluster, list: string, leftOut: string[]): unknown[] {
  const flags = variableOf(cluster, list);
  return (Array.isArray(flags) ? flags.map(String) : []).filter((flag) => {
    const [name = "", ...value] = flag.split("=");
    if (list === "apiServerFlags" && SYSTEM_FLAG.test(flag)) return false;
    return !looksSecret(name, value.join("=")) || !leftOut.push(`${name} in ${list}: it may hold a secret`);
  });
}

/** What a pool has that no input can say. */
const unsayable = (cluster: Cluster, pool: LivePool): string[] => [
  ...unreadFields(adapterFor(cluster.apiVersion), cluster, pool),
  ...keysOf(pool.variables)
    .filter((name) => !isMachineVariable(name))
    .map((name) => `variables.${name}`),
];

const variableOf = (cluster: Cluster, name: string): unknown => own(cluster.topology.variables, name);

function poolInputs(name: string, pool: Pool, defaults: Fields, leftOut: string[]): Fields {
  const network = picked(pool.network, ["networkID", "subnetID"]);
  return withoutEmpties({
    replicas: pool.replicas,
    autoscale: pool.autoscale,
    failureDomain: pool.failureDomain || undefined,
    workerNode: filtered(pool.workerNode, (key, value) => !same(value, own(defaults.workerNode as Fields, key))),
    rootVolume: same(pool.rootVolume, defaults.rootVolume) ? undefined : pool.rootVolume,
    network: same(network, defaults.network) ? undefined : network,
    rollingUpdate: picked(pool.rollingUpdate, keysOf(ROLL_DEFAULTS), ROLL_DEFAULTS),
    labels: filtered(usersOwn(pool.labels), (key) => !reachesNodes(key)),
    nodeLabels: filtered(pool.labels, reachesNodes),
    taints: pool.taints?.map(({ key, value, effect }) => ({ key, value, effect })),
    ...picked(pool, PLAIN_FIELDS),
    annotations: withoutSecrets(usersOwn(pool.annotations), `pools.${name}.annotations`, leftOut),
  });
}

/** A pool's override stands in for the whole default, but a program's merges with it: keep what every pool has. */
function machineDefaults(cluster: Cluster, pools: Pool[]): Fields {
  const inAll = (key: string): boolean => pools.every(({ workerNode }) => own(workerNode, key) !== undefined);
  return {
    network: picked(variableOf(cluster, "network"), ["networkID", "subnetID"]),
    workerNode: filtered(variableOf(cluster, "workerNode"), inAll),
    rootVolume: pools.some(({ rootVolume }) => isEmpty(rootVolume)) ? undefined : variableOf(cluster, "rootVolume"),
  };
}

export function draftOf(cluster: Cluster): Draft {
  const leftOut: string[] = [];
  const holderOf = poolOwners(cluster);
  const pools = cluster.topology.pools
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((wire): [string, Pool][] => {
      const holder = holderOf(wire.name);
      if (holder.by === "node pool") {
        leftOut.push(`pools.${wire.name}: it belongs to ${describeOwner(holder.owner)}`);
        return [];
      }
      leftOut.push(...unsayable(cluster, wire).map((field) => `pools.${wire.name}.${field}: ${NO_INPUT}`));
      return [[wire.name, toPoolInputs({ ...wire, variables: { ...cluster.topology.variables, ...wire.variables } })]];
    });
  const defaults = machineDefaults(
    cluster,
    pools.map(([, pool]) => pool),
  );
  const spoken: string[] = [...FIXED_VARIABLES, ...TYPED_VARIABLES, ...FLAG_LISTS, ...PLATFORM_VARIABLES];
  const { variables, version } = cluster.topology;
  const { labels, annotations } = cluster.metadata;
  const inputs = withoutEmpties({
    version,
    deploymentUnit: picked(
      variables.deploymentUnit,
      ["name", "domain", "region", ...keysOf(UNIT_DEFAULTS)],
      UNIT_DEFAULTS,
    ),
    infrastructure: infrastructureOf(variables) === "byoh" ? { type: "byoh" } : undefined,
    ...defaults,
    enableSSH: variables.enableSSH || undefined,
    allowedAddressPairs: variables.allowedAddressPairs,
    pools: Object.fromEntries(pools.map(([name, pool]) => [name, poolInputs(name, pool, defaults, leftOut)])),
    ...Object.fromEntries(FLAG_LISTS.map((list) => [list, flagsOf(cluster, list, leftOut)])),
    variables: withoutSecrets(
      filtered(variables, (name, value) => !spoken.includes(name) && !isEmpty(value)),
      "variables",
      leftOut,
    ),
    labels: filtered(usersOwn(labels), (key) => !ADDON_LABELS.includes(key)),
    annotations: withoutSecrets(usersOwn(annotations), "annotations", leftOut),
  });
  return { inputs: copy(inputs), leftOut };
}
