import { change, movesMachines, type Outcome, type Unchecked, uncheckedIf } from "../../core/plan/change";
import { isUnknown, same } from "../../core/values";
import { controlPlanePause, endsHold, pauseOf } from "./annotations";
import { fromEffectiveValue } from "./class-defaults";
import type { Cluster, Live, MachineCounts } from "./cluster";
import { hasControlPlaneMachines, hasKubeadmControlPlane } from "./cluster-class";
import { deploymentsOf } from "./counts";
import { type CapiChange, isOpenLine } from "./edits";
import { isTopologyBehind, type PlanFacts } from "./pool-facts";
import { blueprintOf, renderControlPlane } from "./render";
import { hasStackedEtcd } from "./render/kubeadm";
import { type Roll, strongestRoll } from "./rolls";
import { between, type Count, countOf, type MachineGroup, movementsOf, outcomeOf, resizeOutcomes } from "./transition";
import { replacedInRolls, upgradeSteps } from "./upgrade-chain";

// The control plane is counted as a pool is. Its lines come marked with the roll that each causes.

const NOTE = "(the control plane)";

/** `undefined` if neither the class nor the cluster's status says. */
const hasMachines = ({ class: known, cluster }: Live): boolean | undefined =>
  known ? hasControlPlaneMachines(known) : cluster.status.totals?.hasControlPlaneMachines;

const countsOf = (live: Live): MachineCounts | undefined =>
  live.controlPlane?.counts ?? live.cluster.status.totals?.controlPlane;

const givenSize = (live: Live): number | undefined =>
  live.cluster.topology.controlPlane?.replicas ?? countsOf(live)?.desired;

/** How many machines go with the cluster, beside its workers. */
export function controlPlaneMachines(live: Live): number | undefined {
  const isOfMachines = hasMachines(live);
  if (isOfMachines === undefined) return undefined;
  return isOfMachines ? countsOf(live)?.existing : 0;
}

/** The roll of a new `rolloutAfter`. KubeadmControlPlane replaces each machine that is older than that time. */
export function timedControlPlaneRoll({ live, after }: PlanFacts): Roll | undefined {
  const [was, time] = [live.cluster, after].map(({ topology }) => topology.controlPlane?.rolloutAfter);
  if (time === undefined || time === was) return undefined;
  if (isUnknown(time)) return { unchecked: ["unknownInput"] };
  const due = Date.parse(time);
  if (live.readAt !== undefined && due > live.readAt) return { unchecked: ["scheduled"] };
  const made = (live.machines ?? []).filter(({ controlPlane }) => controlPlane).map(({ createdAt = 0 }) => createdAt);
  if (made.length === 0) return { unchecked: ["hidden"] };
  const spares = made.filter((createdAt) => createdAt >= due).length;
  return spares < made.length ? { unchecked: [], spares, isForced: true } : undefined;
}

/** KubeadmControlPlane's webhook sees the size only when the controller writes it, and its refusal holds back every pool. */
function isEvenWithStackedEtcd({ live, after, changes }: PlanFacts): boolean {
  const size = after.topology.controlPlane?.replicas;
  const blueprint = size! % 2 === 0 && !changes.some(isOpenLine) ? blueprintOf(live, after) : undefined;
  return !!blueprint && hasKubeadmControlPlane(blueprint.clusterClass) && hasStackedEtcd(renderControlPlane(blueprint));
}

/** Up to 1.11, the first of these says that an upgrade waits behind a change of the control plane's size. */
const UPGRADE_REASONS = ["ControlPlaneUpgradePending", "ClusterUpgrading", "LifecycleHookBlocking"];

/** Whether it may have yet to get the cluster's version. Without its own object, a pool that is behind suggests that. */
function mayBeBehind(live: Live, released: boolean): boolean {
  const { topology, status } = live.cluster;
  const { existing = 0, upToDate = 0, desired = 0 } = countsOf(live) ?? {};
  const upgrading = UPGRADE_REASONS.includes(status.topologyReconciled?.reason ?? "");
  if (!released) return upgrading && (upToDate < existing || existing !== desired);
  const versions = [...deploymentsOf(live).values()].map(({ version = topology.version }) => version);
  return upgrading || versions.some((version) => version !== topology.version);
}

function doubtAbout({ live, offline }: PlanFacts, released: boolean): Unchecked | undefined {
  if (offline) return undefined;
  if (pauseOf(live.cluster)) return "paused";
  const isCurrent = live.controlPlane ? live.controlPlane.observed : !mayBeBehind(live, released);
  return isCurrent && !isTopologyBehind(live.cluster) ? undefined : "underWay";
}

function sizeAfter({ live, after }: PlanFacts, given: Count): Count {
  const [was, size] = [live.cluster, after].map(({ topology }) => topology.controlPlane?.replicas);
  if (size !== undefined) return countOf(size, "unknownInput");
  // Without a size the provider chooses one, and KubeadmControlPlane chooses 1.
  if (was === undefined) return given;
  return between(1, live.class && hasKubeadmControlPlane(live.class) ? 1 : was, "unpublished");
}

/** Only KubeadmControlPlane's rules are known, and it takes a new version only once its first machine is up. */
function doubtsAboutRoll({ live, after }: PlanFacts, running: string): Unchecked[] {
  if (!live.class) return ["hidden"];
  const isHeld = live.controlPlane && !live.controlPlane.version && running !== after.topology.version;
  return [...uncheckedIf(!hasKubeadmControlPlane(live.class), "unpublished"), ...uncheckedIf(!!isHeld, "underWay")];
}

function rollOutcome(replaces: Count, { size = replaces, roll }: MachineGroup, steps: number): Outcome {
  if (steps === 1) return { ...outcomeOf("rolls", replaces), note: roll?.note ?? NOTE };
  const note = `(the control plane, once for each of ${steps} minor versions)`;
  return { ...outcomeOf("rolls", replacedInRolls(replaces, size, steps)), note };
}

function remediation(live: Live, after: Cluster): CapiChange[] {
  const [was, now] = [live.cluster, after].map(({ topology }) => topology.controlPlane?.healthCheck);
  const { existing = 0, available = 0 } = countsOf(live) ?? {};
  if (existing <= available || !now || same(was, now)) return [];
  const note = "the control plane has machines that its new health check may find unhealthy";
  return [change({ effect: "rolls", note, machines: { count: existing - available }, unchecked: ["underWay"] })];
}

const isResize = ({ edit, group }: CapiChange): boolean => edit?.op === "set control plane" && group === "size";

function withMovements(lines: CapiChange[], plan: PlanFacts): CapiChange[] {
  const { live, after } = plan;
  const [causes, sizeLine] = [lines.filter(({ roll }) => roll), lines.find(isResize)];
  const released = endsHold(live.cluster, after) || (!!controlPlanePause(live.cluster) && !controlPlanePause(after));
  const resuming = plan.rerun || released;
  if (causes.length === 0 && !sizeLine && !resuming) return lines;

  const running = live.controlPlane?.targetVersion ?? live.cluster.topology.version;
  const pending: Roll[] = running === live.cluster.topology.version ? [] : [{ unchecked: [] }];
  const found = strongestRoll([...causes.map(({ roll }) => roll!), ...pending], live);
  const roll = found && { ...found, unchecked: [...found.unchecked, ...doubtsAboutRoll(plan, running)] };
  const given = countOf(givenSize(live), "hidden");
  const doubt = resuming ? doubtAbout(plan, released) : undefined;
  const group = { counts: countsOf(live), given, size: sizeAfter(plan, given), roll, doubt };
  const movements = movementsOf(group, !!sizeLine);
  const rolling = rollOutcome(movements.replaces, group, upgradeSteps(plan, running));
  const resizing = resizeOutcomes(movements);

  // The control plane rolls once, however many causes it has.
  const named = causes.findLast((line) => line.roll!.unchecked.length === 0) ?? causes.at(-1);
  const forecast = (line: CapiChange): CapiChange | CapiChange[] => {
    if (line === sizeLine) return resizing.map((outcome) => ({ ...line, ...outcome, ofControlPlane: true }));
    if (line === named) return { ...line, ...rolling, ofControlPlane: true };
    return line.roll ? { ...line, effect: "in place", unchecked: [], note: "(in the control plane's roll)" } : line;
  };
  const unexplained = [...(named ? [] : [rolling]), ...(sizeLine || !group.counts ? [] : resizing)];
  const resumed = unexplained
    .filter(movesMachines)
    .map((outcome) => change({ action: "resume", ...(released && { released }), note: NOTE, ...outcome }));
  return [...lines.flatMap(forecast), ...resumed.map((line) => ({ ...line, ofControlPlane: true }))];
}

/** `lines` are those of the cluster itself. */
export function forecastControlPlane(given: CapiChange[], plan: PlanFacts): CapiChange[] {
  const { live, after, editor } = plan;
  const [was = {}, now = {}] = [live.cluster, after].map(({ topology }) => topology.controlPlane);
  const lines = given.map((line): CapiChange => {
    if (line.edit?.op !== "set control plane") return line;
    if (!isResize(line)) return fromEffectiveValue(line, was, now, live.class?.controlPlane.defaults);
    const note = "is even, which KubeadmControlPlane refuses with stacked etcd. Use an odd number.";
    return isEvenWithStackedEtcd(plan) ? { ...line, effect: "refused", note } : line;
  });
  if (lines.some(({ effect }) => effect === "refused")) return lines;
  const isCounted =
    hasMachines(live) ?? (lines.some((line) => line.roll || isResize(line)) || givenSize(live) !== undefined);
  // Where upgrades are the platform's, so is the control plane, unless our change rolls it.
  if (isCounted && editor.by === "cluster" && (editor.rules.upgrades === "patch" || lines.some(({ roll }) => roll)))
    return [...withMovements(lines, plan), ...remediation(live, after)];
  return lines.map((line) => {
    if (!line.roll && !isResize(line)) return line;
    return {
      ...line,
      effect: "reconfigures",
      unchecked: line.roll?.unchecked ?? [],
      note: undefined,
      ofControlPlane: true,
    };
  });
}
