import type { PlanContext } from "../../core/backend";
import { change, type FieldChange, fieldChanges, type Unchecked, uncheckedIf } from "../../core/plan/change";
import { isUnknown, own, same, UNKNOWN } from "../../core/values";
import { compareVersions, minorsBetween } from "../../core/version";
import { type ClusterSpec, type GroupSpec, MASTERS, WORKERS } from "../spec";
import { type Checked, driverOf, limitsOn } from "./driver";
import type { Edit, MagnumChange } from "./edit";
import { laggingAt, ourGroup } from "./groups";
import { onAllMachines, type Pool } from "./pool";
import { upgradeStatus, usesTemplate } from "./version";
import type { Live, WireTemplate } from "./wire";

export interface Upgrade {
  fields: FieldChange[];
  /** Why it may replace fewer machines than the groups have. */
  doubts: Unchecked[];
  /** Absent while Magnum is still carrying out an earlier request. */
  edit?: Edit;
  checked: Checked;
}

const notCompared = (reason: string): string =>
  `the versions were not compared, since ${reason}. Magnum does not refuse a downgrade.`;
const SKIPS_MINOR = "the upgrade skips a minor version, which Kubernetes does not support.";
const NEEDS_TAG = "The Vexxhost driver needs the template to have the label kube_tag.";

function checkUpgrade({ labels }: ClusterSpec, live: Live, target: WireTemplate): Checked {
  const { cluster, template, targetImage } = live;
  const [driver, running] = [driverOf(cluster.stack_id), cluster.coe_version];
  // The Helm driver takes the version from the image, and reads no `kube_tag`.
  const version = driver === "helm" ? targetImage?.version : target.labels.kube_tag;
  if (!version || !running) {
    const checked = limitsOn(driver, version ? [] : [{ driver: "vexxhost", message: NEEDS_TAG }]);
    const source = driver === "helm" ? "Glance shows no kube_version for the image" : "the template has no kube_tag";
    return { ...checked, warnings: [...checked.warnings, notCompared(version ? "the cluster reports none" : source)] };
  }
  if (compareVersions(version, running) < 0) {
    const current = template ? "" : ` Its template is ${cluster.cluster_template_id}.`;
    const refusal = `The template has Kubernetes ${version}, but the cluster runs ${running} and cannot go back.${current}`;
    return { refusal, warnings: [] };
  }
  const declared = driver === "helm" ? undefined : own(labels, "kube_tag");
  if (declared !== undefined && !isUnknown(declared) && declared !== version) {
    return { refusal: `An upgrade sets the template's kube_tag, ${version}: declare that in labels.`, warnings: [] };
  }
  return { warnings: minorsBetween(running, version) > 1 ? [SKIPS_MINOR] : [] };
}

/** Two templates of one image and version may differ only in what replaces no machine. */
function surelyRolls({ cluster, template, target }: Live): boolean {
  if (!template || !target) return false;
  const readsTag = driverOf(cluster.stack_id) !== "helm";
  return template.image_id !== target.image_id || (readsTag && template.labels.kube_tag !== target.labels.kube_tag);
}

/** The upgrade that the program asks for, or that an earlier run began and did not end. */
export function upgradeOf(olds: ClusterSpec, news: ClusterSpec, context: PlanContext<Live>): Upgrade | undefined {
  const { outputs, live, unfinished } = context;
  const earlier = [olds.lastSettled?.clusterTemplate, olds.clusterTemplate];
  const former = earlier.find((template) => template !== undefined && !usesTemplate(outputs, template));
  // Offline, a former template is all that shows of an upgrade that did not end.
  const status = former === undefined ? "done" : live ? upgradeStatus(live) : "underWay";
  const doubts = uncheckedIf(status !== "done", "underWay");
  const from = (before: unknown): FieldChange[] => [{ path: ["clusterTemplate"], before, after: news.clusterTemplate }];
  const checked = (target: WireTemplate | undefined): Checked =>
    live && target ? checkUpgrade(news, live, target) : { warnings: [] };

  if (usesTemplate(outputs, news.clusterTemplate)) {
    if (status === "done") return undefined;
    const edit = status === "failed" ? ({ action: "upgrade", again: true } as const) : undefined;
    return { fields: from(former), doubts, edit, checked: checked(edit && live?.template) };
  }
  const changed = !same(olds.clusterTemplate, news.clusterTemplate);
  if (!changed && (live || !unfinished)) return undefined;
  if (isUnknown(news.clusterTemplate)) doubts.push("unknownInput");
  else if (live && !surelyRolls(live)) doubts.push("unpublished");
  const fields = from(changed ? olds.clusterTemplate : outputs.clusterTemplateId);
  return { fields, doubts, edit: { action: "upgrade" }, checked: checked(live?.target) };
}

const pinOf = (group: GroupSpec | undefined): unknown =>
  isUnknown(group?.labels) ? UNKNOWN : own(group?.labels, "kube_tag");

function groupWarnings({ pool, driver }: Pool, group: GroupSpec | undefined): string[] {
  const losesImage = group?.imageId !== undefined && driver !== "helm" && driver !== "heat";
  const pinned = pinOf(group) !== undefined && driver !== "heat";
  return [
    ...(losesImage ? [`pool "${pool}" loses its imageId: the upgrade moves it to the template's image.`] : []),
    ...(pinned ? [`pool "${pool}" is upgraded with the cluster: its labels.kube_tag does not hold it back.`] : []),
  ];
}

/** One line for each of the cluster's groups, ours or not. The Cluster API drivers upgrade them all at once. */
export function planUpgrade(
  { fields, doubts, edit, checked }: Upgrade,
  news: ClusterSpec,
  pools: Pool[],
): MagnumChange[] {
  if (checked.refusal) return [change({ effect: "refused", fields, note: `is refused. ${checked.refusal}` })];
  return pools.map((at) => {
    const { pool, live } = at;
    const declared = own(news.nodeGroups, pool);
    const line = (more: Unchecked[], parts: Partial<MagnumChange>): MagnumChange =>
      change({ ...onAllMachines("rolls", at, [...doubts, ...more]), pool, fields, ...parts });
    if (pool === WORKERS) return line([], { edit, warnings: checked.warnings });
    if (pool === MASTERS || at.driver !== "heat") return line([], { warnings: groupWarnings(at, declared) });
    // The Heat driver needs a call for each further group, and a pinned group or someone else's gets none.
    const follows = declared && pinOf(declared) === undefined && (!live || ourGroup(live, pool));
    return follows ? line([], { edit: { action: "upgrade" } }) : line(["unpublished"], {});
  });
}

/** A group's own `kube_tag`. Only the Heat driver reads it, and only there can a group be behind its cluster. */
export function planGroupVersion(olds: GroupSpec, news: GroupSpec, at: Pool, upgrading: boolean): MagnumChange[] {
  const { pool, live, group } = at;
  const [pin, path] = [pinOf(news), [...at.at, "labels", "kube_tag"]];
  const fields = fieldChanges(pinOf(olds) ?? olds.laggingAt, pin, path);
  if (fields.length === 0) return [];
  if (at.driver !== "heat" && (live || at.driver !== "unknown")) {
    const warnings = pin === undefined || upgrading ? [] : [`pool "${pool}": the driver reads no kube_tag of a group.`];
    return [
      change({ effect: "in place", pool, fields, warnings, unchecked: uncheckedIf(isUnknown(pin), "unknownInput") }),
    ];
  }
  const there = live && group && (pin === undefined ? !laggingAt(group, live) : group.labels.kube_tag === pin);
  if (there || (upgrading && pin === undefined)) return [change({ effect: "in place", pool, fields })];
  const tag = (upgrading ? live?.target : live?.template)?.labels.kube_tag;
  if (tag !== undefined && pin !== undefined && !isUnknown(pin) && pin !== tag) {
    const note = `is refused. A group can be upgraded only to the template's kube_tag, ${tag}.`;
    return [change({ effect: "refused", pool, fields, note })];
  }
  const outcome = onAllMachines("rolls", at, uncheckedIf(isUnknown(pin), "unknownInput"));
  const note = pin === undefined ? ", so it is upgraded to the cluster's" : undefined;
  return [change({ ...outcome, pool, fields, note, edit: { action: "upgrade" } })];
}
