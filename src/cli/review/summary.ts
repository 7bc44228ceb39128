import { isSameWave, type Wave } from "../../core/hints";
import { type Action, type Effect, EFFECTS, type Machines, type Unchecked } from "../../core/plan/change";
import type { PlanRecord, WarningKind } from "../../core/plan/record";
import { paceOf } from "../../core/plan/render";
import { groupsOf, sum } from "../../core/values";
import { KINDS } from "../backends";
import { kindOf } from "../urn";
import type { Finding, Findings, Located, Remark } from "./findings";
import type { OtherChange } from "./others";
import type { Usage } from "./preflight";
import { type WorkloadGroup, workloadGroups } from "./workloads";

// `pcdk review --json` prints a Review, so its fields are a promise.

interface Tally {
  /** The sum of the counts that are known. */
  machines: number;
  /** Some count is not known or is a lower bound, so there may be more machines. */
  uncounted: boolean;
}

export interface Total extends Tally {
  effect: Effect;
  uncertain: boolean;
  clusters: number;
}

export interface Group extends Tally {
  action: Action;
  effect: Effect;
  uncertain: boolean;
  unchecked: Unchecked[];
  pool?: string;
  what: string;
  /** In the order of their waves. */
  clusters: (Located &
    Omit<Machines, "count"> &
    Pick<Finding, "id" | "fields" | "declared" | "poolSize" | "poolSizeFrom" | "labels" | "newLabels"> & {
      machines?: number;
      wave?: string;
    })[];
}

export interface WaveTotal extends Wave {
  /** How many of its clusters change. With 0 it is done, and a later wave is held. */
  clusters: number;
  /** Of the holds on its clusters, the one that lasts longest. */
  hold?: PlanRecord["hold"];
}

export interface Note {
  text: string;
  kind?: WarningKind;
  clusters: Located[];
}

/** What `pcdk class diff` has in common with a review. */
export interface Summary {
  /** Those of `warnings` that came from asking OpenStack or cannot finish, the certain ones first. Absent if none. */
  preflight?: Note[];
  /** What happens to workloads. Absent if nothing was found. */
  workloads?: WorkloadGroup[];
  usage?: Usage;
  totals: Total[];
  waves: WaveTotal[];
  unreadable: Note[];
  changes: Group[];
  warnings: Note[];
  /** What other providers delete or replace. Absent if there is nothing. */
  others?: OtherChange[];
  /** How many resources of other providers change in any way. */
  otherResources: number;
}

export type Review = Summary & Pick<Findings, "stack" | "kept">;

const COUNTLESS: Effect[] = ["refused", "reconfigures", "in place"];

const countOf = ({ machines }: Finding): number => machines?.count ?? 0;

/** Of one resource, or of a cluster that `pcdk class diff` found. A machine with two reasons to be replaced is replaced once. */
function replacedOnce(findings: [Finding, ...Finding[]]): number {
  const most = (some: Finding[]): number => Math.max(0, ...some.map(countOf));
  const row = KINDS[kindOf(findings[0].urn) ?? "capi:Cluster"];
  const apart = row.noun === "cluster" && row.rollCovers === "control plane";
  const ofPools = findings.filter(({ pool }) => apart || pool !== undefined);
  return Math.max(most(findings), sum(groupsOf(ofPools, ({ pool }) => pool ?? "").map(most)));
}

function tally(findings: [Finding, ...Finding[]]): Tally {
  const [{ effect }] = findings;
  const counts = ["rolls", "replaces"].includes(effect)
    ? groupsOf(findings, ({ urn }) => urn).map(replacedOnce)
    : findings.map(countOf);
  const isOpen = ({ machines }: Finding): boolean => machines?.count === undefined || machines.atLeast === true;
  return { machines: sum(counts), uncounted: !COUNTLESS.includes(effect) && findings.some(isOpen) };
}

const notesOf = (remarks: Remark[]): Note[] =>
  groupsOf(remarks, ({ text }) => text).map((group) => ({
    text: group[0].text,
    kind: group[0].kind,
    clusters: group.map(({ cluster, urn }) => ({ cluster, urn })),
  }));

/** The engine's order varies from run to run, and a review should not. */
const byCluster = <T extends Located>(items: T[]): T[] =>
  items.toSorted(
    (a, b) => a.cluster.localeCompare(b.cluster, "en", { numeric: true }) || a.urn.localeCompare(b.urn, "en"),
  );

const harm = ({ effect, uncertain }: Pick<Total, "effect" | "uncertain">): number =>
  EFFECTS.indexOf(effect) * 2 + Number(uncertain);

/** However few machines a cluster has, its loss comes before any pool's. */
function rank({ effect, action, pool }: Group): number {
  if (effect === "refused" || effect === "replaces") return 0;
  return action === "delete" && pool === undefined ? 1 : 2;
}

function groupOf(findings: [Finding, ...Finding[]]): Group {
  const [{ action, effect, uncertain, unchecked, pool, what }] = findings;
  const clusters = findings.map((finding) => {
    const { cluster, urn, id, fields, declared, wave, poolSize, poolSizeFrom, labels, newLabels } = finding;
    const { count: machines, ...bounds } = finding.machines ?? {};
    return {
      cluster,
      urn,
      id,
      fields,
      declared,
      machines,
      ...bounds,
      wave: wave?.name,
      poolSize,
      poolSizeFrom,
      labels,
      newLabels,
    };
  });
  return { action, effect, uncertain, unchecked, pool, what, ...tally(findings), clusters };
}

/** The waves that change, and in front of one that is held, those that are done. */
function wavesOf(findings: Finding[], members: Findings["members"]): WaveTotal[] {
  const waves = groupsOf(members, ({ wave }) => [wave.fleet, wave.index]).map((group) => {
    const [{ wave }] = group;
    const holds = group.flatMap(({ hold }) => hold ?? []);
    return {
      ...wave,
      clusters: new Set(findings.filter((each) => isSameWave(each.wave, wave)).map(({ cluster }) => cluster)).size,
      hold: holds.sort(
        (a, b) => (b.until ?? "").localeCompare(a.until ?? "") || a.reason.localeCompare(b.reason, "en"),
      )[0],
    };
  });
  const leadsToHold = ({ fleet, index }: Wave): boolean =>
    waves.some((later) => later.hold && later.fleet === fleet && later.index >= index);
  return waves
    .filter((wave) => wave.name && (wave.clusters > 0 || leadsToHold(wave)))
    .sort((a, b) => a.fleet.localeCompare(b.fleet, "en") || a.index - b.index);
}

export function summarizeChanges(given: Pick<Findings, "changes" | "warnings"> & Partial<Findings>): Summary {
  const { changes, warnings, unreadable = [], preflight = [], usage, others = { destructive: [], count: 0 } } = given;
  const findings = byCluster(changes).sort((a, b) => (a.wave?.index ?? 0) - (b.wave?.index ?? 0));
  const totals = groupsOf(findings, harm).map((group) => ({
    effect: group[0].effect,
    uncertain: group[0].uncertain,
    clusters: new Set(group.map(({ cluster }) => cluster)).size,
    ...tally(group),
  }));
  const keyOf = (finding: Finding): unknown[] => {
    const { unchecked, pool, what, machines = {} } = finding;
    return [harm(finding), unchecked, pool, what, paceOf(machines)];
  };
  const isDoubtful = ({ kind }: Note): number => Number(kind !== "cannotFinish");
  const found = notesOf(byCluster(preflight)).sort((a, b) => isDoubtful(a) - isDoubtful(b));
  return {
    preflight: found.length > 0 ? found : undefined,
    workloads: given.workloads?.length ? workloadGroups(byCluster(given.workloads)) : undefined,
    usage,
    totals: totals.sort((a, b) => harm(a) - harm(b)),
    waves: wavesOf(findings, given.members ?? []),
    unreadable: notesOf(byCluster(unreadable)),
    changes: groupsOf(findings, keyOf)
      .map(groupOf)
      .sort((a, b) => rank(a) - rank(b) || harm(a) - harm(b) || b.machines - a.machines),
    warnings: notesOf(byCluster(warnings)),
    others: others.destructive.length > 0 ? others.destructive : undefined,
    otherResources: others.count,
  };
}

export const summarize = (findings: Findings): Review => ({
  stack: findings.stack,
  ...summarizeChanges(findings),
  kept: findings.kept.toSorted((a, b) => a.urn.localeCompare(b.urn, "en")),
});
