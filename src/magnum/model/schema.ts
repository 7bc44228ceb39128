import { z } from "zod";
import * as is from "../../core/fields";
import { type Problem, problemIf } from "../../core/inputs";
import { LIMITS } from "../../core/limits";
import { entriesOf, type Path } from "../../core/values";
import { type ClusterSpec, MASTERS, type NodeGroup, WORKERS } from "../spec";
import { GROUP_LABEL, OWNER_LABEL } from "./labels";

const positive = is.count.refine((count) => count > 0, "must be 1 or more");
const reference = is.checkedText((text) => (text.length > 255 ? "must be at most 255 characters" : undefined));
/** Magnum compares UUIDs as text. */
export const nameOrId = reference.transform((text) => is.uuid.safeParse(text).data ?? text);

const labelName = is.checkedText((name) =>
  [OWNER_LABEL, GROUP_LABEL].includes(name) ? "is reserved: it records the owner" : undefined,
);

const groupName = is.checkedText((name) => {
  if (name === WORKERS) return "is made by Magnum: use the cluster's nodeCount and flavorId";
  if (name === MASTERS) return "is made by Magnum: use masterCount and masterFlavorId";
  return /^[a-z\d][\w.-]{0,254}$/i.test(name) ? undefined : "must be a letter or digit, then letters, digits or _.-";
});

const shared = {
  nodeCount: is.count.optional(),
  minNodeCount: is.count.optional(),
  maxNodeCount: positive.optional(),
  nodesToRemove: z.array(nameOrId).optional(),
  flavorId: reference.optional(),
  dockerVolumeSize: positive.optional(),
  labels: z.record(is.keyLike(labelName), is.verbatim).optional(),
  mergeLabels: is.yesOrNo.optional(),
};

const groupSchema = z.object({
  ...shared,
  imageId: nameOrId.optional(),
  role: reference.refine((role) => role !== "master", 'cannot be "master": use masterCount').optional(),
});

export const clusterSchema = z.object({
  ...is.commonInputs,
  ...shared,
  name: is.matching(/^[a-z][\w.-]{0,241}$/i, "a letter, then at most 241 letters, digits or _.-"),
  clusterTemplate: nameOrId,
  maxBatchSize: positive.optional(),
  nodeGroups: z.record(is.keyLike(groupName), groupSchema).optional(),
  masterCount: positive.optional(),
  masterFlavorId: reference.optional(),
  keypair: reference.optional(),
  fixedNetwork: nameOrId.optional(),
  fixedSubnet: nameOrId.optional(),
  floatingIpEnabled: is.yesOrNo.optional(),
  masterLbEnabled: is.yesOrNo.optional(),
  discoveryUrl: is.matching(/^https?:\/\/\S+$/, "an http or https URL").optional(),
  createTimeout: is.count.optional(),
});

const isAbove = (a: unknown, b: unknown): boolean => typeof a === "number" && typeof b === "number" && a > b;

const groupRules = ({ nodeCount, minNodeCount, maxNodeCount }: NodeGroup, path: Path): Problem[] => [
  ...problemIf(isAbove(minNodeCount, maxNodeCount), [...path, "minNodeCount"], "is above maxNodeCount"),
  ...problemIf(isAbove(minNodeCount, nodeCount), [...path, "nodeCount"], "is below minNodeCount"),
  ...problemIf(isAbove(nodeCount, maxNodeCount), [...path, "nodeCount"], "is above maxNodeCount"),
];

export function clusterRules(spec: ClusterSpec): Problem[] {
  const { nodeGroups, masterCount, masterLbEnabled } = spec;
  const groups = entriesOf(nodeGroups);
  return [
    ...problemIf(
      isAbove(masterCount, 1) && masterLbEnabled === false,
      ["masterCount"],
      "above 1 needs masterLbEnabled",
    ),
    ...problemIf(groups.length > LIMITS.pools, ["nodeGroups"], `has more than ${LIMITS.pools} groups`),
    ...groupRules(spec, []),
    ...groups.flatMap(([name, group]) => groupRules(group, ["nodeGroups", name])),
  ];
}
