import { type FieldChange, fieldChanges, isKnown, type Machines } from "../../core/plan/change";
import { applyTable, each, type EffectTable, type FieldOutcome } from "../../core/plan/fields";
import { type Fields, hasUnknown, own, type Path, same, UNKNOWN } from "../../core/values";
import { CLUSTER_FIXED, type ClusterSpec, GROUP_FIXED, type NodeGroup } from "../spec";
import type { MagnumChange } from "./edit";
import { type LiveLabels, sameValue, userLabels } from "./labels";
import { hasTag } from "./version";
import { inheritsLabels, type Live, type WireGroup, wireName } from "./wire";

// The inputs that only a create can set. Sizes are planned in size-plan.ts, and the template in upgrade-plan.ts.

const IN_PLACE: FieldOutcome = { effect: "in place" };

const clusterTable = (machines: Machines): EffectTable => ({
  "": IN_PLACE,
  name: { effect: "replaces", machines, alongside: true },
  ...each([...CLUSTER_FIXED, "labels", "mergeLabels"], { effect: "replaces", machines }),
});

const GROUP_TABLE: EffectTable = {
  "": IN_PLACE,
  ...each([...GROUP_FIXED, "labels", "mergeLabels"], {
    effect: "refused",
    note: "cannot be changed. Give the group a new name: the new one is then ready before the old one goes.",
  }),
};

const REFUSED_LATER: FieldOutcome = { effect: "in place", note: ", refused if it differs" };
const REFUSED_ONLINE: FieldOutcome = { ...REFUSED_LATER, unchecked: ["offline"] };
const TAG_UNUSED: FieldOutcome = {
  effect: "in place",
  warnings: ["a new labels.kube_tag upgrades nothing: the version comes from clusterTemplate."],
};
const IMAGE_UNUSED: FieldOutcome = {
  effect: "in place",
  warnings: ["an upgrade has moved the node groups to the template's image, so their imageId no longer applies."],
};

type Wire = Fields & { labels: LiveLabels };

const isKubeTag = (path: Path): boolean => same(path, ["labels", "kube_tag"]);

function changedFields<T extends NodeGroup>(
  inputs: readonly (keyof T & string)[],
  olds: T,
  news: T,
  at: Path,
): FieldChange[] {
  const merging = hasUnknown([news.mergeLabels, news.labels]) ? UNKNOWN : inheritsLabels(news);
  const toggled = !same(olds.mergeLabels ?? false, news.mergeLabels ?? false);
  return [
    ...[...inputs, "labels" as const].flatMap((input) => fieldChanges(olds[input], news[input], [...at, input])),
    ...(toggled ? fieldChanges(inheritsLabels(olds), merging, [...at, "mergeLabels"]) : []),
  ];
}

/** Whether the server has the new value already, as when a default is spelt out. `defaults` fill in unset inputs. */
function isNoOp([input, label]: Path, after: unknown, news: NodeGroup, actual: Wire, defaults: Wire): boolean {
  const labels = { ...(inheritsLabels(news) && userLabels(defaults.labels)), ...news.labels };
  if (label !== undefined) return sameValue(own(actual.labels, String(label)), own(labels, String(label)));
  if (input === "mergeLabels") return same(userLabels(actual.labels), labels);
  return sameValue(actual[wireName(String(input))], after ?? defaults[wireName(String(input))]);
}

/** Only the server can tell. If it does not answer, `up` must not replace what the preview saw as no change. */
const mayBeNoOp = (path: Path, { before, after }: FieldChange): boolean =>
  [before, after].includes(undefined) || path[0] === "mergeLabels" || isKubeTag(path);

export function planClusterFields(
  olds: ClusterSpec,
  news: ClusterSpec,
  { live, machines, upgrading }: { live?: Live; machines: Machines; upgrading: boolean },
): MagnumChange[] {
  const table = clusterTable(machines);
  if (!same(olds.name, news.name)) return applyTable(fieldChanges(olds.name, news.name, ["name"]), table);
  const mayReplace: FieldOutcome = { effect: "replaces", machines, unchecked: ["offline"] };
  const except = (field: FieldChange): FieldOutcome | undefined => {
    const { path, after } = field;
    if (isKubeTag(path) && (upgrading || after === undefined)) return IN_PLACE;
    if (!isKnown(field)) return undefined;
    if (!live) return mayBeNoOp(path, field) ? mayReplace : undefined;
    const { cluster, template } = live;
    if (isKubeTag(path) && hasTag(live, after)) return IN_PLACE;
    if (isKubeTag(path) && !template?.labels.kube_tag) return TAG_UNUSED;
    // An input that is no longer set takes the template's value, which a hidden template does not show.
    if (!template && after === undefined) return IN_PLACE;
    const defaults = { labels: {}, ...template, keypair: template?.keypair_id };
    return isNoOp(path, after, news, cluster, defaults) ? IN_PLACE : undefined;
  };
  return applyTable(changedFields(CLUSTER_FIXED, olds, news, []), table, { except });
}

export function planGroupFields(
  olds: NodeGroup,
  news: NodeGroup,
  { pool, at, live, group }: { pool: string; at: Path; live?: Live; group?: WireGroup },
): MagnumChange[] {
  const except = (field: FieldChange): FieldOutcome | undefined => {
    const path = field.path.slice(at.length);
    if (!isKnown(field)) return REFUSED_LATER;
    if (!live || !group) return mayBeNoOp(path, field) || path[0] === "imageId" ? REFUSED_ONLINE : undefined;
    const { cluster, template } = live;
    const image = template?.image_id ?? group.image_id;
    const defaults = { flavor_id: cluster.flavor_id, image_id: image, role: "worker", labels: cluster.labels };
    if (isNoOp(path, field.after, news, group, defaults)) return IN_PLACE;
    // The first release recorded the image that an upgrade gave the group as drift.
    const upgraded = field.before === image && cluster.labels.kube_tag !== template?.labels.kube_tag;
    return path[0] === "imageId" && upgraded ? IMAGE_UNUSED : undefined;
  };
  const fields = changedFields(GROUP_FIXED, olds, news, at).filter(({ path }) => !isKubeTag(path.slice(at.length)));
  return applyTable(fields, GROUP_TABLE, { pool, at, except });
}
