import { z } from "zod";
import type { Owner, Requester } from "../../core/backend";
import { type Fields, keysOf } from "../../core/values";
import { BOUNDS, CLUSTER_FIXED, type ClusterSpec, GROUP_FIXED, MASTERS, type NodeGroup, WORKERS } from "../spec";
import { GROUP_LABEL, groupLabel, OWNER_LABEL, ownerLabel } from "./labels";

const optionalText = z.string().nullish();
const labels = z
  .record(z.string(), z.coerce.string())
  .nullish()
  .transform((given) => given ?? {});
const state = {
  uuid: z.string(),
  name: z.string(),
  labels,
  status: z.string(),
  status_reason: optionalText,
  updated_at: optionalText,
};

export const wireCluster = z.looseObject({
  ...state,
  project_id: optionalText,
  created_at: optionalText,
  cluster_template_id: z.string(),
  stack_id: optionalText,
  health_status: optionalText,
  health_status_reason: z.record(z.string(), z.unknown()).nullish(),
  api_address: optionalText,
  coe_version: optionalText,
  master_addresses: z.array(z.string()).nullish(),
  node_addresses: z.array(z.string()).nullish(),
});

export const wireGroup = z.looseObject({
  ...state,
  is_default: z.boolean(),
  node_count: z.number(),
  min_node_count: z.number().nullish(),
  max_node_count: z.number().nullish(),
});

export const wireTemplate = z.looseObject({
  uuid: z.string(),
  name: optionalText,
  labels,
  image_id: optionalText,
  keypair_id: optionalText,
});

export type WireCluster = z.infer<typeof wireCluster>;
export type WireGroup = z.infer<typeof wireGroup>;
export type WireTemplate = z.infer<typeof wireTemplate>;

/** A template's image in Glance. */
export interface Image {
  id: string;
  /** Its property `kube_version`. */
  version?: string;
}

/** A machine's server in Nova. */
export interface Server {
  name: string;
  /** Absent if it boots from a volume. */
  imageId?: string;
}

export interface Live {
  cluster: WireCluster;
  /** Everyone's. */
  groups: WireGroup[];
  /** Why `groups` is empty, if they could not be read. A refresh and a delete go on without them. */
  groupsError?: Error;
  /** Absent if it cannot be read, as when the operator has hidden it. */
  template?: WireTemplate;
  templateError?: Error;
  /** The template that the program names, if it can be read. */
  target?: WireTemplate;
  /** The images of `template` and `target`, if the Helm driver may have to be sent an upgrade and Glance shows them. */
  image?: Image;
  targetImage?: Image;
  /** The resource that is reading. */
  requester: Requester;
}

export const wireName = (input: string): string => input.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

const onWire = <T>(spec: T, inputs: readonly (keyof T & string)[]): Fields =>
  Object.fromEntries(inputs.map((input) => [wireName(input), spec[input]]));

/** Magnum takes any label at all for a replacement of the inherited ones, and our label must not count as one. */
export const inheritsLabels = ({ labels, mergeLabels }: NodeGroup): boolean =>
  mergeLabels === true || keysOf(labels).length === 0;

export const firstSize = ({ nodeCount, minNodeCount = 1 }: NodeGroup): number =>
  nodeCount ?? (typeof minNodeCount === "number" ? Math.max(1, minNodeCount) : minNodeCount);

export const newCluster = (spec: ClusterSpec, template: WireTemplate, owner: Owner): Fields => ({
  ...onWire(spec, [...CLUSTER_FIXED, "name", "masterCount", "createTimeout"]),
  node_count: firstSize(spec),
  cluster_template_id: template.uuid,
  labels: { ...spec.labels, [OWNER_LABEL]: ownerLabel(owner) },
  merge_labels: inheritsLabels(spec),
});

export const newGroup = (name: string, group: NodeGroup, requester: Requester): Fields => ({
  ...onWire(group, [...GROUP_FIXED, ...BOUNDS]),
  name,
  node_count: firstSize(group),
  labels: { ...group.labels, [GROUP_LABEL]: groupLabel(requester) },
  merge_labels: inheritsLabels(group),
});

/** The groups that Magnum is about to store for a new cluster. */
export const defaultGroups = (spec: ClusterSpec): WireGroup[] =>
  Object.entries({ [MASTERS]: spec.masterCount ?? 1, [WORKERS]: firstSize(spec) }).map(([name, node_count]) =>
    wireGroup.parse({ uuid: name, name, node_count, is_default: true, status: "CREATE_IN_PROGRESS" }),
  );
