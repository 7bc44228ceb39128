import { own } from "../../core/values";
import type { ClusterSpec } from "../spec";
import { GROUP_LABEL, groupMark, ownerOf } from "./marks";
import type { Live, WireGroup } from "./wire";

interface Stateful {
  status: string;
}

export const isBusy = (thing: Stateful | undefined): boolean => thing?.status.endsWith("_IN_PROGRESS") === true;

export const hasFailed = (thing: Stateful | undefined): boolean =>
  /_FAILED$|^ROLLBACK_COMPLETE$/.test(thing?.status ?? "");

export const isDeleting = ({ status }: Stateful): boolean => /^DELETE_(IN_PROGRESS|COMPLETE)$/.test(status);

export const groupNamed = ({ groups }: Live, name: string): WireGroup | undefined =>
  groups.find((group) => group.name === name);

/**
 * Whether declaring the group's name makes it ours. On a cluster that we made, all our groups bear a mark. On an
 * adopted one they need not, since a label cannot be added later.
 */
function isClaimable(group: WireGroup, { cluster, mark }: Live): boolean {
  const owner = ownerOf(cluster.labels);
  return group.is_default || GROUP_LABEL in group.labels || !owner || groupMark(owner) !== mark;
}

/** The group of a name that we declare or declared, unless it is someone else's. */
export function ourGroup(live: Live, name: string): WireGroup | undefined {
  const group = groupNamed(live, name);
  return group && isClaimable(group, live) ? group : undefined;
}

/** The default groups, those declared, and those that a killed run added without telling Pulumi. */
export const ourGroups = (live: Live, declared: ClusterSpec): WireGroup[] =>
  live.groups.filter(
    (group) =>
      group.is_default ||
      group.labels[GROUP_LABEL] === live.mark ||
      (own(declared.nodeGroups, group.name) !== undefined && isClaimable(group, live)),
  );

/** `kube_tag` is the only trace that an upgrade leaves on a group. */
export function laggingAt(group: WireGroup, { cluster }: Live): string | undefined {
  const [its, clusters] = [group.labels.kube_tag, cluster.labels.kube_tag];
  return its && clusters && its !== clusters ? its : undefined;
}
