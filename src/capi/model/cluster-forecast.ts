import { isKnown, type Outcome, uncheckedIf } from "../../core/plan/change";
import { hasUnknown, own, same } from "../../core/values";
import { compareVersions, minorsBetween, versionParts } from "../../core/version";
import { SKIPS_VERSION_CHECK } from "./annotations";
import { withRenderedChanges } from "./class-forecast";
import { forecastControlPlane, timedControlPlaneRoll } from "./control-plane-forecast";
import { deploymentsOf, totalMachines } from "./counts";
import type { CapiChange } from "./edits";
import type { PlanFacts } from "./pool-facts";
import { blueprintOf } from "./render";

// What a change to the cluster itself does to its control plane, and to pools where the class cannot be read.

type Forecast = Outcome & Pick<CapiChange, "roll">;

/** Cluster API's own rules, which a dry run would report only online. */
function upgradeRefusal({ live, after, hints }: PlanFacts, to: string): string | undefined {
  const from = live.cluster.topology.version;
  if (from === to || own(after.metadata.annotations, SKIPS_VERSION_CHECK) !== undefined) return undefined;
  if (compareVersions(to, from) < 0) {
    const wave = hints.wave?.name;
    const pin = wave ? ` Pin \`version: "${from}"\` in the defaults of the wave "${wave}", and revert the rest.` : "";
    return `is a downgrade from ${from}, which Cluster API does not allow.${pin}`;
  }
  if (minorsBetween(from, to) > 1 && !blueprintOf(live, after)?.clusterClass.versions?.includes(to)) {
    const [major, minor = 0] = versionParts(from);
    return `skips a minor version. Upgrade to ${major}.${minor + 1} first.`;
  }
  const behind = [...deploymentsOf(live).values()].filter(({ version = from }) => version !== from);
  if (behind.length === 0) return undefined;
  const pools = behind.map(({ pool }) => `"${pool}"`).join(", ");
  return `must wait: the upgrade to ${from} is still under way, or deferred, in ${pools}.`;
}

function mayRollAll({ live, offline, editor }: PlanFacts, known: boolean): Outcome {
  // State knows only this resource's pools, and where we can upgrade, the control plane may have machines too.
  const count = offline || editor.rules.upgrades === "patch" ? undefined : totalMachines(live);
  if (count === 0) return { effect: "in place" };
  return { effect: "rolls", machines: { count }, unchecked: [known ? "unpublished" : "unknownInput"] };
}

/** The switch lifts the webhook's check. The topology controller of recent releases has one of its own. */
function downgradeWarnings({ live }: PlanFacts, to: string): string[] {
  const { topology, controlPlaneObject: object } = live.cluster;
  const running = live.controlPlane?.targetVersion ?? topology.version;
  if (!object || hasUnknown(to) || compareVersions(to, running) >= 0) return [];
  return [
    `Cluster API may apply nothing to the cluster until you set spec.version of the ${object.kind} "${object.name}" to v${to} yourself.`,
  ];
}

function upgrade(plan: PlanFacts, version: string): Forecast {
  const unknown = uncheckedIf(hasUnknown(version), "unknownInput");
  const note = unknown.length > 0 ? undefined : upgradeRefusal(plan, version);
  if (note) return { effect: "refused", note };
  if (plan.offline && unknown.length === 0)
    return { effect: "rolls", note: "(the control plane, and any other pools)", unchecked: ["offline"] };
  const isWritten = version === plan.live.cluster.topology.version;
  return {
    effect: "in place",
    roll: isWritten ? undefined : { unchecked: unknown },
    warnings: downgradeWarnings(plan, version),
  };
}

function controlPlaneEdit({ edit, group }: CapiChange, plan: PlanFacts): Forecast | undefined {
  if (edit?.op !== "set control plane" || group !== "machine") return undefined;
  const isRendered = plan.live.class && blueprintOf(plan.live, plan.after);
  const overrides = !isRendered && !same(edit.from.variables, edit.to.variables);
  return { effect: "in place", roll: overrides ? { unchecked: ["unpublished"] } : timedControlPlaneRoll(plan) };
}

/** All but what the class's patches add. */
function outcomeOf(line: CapiChange, plan: PlanFacts): Forecast | undefined {
  const [{ edit, effect, fields }, { live, after, offline, editor }] = [line, plan];
  const known = fields.every(isKnown);
  if (!edit) return effect === "rolls" ? mayRollAll(plan, known) : undefined;
  const unrendered = live.class && blueprintOf(live, after) ? undefined : mayRollAll(plan, known);
  if (edit.op === "set variable") {
    if (!editor.rules.machineVariables.includes(edit.variable)) return unrendered;
    // Our own pools have lines of their own. State does not know the others, which may inherit the default.
    return offline ? { effect: "rolls", note: "(in other pools that inherit it)", unchecked: ["offline"] } : undefined;
  }
  if (edit.op !== "set topology") return controlPlaneEdit(line, plan);
  return edit.to.version === undefined ? unrendered : upgrade(plan, edit.to.version);
}

export function forecastCluster(changes: CapiChange[], plan: PlanFacts): CapiChange[] {
  const lines = changes.map((line) => ({ ...line, ...outcomeOf(line, plan) }));
  return forecastControlPlane(withRenderedChanges(lines, plan), plan);
}
