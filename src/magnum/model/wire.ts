import { z } from "zod";
import type { Owner } from "../../core/backend";
import { type Fields, keysOf } from "../../core/values";
import { BOUNDS, CLUSTER_FIXED, type ClusterSpec, GROUP_FIXED, type NodeGroup } from "../spec";
import { GROUP_LABEL, OWNER_LABEL, ownerMark } from "./marks";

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
  cluster_template_id: z.string(),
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

export const wireTemplate = z.looseObject({ uuid: z.string(), name: optionalText, labels });

export type WireCluster = z.infer<typeof wireCluster>;
export type WireGroup = z.infer<typeof wireGroup>;
export type WireTemplate = z.infer<typeof wireTemplate>;

export interface Live {
  cluster: WireCluster;
  /** Everyone's. */
  groups: WireGroup[];
  template: WireTemplate;
  /** The `groupMark` of the resource that is looking. */
  mark: string;
}

export const wireName = (input: string): string => input.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

const onWire = <T>(spec: T, inputs: readonly (keyof T & string)[]): Fields =>
  Object.fromEntries(inputs.map((input) => [wireName(input), spec[input]]));

/** Magnum takes any label at all for a replacement of the inherited ones, and our mark must not count as one. */
export const inheritsLabels = ({ labels, mergeLabels }: NodeGroup): boolean =>
  mergeLabels === true || keysOf(labels).length === 0;

export const firstSize = ({ nodeCount, minNodeCount = 1 }: NodeGroup): number =>
  nodeCount ?? (typeof minNodeCount === "number" ? Math.max(1, minNodeCount) : minNodeCount);

export const newCluster = (spec: ClusterSpec, template: WireTemplate, owner: Owner): Fields => ({
  ...onWire(spec, [...CLUSTER_FIXED, "name", "nodeCount", "createTimeout"]),
  cluster_template_id: template.uuid,
  labels: { ...spec.labels, [OWNER_LABEL]: ownerMark(owner) },
  merge_labels: inheritsLabels(spec),
});

export const newGroup = (name: string, group: NodeGroup, mark: string): Fields => ({
  ...onWire(group, [...GROUP_FIXED, ...BOUNDS]),
  name,
  node_count: firstSize(group),
  labels: { ...group.labels, [GROUP_LABEL]: mark },
  merge_labels: inheritsLabels(group),
});
