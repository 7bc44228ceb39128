import { type Problem, problemIf } from "../../core/inputs";
import { LIMITS } from "../../core/limits";
import { entriesOf, hasUnknown, isFields, isUnknown, type Path, sum } from "../../core/values";
import { minorsBetween } from "../../core/version";
import { nodeBlocks, overlap } from "./addresses";
import { type ClusterSpec, type ControlPlaneConfig, DEFAULT_NETWORK, type Pool } from "../spec";
import { isOlder, LARGEST_SKEW } from "./versions";

const LONGEST_NODE_NAME = 63;

const isAbsent = (value: unknown): boolean => value === undefined || (Array.isArray(value) && value.length === 0);
const isGiven = (value: unknown): boolean => !isAbsent(value) && !isUnknown(value);

function notBoth(holder: unknown, path: Path, a: string, b: string): Problem[] {
  const both = isFields(holder) && isGiven(holder[a]) && isGiven(holder[b]);
  return problemIf(both, [...path, a], `cannot be set together with ${b}`);
}

function exactlyOne(holder: unknown, path: Path, a: string, b: string): Problem[] {
  const neither = isFields(holder) && isAbsent(holder[a]) && isAbsent(holder[b]);
  return [...notBoth(holder, path, a, b), ...problemIf(neither, [...path, a], `or ${b} is required`)];
}

function machineRules(spec: ClusterSpec, machines: Pool | ControlPlaneConfig, path: Path): Problem[] {
  if (isUnknown(machines)) return [];
  const foreign = (["nico", "launchLayer"] as const).filter((key) => isGiven(machines[key]) && !spec[key]);
  return [
    ...exactlyOne(machines, path, "nico", "launchLayer"),
    ...foreign.map((key) => ({ path: [...path, key], message: `needs a cluster that has \`${key}\`` })),
    ...exactlyOne(machines.nico, [...path, "nico"], "subnetIDs", "vpcPrefixIDs"),
    ...notBoth(machines.launchLayer, [...path, "launchLayer"], "hostOSProfile", "vmProfile"),
  ];
}

function poolRules(spec: ClusterSpec, pool: Pool, path: Path): Problem[] {
  const [version, ceiling] = [pool.kubernetesVersion, spec.controlPlaneKubernetesVersion];
  const parts = [spec.name, pool.nodeNamePrefix, "NNNN"];
  return [
    ...machineRules(spec, pool, path),
    ...problemIf(
      !hasUnknown(parts) && parts.join("-").length > LONGEST_NODE_NAME,
      [...path, "nodeNamePrefix"],
      `is too long: a node's name, <cluster>-<prefix>-NNNN, has at most ${LONGEST_NODE_NAME} characters`,
    ),
    ...problemIf(isOlder(ceiling, version), [...path, "kubernetesVersion"], "is ahead of the control plane's"),
    ...problemIf(
      minorsBetween(version, ceiling) > LARGEST_SKEW,
      [...path, "kubernetesVersion"],
      `is more than ${LARGEST_SKEW} minor versions behind the control plane's`,
    ),
  ];
}

function networkRules({ network, controlPlaneVIP, controlPlaneConfig }: ClusterSpec, pools: Pool[]): Problem[] {
  if (hasUnknown(network)) return [];
  const { podCIDR, serviceCIDR } = { ...DEFAULT_NETWORK, ...network };
  const pods = podCIDR.split(",");
  const ranges = [...pods, serviceCIDR];
  const counts = [controlPlaneConfig.desiredCount, ...pools.map((pool) => pool.desiredNodeCount)];
  const [nodes, blocks] = [sum(counts.filter(Number.isInteger)), sum(pods.map(nodeBlocks))];
  return [
    ...problemIf(
      ranges.some((range, index) => ranges.slice(0, index).some((other) => overlap(range, other))),
      ["network"],
      `has ranges that overlap: ${ranges.join(", ")}`,
    ),
    ...problemIf(
      isGiven(controlPlaneVIP) && ranges.some((range) => overlap(range, controlPlaneVIP!)),
      ["controlPlaneVIP"],
      `must be outside the pod and service ranges (${ranges.join(", ")})`,
    ),
    ...problemIf(
      nodes >= blocks,
      ["network", "podCIDR"],
      `has ${blocks} /24 blocks, but ${nodes} nodes need one each and a spare`,
    ),
  ];
}

export function clusterRules(spec: ClusterSpec): Problem[] {
  const all = entriesOf(spec.nodePools);
  if (all.length > LIMITS.pools) {
    return [{ path: ["nodePools"], message: `has ${all.length} pools; the limit is ${LIMITS.pools}` }];
  }
  const pools = all.filter(([, pool]) => !isUnknown(pool));
  const config = spec.controlPlaneConfig;
  return [
    ...exactlyOne(spec, [], "nico", "launchLayer"),
    ...exactlyOne(spec.launchLayer, ["launchLayer"], "vpcID", "orgID"),
    ...machineRules(spec, config, ["controlPlaneConfig"]),
    ...problemIf(
      config.nico?.instanceTypePreference?.length === 0,
      ["controlPlaneConfig", "nico", "instanceTypePreference"],
      "needs at least one instance type",
    ),
    ...problemIf(
      config.desiredCount > 1 && spec.controlPlaneVIP === undefined,
      ["controlPlaneVIP"],
      "is required for more than one control-plane node",
    ),
    ...pools.flatMap(([name, pool]) => poolRules(spec, pool, ["nodePools", name])),
    ...networkRules(
      spec,
      pools.map(([, pool]) => pool),
    ),
  ];
}
