import { change, type Outcome, uncheckedIf } from "../../core/plan/change";
import { hasUnknown, same } from "../../core/values";
import { deferredPools } from "./annotations";
import type { Cluster, Live, LivePool } from "./cluster";
import { hasControlPlaneMachines, hasKubeadmControlPlane } from "./cluster-class";
import { controlPlaneRoll } from "./control-plane";
import { type CapiChange, edited, type Editor } from "./edits";
import { type Blueprint, blueprintOf, renderControlPlane, renderInfrastructure, renderMachinePool } from "./render";
import { compareParts, type Difference } from "./render/compare";
import { kubeadmRoll } from "./render/kubeadm";

// What the class's patches make of a plan in the control plane, the infrastructure and the MachinePools. `rolls.ts` does
// the same for pools.

export interface ClassView {
  live: Live;
  after: Cluster;
  editor: Editor;
}

type Rendering = Outcome & Pick<CapiChange, "rendered">;
/** What becomes of one part of the cluster between two blueprints, if anything. */
type Comparison = (before: Blueprint, after: Blueprint) => Rendering | undefined;

const withCause = (part: string, { note }: Difference): string => `(${part}${note ? `, ${note.slice(1, -1)}` : ""})`;

const controlPlaneIn =
  ({ live, after: final }: ClassView): Comparison =>
  (before, after) => {
    const sides = [renderControlPlane(before), renderControlPlane(after)] as const;
    const any = compareParts(...sides);
    if (!any) return undefined;
    const isKubeadm = hasKubeadmControlPlane(before.clusterClass) && hasControlPlaneMachines(before.clusterClass);
    const roll = isKubeadm ? kubeadmRoll(...sides, live.cluster.status.totals?.hasVersions === true) : any;
    if (!roll && before.cluster.topology.version !== after.cluster.topology.version) return undefined;
    if (!roll) return { effect: "in place", note: "(the control plane keeps its machines)", rendered: any.fields };
    const outcome = controlPlaneRoll(live, final, roll.unchecked);
    return {
      ...outcome,
      ...(roll.note && { note: withCause("the control plane", roll) }),
      ...("onlyFirst" in roll && { note: "(the control plane's first machine)", machines: { count: 1 } }),
      rendered: roll.fields,
    };
  };

const infrastructure: Comparison = (before, after) => {
  const difference = compareParts(renderInfrastructure(before), renderInfrastructure(after));
  if (!difference) return undefined;
  const kind = after.clusterClass.infrastructure.templates[0]?.kind.replace(/Template$/, "");
  const note = `(${difference.unchecked.length > 0 ? "may change" : "changes"} the ${kind}, if its provider allows that)`;
  return { effect: "in place", note, rendered: difference.fields };
};

/** Its provider decides whether a changed MachinePool gets new machines. */
const machinePool =
  (pool: LivePool): Comparison =>
  (before, after) => {
    const sides = [before, after].map(({ clusterClass, cluster }) => [
      cluster.topology.version,
      pool.failureDomains ?? clusterClass.machinePools.find(({ name }) => name === pool.class)?.defaults.failureDomains,
    ]);
    const difference = compareParts(renderMachinePool(before, pool), renderMachinePool(after, pool));
    const isSame = !difference && same(sides[0], sides[1]);
    const upgrades = !same(sides[0]![0], sides[1]![0]);
    if (isSame || pool.replicas === 0 || (upgrades && deferredPools(after.cluster.machinePools).has(pool.name)))
      return undefined;
    const unknown = uncheckedIf(hasUnknown(sides) || !!difference?.unchecked.includes("unknownInput"), "unknownInput");
    const machines = { count: pool.replicas };
    return { effect: "rolls", machines, unchecked: ["unpublished", ...unknown], rendered: difference?.fields };
  };

/** The lines that have a part in a change, each by itself or along with the others. */
function causesOf(lines: CapiChange[], compare: Comparison, { live, editor }: ClassView): CapiChange[] {
  const all = lines.filter(({ edit, pool }) => edit && pool === undefined);
  const blueprint = (some: CapiChange[]): Blueprint | undefined =>
    blueprintOf(
      live,
      edited(
        live.cluster,
        some.map(({ edit }) => edit!),
        editor,
      ),
    );
  const differ = (from: CapiChange[], to: CapiChange[]): boolean => {
    const [before, after] = [blueprint(from), blueprint(to)];
    return !!before && !!after && !!compare(before, after);
  };
  const hasPart = (some: CapiChange[]): boolean => {
    const excluded = new Set(some);
    return (
      differ([], some) ||
      differ(
        all.filter((line) => !excluded.has(line)),
        all,
      )
    );
  };
  const isMetadata = ({ edit }: CapiChange): boolean => edit?.op === "set metadata";
  // There may be hundreds of labels, so one cause among them is found by halving.
  let suspects = all.filter(isMetadata);
  if (suspects.length > 0 && !hasPart(suspects)) suspects = [];
  while (suspects.length > 1) {
    const half = suspects.slice(0, suspects.length / 2);
    suspects = hasPart(half) ? half : suspects.slice(half.length);
  }
  return all.filter((line) => (isMetadata(line) ? line === suspects[0] : hasPart([line])));
}

/** The outcome goes on the lines that cause it. A line that has an effect already gets a second line beside it. */
function withOutcome(lines: CapiChange[], outcome: Rendering, causes: CapiChange[]): CapiChange[] {
  const free = causes.filter(({ effect, note }) => effect === "in place" && !note);
  const isSaid = outcome.effect !== "in place" && causes.some(({ effect }) => effect === outcome.effect);
  const fields = causes.flatMap((line) => line.fields);
  const beside = free.length > 0 || isSaid ? [] : [change({ ...outcome, fields })];
  return [...lines.map((line) => (free.includes(line) ? { ...line, ...outcome } : line)), ...beside];
}

/** `lines` are those of the cluster itself. */
export function withRenderedChanges(lines: CapiChange[], view: ClassView): CapiChange[] {
  const { live } = view;
  const [before, after] = [blueprintOf(live, live.cluster), blueprintOf(live, view.after)];
  if (!before || !after) return lines;
  const ofMachinePools = (live.cluster.machinePools ?? []).flatMap((pool): CapiChange[] => {
    const outcome = machinePool(pool)(before, after);
    if (!outcome) return [];
    const fields = causesOf(lines, machinePool(pool), view).flatMap((line) => line.fields);
    // A MachinePool and a MachineDeployment may have one name.
    return [{ ...change({ ...outcome, fields, pool: `machinePools/${pool.name}` }), ofMachinePool: true }];
  });
  const ofCluster = [controlPlaneIn(view), infrastructure].reduce((sofar, compare) => {
    const outcome = compare(before, after);
    return outcome ? withOutcome(sofar, outcome, causesOf(sofar, compare, view)) : sofar;
  }, lines);
  return [...ofCluster, ...ofMachinePools];
}
