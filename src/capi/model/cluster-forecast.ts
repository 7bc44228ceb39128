import { change, isKnown, movesMachines, type Outcome, resizing } from "../../core/plan/change";
import { type Fields, hasUnknown } from "../../core/values";
import { compareVersions, versionParts } from "../../core/version";
import { controlPlaneTemplateChange, type TemplateChange } from "./class-patches";
import type { Cluster, Live, MachineCounts } from "./cluster";
import { deploymentsOf, totalMachines } from "./counts";
import { type CapiChange, type Edit, edited, type Editor } from "./edits";
import { isComplete } from "./readiness/deployments";
import { patchInputs } from "./rolls";

// What a change to the cluster itself does to its control plane, and to pools where the class cannot be read.

export interface ClusterView {
  live: Live;
  after: Cluster;
  offline: boolean;
  editor: Editor;
  /** An earlier update did not finish. */
  rerun: boolean;
  /** All that the plan writes to the cluster itself. */
  edits: Edit[];
}

function controlPlaneSize({ topology, status }: Cluster): number | undefined {
  return topology.controlPlane?.replicas ?? status.totals?.controlPlane?.desired;
}

function controlPlaneRoll({ live, after }: ClusterView, unchecked: Outcome["unchecked"] = []): Outcome {
  const hasMachines = live.class?.controlPlaneMachines ?? controlPlaneSize(after) !== undefined;
  if (!hasMachines) return { effect: "reconfigures", unchecked };
  const sizes = [live.cluster, after].map(controlPlaneSize);
  const count = sizes.every((size) => typeof size === "number") ? Math.min(...sizes) : undefined;
  const doubts = live.class && count !== undefined ? [] : (["hidden"] as const);
  return { effect: "rolls", note: "(the control plane)", machines: { count }, unchecked: [...unchecked, ...doubts] };
}

/** Cluster API's own rules, which a dry run would report only online. */
function upgradeRefusal({ live }: ClusterView, to: string): string | undefined {
  const from = live.cluster.topology.version;
  if (from === to) return undefined;
  if (compareVersions(to, from) < 0) return `is a downgrade from ${from}, which Cluster API does not allow.`;
  const [[major, minor = 0], [nextMajor, nextMinor = 0]] = [versionParts(from), versionParts(to)];
  if ((major !== nextMajor || nextMinor > minor + 1) && !live.class?.versions?.includes(to)) {
    return `skips a minor version. Upgrade to ${major}.${minor + 1} first.`;
  }
  const behind = [...deploymentsOf(live).values()].filter(({ version = from }) => version !== from);
  if (behind.length === 0) return undefined;
  const pools = behind.map(({ pool }) => `"${pool}"`).join(", ");
  return `must wait: the upgrade to ${from} is still under way, or deferred, in ${pools}.`;
}

function mayRollAll({ live, offline, editor }: ClusterView, known: boolean): Outcome {
  // State knows only this resource's pools, and where we can upgrade, the control plane may have machines too.
  const count = offline || editor.rules.upgrades === "patch" ? undefined : totalMachines(live);
  if (count === 0) return { effect: "in place" };
  return { effect: "rolls", machines: { count }, unchecked: [known ? "unpublished" : "unknownInput"] };
}

const isPatchInput = ({ op }: Edit): boolean => op === "set variable" || op === "set metadata";

/** How the control plane's templates change, if this edit has a part in that: by itself, or along with the others. */
function templateChangeBy(edit: Edit, { live, editor, edits }: ClusterView): TemplateChange | undefined {
  const inputs = (made: Edit[]): Fields => patchInputs(live.class, edited(live.cluster, made, editor));
  const between = (from: Edit[], to: Edit[]): TemplateChange | undefined =>
    live.class && controlPlaneTemplateChange(live.class, [inputs(from), inputs(to)]);
  const all = edits.filter(isPatchInput);
  const others = all.filter((other) => other !== edit);
  const overall = between([], all);
  return overall && (between([], [edit]) ?? between(others, all)) && overall;
}

function outcomeOf({ edit, effect, fields }: CapiChange, view: ClusterView): Outcome | undefined {
  const { live, offline, editor } = view;
  const known = fields.every(isKnown);
  if (edit?.op === "set variable") {
    // Our own pools have lines of their own. State does not know the others, which may inherit the default.
    if (editor.rules.machineVariables.includes(edit.variable))
      return offline
        ? { effect: "rolls", note: "(in other pools that inherit it)", unchecked: ["offline"] }
        : undefined;
    if (!live.class) return mayRollAll(view, known);
  }
  if (edit && isPatchInput(edit)) {
    const rendered = templateChangeBy(edit, view);
    if (!rendered) return undefined;
    if (rendered.certain) return controlPlaneRoll(view);
    const note = `(the control plane, by the class's patch "${rendered.patch}")`;
    return { ...controlPlaneRoll(view, [known ? "unpublished" : "unknownInput"]), note };
  }
  if (!edit && effect === "rolls") return mayRollAll(view, known);
  if (edit?.op !== "set topology") return undefined;
  const { version, controlPlane } = edit.to;
  if (version !== undefined) {
    if (hasUnknown(version)) return controlPlaneRoll(view, ["unknownInput"]);
    const note = upgradeRefusal(view, version);
    if (note) return { effect: "refused", note };
    if (offline) return { effect: "rolls", note: "(the control plane, and any other pools)", unchecked: ["offline"] };
    return controlPlaneRoll(view, version === live.cluster.topology.version ? ["underWay"] : []);
  }
  if (!("controlPlane" in edit.to)) return mayRollAll(view, known);
  if (live.class?.controlPlaneMachines === false) return { effect: "reconfigures" };
  const size = controlPlaneSize(live.cluster);
  if (controlPlane?.replicas !== undefined || !known) return resizing(size, controlPlane?.replicas);
  // Without a size the provider chooses one, and KubeadmControlPlane chooses 1.
  return size === 1 ? undefined : { ...resizing(size, 1), unchecked: ["unpublished"] };
}

/** The counts of a control plane whose machines are still coming or going. */
function movingControlPlane({ live, editor }: Omit<ClusterView, "edits">): MachineCounts | undefined {
  const counts = live.cluster.status.totals?.controlPlane;
  if (editor.by !== "cluster" || editor.rules.upgrades !== "patch" || live.class?.controlPlaneMachines === false)
    return undefined;
  return counts && !isComplete(counts, controlPlaneSize(live.cluster) ?? counts.desired) ? counts : undefined;
}

/** An upgrade waits behind a change of the control plane's size. Up to 1.11 the first of these says so. */
const UPGRADE_REASONS = ["ControlPlaneUpgradePending", "ClusterUpgrading"];

/** What earlier updates have left to the control plane. */
function resumedControlPlane(
  { cluster }: Live,
  { desired, existing, upToDate, available }: MachineCounts,
): CapiChange[] {
  const size = controlPlaneSize(cluster) ?? desired;
  const upgrading = UPGRADE_REASONS.includes(cluster.status.topologyReconciled?.reason ?? "");
  const hasOld = upToDate < existing;
  // A roll has one machine more than its size.
  const left: [Outcome["effect"], number][] = [
    ["rolls", hasOld || upgrading ? Math.max(existing, size) : 0],
    ["deletes", existing - size - (hasOld ? 1 : 0)],
    ["scales", size - (hasOld ? existing : available)],
  ];
  return left
    .filter(([, count]) => count > 0)
    .map(([effect, count]) =>
      change({ action: "resume", effect, note: "(the control plane)", machines: { count }, unchecked: ["underWay"] }),
    );
}

export function forecastCluster(changes: CapiChange[], view: Omit<ClusterView, "edits">): CapiChange[] {
  const edits = changes.flatMap(({ edit, pool }) => (edit && pool === undefined ? [edit] : []));
  const lines = changes.map((change) => ({ ...change, ...outcomeOf(change, { ...view, edits }) }));
  // The control plane rolls once, however many causes it has. Only a flavor that upgrades counts its machines.
  const rolls = lines.filter(({ pool, effect, machines }) => !pool && effect === "rolls" && machines?.count);
  const exact = view.editor.rules.upgrades === "patch" && rolls.findLast(({ unchecked }) => unchecked.length === 0);
  const joined: Outcome = {
    effect: "in place",
    machines: undefined,
    unchecked: [],
    note: "(in the control plane's roll)",
  };
  const merged = lines.map((line) => (exact && line !== exact && rolls.includes(line) ? { ...line, ...joined } : line));
  const moving = movingControlPlane(view);
  if (!moving) return merged;
  const moves = (line: CapiChange): boolean => line.pool === undefined && !!line.edit && movesMachines(line);
  return [
    ...merged.map((line): CapiChange => (moves(line) ? { ...line, unchecked: [...line.unchecked, "underWay"] } : line)),
    ...(view.rerun || merged.some(moves) ? resumedControlPlane(view.live, moving) : []),
  ];
}
