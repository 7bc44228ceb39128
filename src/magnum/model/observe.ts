import { z } from "zod";
import type { Observation, ObserveOptions } from "../../core/backend";
import type { PoolStatus } from "../../core/common";
import { copy, entriesOf, type Fields, isFields, keysOf, mapValues, own } from "../../core/values";
import {
  BOUNDS,
  CLUSTER_FIXED,
  type ClusterInfo,
  type ClusterSpec,
  GROUP_FIXED,
  type GroupSpec,
  type LastSettled,
  MASTERS,
  type NodeGroup,
  type Size,
  WORKERS,
} from "../spec";
import { hiddenRange, isCountOverwritten, leastMachines, scalingOf, sizingOf } from "./autoscaling";
import { driverOf } from "./driver";
import { groupNamed, isSettled, laggingAt, ourGroups } from "./groups";
import { hasHealth, reportedReady } from "./health";
import { type LiveLabels, sameValue } from "./labels";
import { sizeInputs } from "./pool";
import { isGrowing } from "./successors";
import { hasTag, upgradeStatus, usesTemplate } from "./version";
import { type Live, type WireCluster, type WireGroup, wireName } from "./wire";

/** The live value of each of `inputs` that `declared` sets. */
const liveValues = <T>(declared: T, inputs: readonly (keyof T & string)[], live: Fields): Partial<T> =>
  Object.fromEntries(
    inputs.filter((input) => declared[input] !== undefined).map((input) => [input, live[wireName(input)] ?? undefined]),
  ) as Partial<T>;

const liveLabels = ({ labels }: NodeGroup, live: LiveLabels, keepTag: boolean): NodeGroup["labels"] =>
  labels &&
  (Object.fromEntries(
    entriesOf(labels).map(([key, value]) => {
      const stored = own(live, key);
      return [key, sameValue(stored, value) || (keepTag && key === "kube_tag") ? value : stored];
    }),
  ) as NodeGroup["labels"]);

const liveSize = (declared: Size, group: WireGroup | undefined, live: Live): Size =>
  group ? liveValues(declared, isCountOverwritten(group, live) ? BOUNDS : [...BOUNDS, "nodeCount"], group) : {};

/** `unrecorded`: state does not have the group yet, so even what cannot drift may differ from `declared`. */
export function observeGroup(
  group: WireGroup,
  given: GroupSpec | undefined,
  live: Live,
  { unrecorded = false } = {},
): GroupSpec {
  const declared: GroupSpec = isFields(given) ? given : {};
  // Only an upgrade changes a group's image, and nothing can change it back.
  const fixed = GROUP_FIXED.filter((input) => unrecorded || input !== "imageId");
  const keepTag = !unrecorded && driverOf(live.cluster.stack_id) !== "heat";
  return copy({
    ...declared,
    ...liveValues(declared, fixed, group),
    ...liveSize(declared, group, live),
    labels: liveLabels(declared, group.labels, keepTag),
    laggingAt: own(declared.labels, "kube_tag") ? undefined : laggingAt(group, live),
  });
}

/** Ready machines are counted by Magnum's health. Without any, all that shows is that the last operation is complete. */
export function poolStatusOf(group: WireGroup, live: Live): PoolStatus {
  if (hiddenRange(sizingOf(group), scalingOf(live, group.name))) return {};
  const desired = group.node_count;
  if (!isSettled(group)) return { desired };
  return { desired, ready: hasHealth(live.cluster) ? reportedReady(live, group, desired) : desired };
}

function lacksReadyMachines(group: WireGroup, live: Live): boolean {
  const size = leastMachines(group, live);
  return hasHealth(live.cluster) && (reportedReady(live, group, size) ?? 0) < size;
}

export const factsOf = (cluster: WireCluster): Omit<ClusterInfo, "id" | "labels"> => ({
  name: cluster.name,
  uid: cluster.uuid,
  endpoint: cluster.api_address ?? undefined,
  status: cluster.status,
  statusReason: cluster.status_reason ?? undefined,
  healthStatus: cluster.health_status ?? "UNKNOWN",
  healthStatusReason: mapValues(cluster.health_status_reason ?? {}, String),
  liveVersion: cluster.coe_version?.replace(/^v/, ""),
  stackId: cluster.stack_id ?? undefined,
  clusterTemplateId: cluster.cluster_template_id,
  masterAddresses: cluster.master_addresses ?? [],
  nodeAddresses: cluster.node_addresses ?? [],
});

/** A template that cannot be read keeps the name that state has for it, unless that name now leads elsewhere. */
function templateName({ template, target }: Live, { clusterTemplate }: ClusterSpec): string | undefined {
  if (template) return template.name ?? undefined;
  return target?.name === clusterTemplate || z.guid().safeParse(clusterTemplate).success ? undefined : clusterTemplate;
}

function lastSettled(
  live: Live,
  declared: ClusterSpec,
  recorded: ClusterSpec,
  inUse: (template: string) => boolean,
): LastSettled | undefined {
  const growing = ourGroups(live, declared)
    .map(({ name }) => name)
    .filter((pool) => isGrowing(pool, recorded, declared));
  const templates =
    upgradeStatus(live) === "done" ? [] : [recorded.lastSettled?.clusterTemplate, recorded.clusterTemplate];
  const sizes = live.groups.flatMap(({ name, node_count, status }): [string, number][] => {
    const counts = [own(recorded.lastSettled?.sizes, name), sizeInputs(recorded, name)?.nodeCount];
    const most = Math.max(...counts.map((count) => count ?? 0));
    return !isSettled({ status }) && most > node_count ? [[name, most]] : [];
  });
  const found = {
    clusterTemplate: templates.find((template) => template !== undefined && !inUse(template)),
    sizes: sizes.length > 0 ? Object.fromEntries(sizes) : undefined,
    growing: growing.length > 0 ? growing : undefined,
  };
  return keysOf(copy(found)).length > 0 ? found : undefined;
}

export function observeCluster(
  live: Live,
  declared: ClusterSpec,
  { adopting = false, beforeFailure }: ObserveOptions<ClusterSpec> = {},
): Observation<ClusterSpec> {
  const recorded = beforeFailure ?? declared;
  const { cluster, groupsError, templateError } = live;
  // Only the groups show which writes of a failed update arrived.
  if (groupsError && beforeFailure) throw groupsError;
  // The name alone proves nothing of a group that only a failed update declared. If that made it, it has our label.
  const groups = ourGroups(live, recorded);
  const unread = groupsError ? [MASTERS, WORKERS, ...keysOf(declared.nodeGroups)] : [];
  const outputs = {
    ...factsOf(cluster),
    clusterTemplateName: templateName(live, recorded),
    poolStatus: Object.fromEntries([
      ...unread.map((pool) => [pool, {}] as const),
      ...groups.map((group) => [group.name, poolStatusOf(group, live)] as const),
    ]),
  };
  const inUse = (template: string): boolean => usesTemplate(outputs, template);
  const further = groups
    .filter((group) => !group.is_default)
    .map(
      (group) =>
        [
          group.name,
          observeGroup(group, own(declared.nodeGroups, group.name), live, { unrecorded: adopting }),
        ] as const,
    );
  const { clusterTemplate, masterCount, nodeGroups, labels } = declared;
  const spec: ClusterSpec = {
    ...declared,
    ...liveValues(declared, CLUSTER_FIXED, cluster),
    // The cluster's own `node_count` is the sum of all its groups.
    ...liveSize(declared, groupNamed(live, WORKERS), live),
    masterCount: masterCount && (groupNamed(live, MASTERS)?.node_count ?? masterCount),
    // An upgrade leaves the stored `kube_tag` stale. As drift, that would replace the cluster.
    labels: liveLabels(declared, cluster.labels, !adopting || hasTag(live, own(labels, "kube_tag"))),
    clusterTemplate: inUse(clusterTemplate)
      ? clusterTemplate
      : (outputs.clusterTemplateName ?? outputs.clusterTemplateId),
    nodeGroups: groupsError || (!nodeGroups && further.length === 0) ? nodeGroups : Object.fromEntries(further),
    lastSettled: groupsError || adopting ? declared.lastSettled : lastSettled(live, declared, recorded, inUse),
  };
  const warnings = [
    ...(groupsError ? [`its node groups could not be read: ${groupsError.message}`] : []),
    ...(templateError ? [`its template could not be read: ${templateError.message}`] : []),
  ];
  // Only a wait can tell that what an earlier run began has ended.
  const settled = groups.every((group) => isSettled(group) && !lacksReadyMachines(group, live)) && !spec.lastSettled;
  return { spec: copy(spec), outputs: copy(outputs), settled, warnings };
}
