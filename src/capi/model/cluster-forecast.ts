import { change, isKnown, movesMachines, type Outcome, resizing, worstFirst } from "../../core/plan/change";
import { hasUnknown, own } from "../../core/values";
import { compareVersions, versionParts } from "../../core/version";
import { endsHold, SKIPS_VERSION_CHECK } from "./annotations";
import { type ClassView, withRenderedChanges } from "./class-forecast";
import type { Live, MachineCounts } from "./cluster";
import { hasKubeadmControlPlane } from "./cluster-class";
import { controlPlaneHasMachines, controlPlaneRoll, controlPlaneSize } from "./control-plane";
import { deploymentsOf, totalMachines } from "./counts";
import type { CapiChange } from "./edits";
import { isComplete } from "./readiness/deployments";
import { blueprintOf, renderControlPlane } from "./render";
import { hasStackedEtcd } from "./render/kubeadm";

// What a change to the cluster itself does to its control plane, and to pools where the class cannot be read.

export interface ClusterView extends ClassView {
  offline: boolean;
  /** Some input is not known at all, so `after` lacks its edits. */
  isOpen: boolean;
  /** An earlier update did not finish. */
  rerun: boolean;
}

/** Cluster API's own rules, which a dry run would report only online. */
function upgradeRefusal({ live, after }: ClusterView, to: string): string | undefined {
  const from = live.cluster.topology.version;
  if (from === to || own(after.metadata.annotations, SKIPS_VERSION_CHECK) !== undefined) return undefined;
  if (compareVersions(to, from) < 0) return `is a downgrade from ${from}, which Cluster API does not allow.`;
  const [[major, minor = 0], [nextMajor, nextMinor = 0]] = [versionParts(from), versionParts(to)];
  if (
    (major !== nextMajor || nextMinor > minor + 1) &&
    !blueprintOf(live, after)?.clusterClass.versions?.includes(to)
  ) {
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

function upgrade(view: ClusterView, version: string): Outcome {
  const { live, after, offline } = view;
  const from = live.cluster.topology.version;
  if (hasUnknown(version)) return controlPlaneRoll(live, after, ["unknownInput"]);
  const note = upgradeRefusal(view, version);
  if (note) return { effect: "refused", note };
  if (offline) return { effect: "rolls", note: "(the control plane, and any other pools)", unchecked: ["offline"] };
  const roll = controlPlaneRoll(live, after, version === from ? ["underWay"] : []);
  const [count, minors] = [roll.machines?.count, versionParts(version)[1]! - versionParts(from)[1]!];
  if (!count || minors < 2 || !blueprintOf(live, after)?.clusterClass.versions) return roll;
  return {
    ...roll,
    note: `(the control plane, once for each of ${minors} minor versions)`,
    machines: { count: count * minors },
  };
}

/** KubeadmControlPlane's webhook sees the size only when the controller writes it, and its refusal holds back every pool. */
function isEvenWithStackedEtcd({ live, after, isOpen }: ClusterView, size: number): boolean {
  const blueprint = size % 2 === 0 && !isOpen ? blueprintOf(live, after) : undefined;
  return !!blueprint && hasKubeadmControlPlane(blueprint.clusterClass) && hasStackedEtcd(renderControlPlane(blueprint));
}

function controlPlaneResize(view: ClusterView, replicas: number | undefined, known: boolean): Outcome | undefined {
  const { live } = view;
  if (typeof replicas === "number" && isEvenWithStackedEtcd(view, replicas))
    return {
      effect: "refused",
      note: "is even, which KubeadmControlPlane refuses with stacked etcd. Use an odd number.",
    };
  if (controlPlaneHasMachines(live) === false) return { effect: "reconfigures" };
  const size = controlPlaneSize(live.cluster);
  if (replicas !== undefined || !known) return resizing(size, replicas);
  // Without a size the provider chooses one, and KubeadmControlPlane chooses 1.
  return size === 1 ? undefined : { ...resizing(size, 1), unchecked: ["unpublished"] };
}

/** All but what the class's patches add. */
function outcomeOf({ edit, effect, fields }: CapiChange, view: ClusterView): Outcome | undefined {
  const { live, after, offline, editor } = view;
  const known = fields.every(isKnown);
  if (!edit) return effect === "rolls" ? mayRollAll(view, known) : undefined;
  const unrendered = live.class && blueprintOf(live, after) ? undefined : mayRollAll(view, known);
  if (edit.op === "set variable") {
    if (!editor.rules.machineVariables.includes(edit.variable)) return unrendered;
    // Our own pools have lines of their own. State does not know the others, which may inherit the default.
    return offline ? { effect: "rolls", note: "(in other pools that inherit it)", unchecked: ["offline"] } : undefined;
  }
  if (edit.op !== "set topology") return undefined;
  if (edit.to.version !== undefined) return upgrade(view, edit.to.version);
  return "controlPlane" in edit.to ? controlPlaneResize(view, edit.to.controlPlane?.replicas, known) : unrendered;
}

/** The counts of a control plane whose machines are still coming or going. */
function movingControlPlane({ live, editor }: ClusterView): MachineCounts | undefined {
  const counts = live.cluster.status.totals?.controlPlane;
  if (editor.by !== "cluster" || editor.rules.upgrades !== "patch" || controlPlaneHasMachines(live) === false)
    return undefined;
  return counts && !isComplete(counts, controlPlaneSize(live.cluster) ?? counts.desired) ? counts : undefined;
}

/** An upgrade waits behind a change of the control plane's size. Up to 1.11 the first of these says so. */
const UPGRADE_REASONS = ["ControlPlaneUpgradePending", "ClusterUpgrading", "LifecycleHookBlocking"];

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

/** While a cluster is held, nothing says whether its control plane has yet to upgrade. A pool that is behind suggests it. */
function releasedUpgrade({ live, after, editor }: ClusterView, lines: CapiChange[]): CapiChange[] {
  const { topology, status } = live.cluster;
  if (
    editor.rules.upgrades !== "patch" ||
    !endsHold(live.cluster, after) ||
    lines.some(({ effect }) => effect === "rolls")
  )
    return [];
  const isBehind = [...deploymentsOf(live).values()].some(
    ({ version = topology.version }) => version !== topology.version,
  );
  if (!isBehind && !UPGRADE_REASONS.includes(status.topologyReconciled?.reason ?? "")) return [];
  return [change({ action: "resume", released: true, ...controlPlaneRoll(live, after, ["underWay"]) })];
}

export function forecastCluster(changes: CapiChange[], view: ClusterView): CapiChange[] {
  const lines = withRenderedChanges(
    changes.map((change) => ({ ...change, ...outcomeOf(change, view) })),
    view,
  );
  // The control plane rolls once, however many causes it has. Only a flavor that upgrades counts its machines.
  const rolls = lines.filter(({ pool, effect, machines }) => !pool && effect === "rolls" && machines?.count);
  const exact =
    view.editor.rules.upgrades === "patch" &&
    worstFirst(rolls.toReversed()).find(({ unchecked }) => unchecked.length === 0);
  const joined: Outcome = {
    effect: "in place",
    machines: undefined,
    unchecked: [],
    note: "(in the control plane's roll)",
  };
  const merged = lines.map((line) => (exact && line !== exact && rolls.includes(line) ? { ...line, ...joined } : line));
  const moving = movingControlPlane(view);
  if (!moving) return [...merged, ...releasedUpgrade(view, merged)];
  const moves = (line: CapiChange): boolean =>
    line.pool === undefined && (!!line.edit || !!line.rendered) && movesMachines(line);
  return [
    ...merged.map((line): CapiChange => (moves(line) ? { ...line, unchecked: [...line.unchecked, "underWay"] } : line)),
    ...(view.rerun || merged.some(moves) ? resumedControlPlane(view.live, moving) : []),
  ];
}
