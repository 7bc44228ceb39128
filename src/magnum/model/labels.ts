import type { Owner, Requester } from "../../core/backend";
import { parseOwner } from "../../core/owner";

// Labels are all that Magnum stores for its users, and they cannot be changed after a create.

export const OWNER_LABEL = "pulumi_pcdk_owner";
/** A label of its own, because anyone's node group inherits the cluster's labels. */
export const GROUP_LABEL = "pulumi_pcdk_group";

export type LiveLabels = Record<string, string>;

export const ownerLabel = ({ organization, project, stack, name, claim }: Owner): string =>
  JSON.stringify({ organization, project, stack, name, claim });

/** The label cannot record that the create has returned, so a resource may always recover the cluster that it made. */
export function ownerOf(labels: LiveLabels): Owner | undefined {
  const owner = parseOwner(labels[OWNER_LABEL]);
  return owner && { ...owner, pending: true };
}

export const groupLabel = ({ organization, project, stack, name }: Requester): string =>
  [organization, project, stack, name].filter(Boolean).join("/");

/** The first release recorded no organization, in a label or in state. Without one, any organization matches. */
export function wasAddedBy({ [GROUP_LABEL]: label }: LiveLabels, requester: Requester): boolean {
  const inAny = groupLabel({ ...requester, organization: undefined });
  if (label === inAny || label === groupLabel(requester)) return true;
  return !requester.organization && label?.replace(/^[^/]*\//, "") === inAny;
}

export const userLabels = ({ [OWNER_LABEL]: _owner, [GROUP_LABEL]: _group, ...labels }: LiveLabels): LiveLabels =>
  labels;

/** Magnum stores a label that was sent as a boolean the way Python prints it. */
export const sameValue = (live: unknown, declared: unknown): boolean =>
  (live ?? undefined) === (declared ?? undefined) ||
  ((live === "True" || live === "False") && live.toLowerCase() === declared);
