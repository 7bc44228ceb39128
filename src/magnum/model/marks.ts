import type { Owner, Requester } from "../../core/backend";
import { parseOwner } from "../../core/owner";

// Labels are all that Magnum stores for its users, and they cannot be changed after a create.

export const OWNER_LABEL = "pulumi_pcdk_owner";
/** A label of its own, because anyone's node group inherits the cluster's labels. */
export const GROUP_LABEL = "pulumi_pcdk_group";

export type LiveLabels = Record<string, string>;

export const ownerMark = ({ project, stack, name, claim }: Owner): string =>
  JSON.stringify({ project, stack, name, claim });

/** The label cannot say that its create has returned, so a resource may always take up the cluster that it made. */
export function ownerOf(labels: LiveLabels): Owner | undefined {
  const owner = parseOwner(labels[OWNER_LABEL]);
  return owner && { ...owner, pending: true };
}

export const groupMark = ({ project, stack, name }: Requester): string => `${project}/${stack}/${name}`;

export const withoutMarks = ({ [OWNER_LABEL]: _owner, [GROUP_LABEL]: _group, ...labels }: LiveLabels): LiveLabels =>
  labels;
