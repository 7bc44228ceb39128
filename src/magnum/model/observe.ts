import type { Observation, Outputs } from "../../core/backend";
import type { PoolStatus } from "../../core/common";
import { copy, entriesOf, type Fields, isFields, own } from "../../core/values";
import type { ClusterInfo } from "../program/lookups";
import { BOUNDS, CLUSTER_FIXED, type ClusterSpec, GROUP_FIXED, type GroupSpec, type NodeGroup, WORKERS } from "../spec";
import { groupNamed, hasFailed, isBusy, laggingAt, ourGroups } from "./groups";
import type { LiveLabels } from "./marks";
import { type Live, type WireCluster, type WireGroup, wireName } from "./wire";

/** Magnum stores a label that was sent as a boolean the way Python prints it. */
export const sameValue = (live: unknown, declared: unknown): boolean =>
  (live ?? undefined) === (declared ?? undefined) ||
  ((live === "True" || live === "False") && live.toLowerCase() === declared);

/** `declared`, with the live value of its labels and of each of `inputs` that it sets. */
function withLive<T extends NodeGroup>(
  declared: T,
  inputs: readonly (keyof T & string)[],
  live: Fields & { labels: LiveLabels },
): T {
  const values = inputs
    .filter((input) => declared[input] !== undefined)
    .map((input): [string, unknown] => [input, live[wireName(input)] ?? undefined]);
  const labels = entriesOf(declared.labels).map(([key, value]): [string, unknown] => {
    const stored = own(live.labels, key);
    return [key, sameValue(stored, value) ? value : stored];
  });
  return {
    ...declared,
    ...Object.fromEntries(values),
    labels: declared.labels && Object.fromEntries(labels),
  };
}

export function observeGroup(group: WireGroup, declared: GroupSpec | undefined, live: Live): GroupSpec {
  const olds = withLive<GroupSpec>(isFields(declared) ? declared : {}, [...GROUP_FIXED, ...BOUNDS, "nodeCount"], group);
  return copy({ ...olds, laggingAt: own(olds.labels, "kube_tag") ? undefined : laggingAt(group, live) });
}

/** Magnum counts no ready machines: all it says is that the group's last operation is complete. */
const statusOf = (group: WireGroup): PoolStatus => ({
  desired: group.node_count,
  ready: isBusy(group) || hasFailed(group) ? undefined : group.node_count,
});

export const factsOf = (cluster: WireCluster): Omit<ClusterInfo, "id" | "labels"> => ({
  name: cluster.name,
  uid: cluster.uuid,
  endpoint: cluster.api_address ?? undefined,
  status: cluster.status,
  healthStatus: cluster.health_status ?? "UNKNOWN",
  liveVersion: cluster.coe_version?.replace(/^v/, ""),
  clusterTemplateId: cluster.cluster_template_id,
  masterAddresses: cluster.master_addresses ?? [],
  nodeAddresses: cluster.node_addresses ?? [],
});

export const usesTemplate = (outputs: Outputs, reference: string): boolean =>
  reference === outputs.clusterTemplateId || reference === outputs.clusterTemplateName;

export function observeCluster(live: Live, declared: ClusterSpec): Observation<ClusterSpec> {
  const { cluster, template } = live;
  const groups = ourGroups(live, declared);
  const outputs = {
    ...factsOf(cluster),
    clusterTemplateName: template.name ?? undefined,
    poolStatus: Object.fromEntries(groups.map((group) => [group.name, statusOf(group)])),
  };
  const further = groups
    .filter((group) => !group.is_default)
    .map((group): [string, GroupSpec] => [group.name, observeGroup(group, own(declared.nodeGroups, group.name), live)]);
  const { clusterTemplate, nodeCount, nodeGroups } = declared;
  const spec: ClusterSpec = {
    ...withLive(declared, CLUSTER_FIXED, cluster),
    clusterTemplate: usesTemplate(outputs, clusterTemplate) ? clusterTemplate : (template.name ?? template.uuid),
    // The cluster's own `node_count` is the sum of all its groups.
    nodeCount: nodeCount === undefined ? undefined : (groupNamed(live, WORKERS)?.node_count ?? nodeCount),
    nodeGroups: nodeGroups || further.length > 0 ? Object.fromEntries(further) : undefined,
  };
  return { spec: copy(spec), outputs: copy(outputs), settled: !groups.some((one) => isBusy(one) || hasFailed(one)) };
}
