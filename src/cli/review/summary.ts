import { type Change, type Effect, worstFirst } from "../../core/plan/worded";
import { sum } from "../../core/values";
import type { Finding, Findings, Located, Remark } from "./findings";
import { CLUSTER_DELETED } from "./removal";
import { kindOf } from "./resources";

// `pcdk review --json` prints a Review, so its fields are a promise.

interface Tally {
  /** The sum of the counts that are known. */
  machines: number;
  /** Some count is not known, so there may be more machines. */
  uncounted: boolean;
}

export interface Total extends Tally {
  effect: Effect;
  uncertain: boolean;
  clusters: number;
}

export interface Group extends Tally, Pick<Change, "effect" | "pool" | "what"> {
  uncertain: boolean;
  clusters: (Located & Pick<Change, "machines" | "atATime">)[];
}

export interface Note {
  text: string;
  clusters: Located[];
}

export interface Review {
  totals: Total[];
  unreadable: Note[];
  changes: Group[];
  warnings: Note[];
  otherResources: number;
}

export function groupsOf<T>(items: T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

const COUNTLESS: Effect[] = ["reconfigures", "in place"];

/** Of one resource. A machine with two reasons to be replaced is replaced once. */
function replacedOnce(findings: [Finding, ...Finding[]]): number {
  const most = (some: Finding[]): number => Math.max(0, ...some.map(({ machines = 0 }) => machines));
  // A line without a pool covers the pools too, except on NVKE, where it is about the control plane.
  const apart = kindOf(findings[0].urn) === "nvke:Cluster";
  const ofPools = findings.filter(({ pool }) => apart || pool !== undefined);
  return Math.max(most(findings), sum(groupsOf(ofPools, ({ pool }) => pool).map(most)));
}

function tally(findings: [Finding, ...Finding[]]): Tally {
  const [{ effect }] = findings;
  const counts = ["rolls", "replaces"].includes(effect)
    ? groupsOf(findings, ({ urn }) => urn).map(replacedOnce)
    : findings.map(({ machines = 0 }) => machines);
  const uncounted = !COUNTLESS.includes(effect) && findings.some(({ machines }) => machines === undefined);
  return { machines: sum(counts), uncounted };
}

const notesOf = (remarks: Remark[]): Note[] =>
  groupsOf(remarks, ({ text }) => text).map((group) => ({
    text: group[0].text,
    clusters: group.map(({ cluster, urn }) => ({ cluster, urn })),
  }));

/** The engine's order varies from run to run, and a review should not. */
const byCluster = <T extends Located>(items: T[]): T[] =>
  items.toSorted(
    (a, b) => a.cluster.localeCompare(b.cluster, "en", { numeric: true }) || a.urn.localeCompare(b.urn, "en"),
  );

export function summarize({ changes, unreadable, warnings, others }: Findings): Review {
  const findings = byCluster(changes).map((finding) => ({ ...finding, uncertain: finding.uncertain === true }));
  const totals = groupsOf(worstFirst(findings), ({ effect, uncertain }) => [effect, uncertain]).map((group) => ({
    effect: group[0].effect,
    uncertain: group[0].uncertain,
    clusters: new Set(group.map(({ cluster }) => cluster)).size,
    ...tally(group),
  }));
  const groups = groupsOf(findings, ({ effect, uncertain, pool, what }) => [effect, uncertain, pool, what]).map(
    (group): Group => {
      const [{ effect, uncertain, pool, what }] = group;
      const clusters = group.map(({ cluster, urn, machines, atATime }) => ({ cluster, urn, machines, atATime }));
      return { effect, uncertain, pool, what, ...tally(group), clusters };
    },
  );
  // However few machines a cluster has, its loss comes before any pool's.
  const rank = (group: Group): number =>
    group.effect === "replaces" ? 0 : group.what.startsWith(CLUSTER_DELETED) ? 1 : 2;
  return {
    totals,
    unreadable: notesOf(byCluster(unreadable)),
    changes: worstFirst(groups).sort((a, b) => rank(a) - rank(b)),
    warnings: notesOf(byCluster(warnings)),
    otherResources: others,
  };
}
