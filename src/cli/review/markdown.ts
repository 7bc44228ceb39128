import type { Window } from "../../core/hints";
import type { Effect } from "../../core/plan/change";
import { counted, outcomeOf, paceOf, WARNING_PREFIXES, withPool } from "../../core/plan/render";
import { groupsOf, sum } from "../../core/values";
import { code, MOST_BYTES } from "../markdown";
import { resourceName } from "../urn";
import type { OtherChange } from "./others";
import { usageLine } from "./preflight";
import { type Group, type Note, type Summary, type Total, type WaveTotal } from "./summary";
import type { WorkloadGroup } from "./workloads";

const WAVES_SHOWN = 12;
const FINDINGS_SHOWN = 6;
/** How many clusters an item names, tried in this order until the review fits. */
const NAMES_SHOWN = [Infinity, 100, 20, 3];

const TOTALS: Record<Effect, [certain: string, possible: string]> = {
  refused: ["Cannot be applied", "May not be applied"],
  replaces: ["Replaces a whole cluster or pool", "May replace a whole cluster or pool"],
  deletes: ["Deletes machines", "May delete machines"],
  rolls: ["Replaces machines", "May replace machines"],
  reconfigures: ["Reconfigures the control plane", "May reconfigure the control plane"],
  scales: ["Adds machines", "May add machines"],
  "in place": ["Changes in place", "May change in place"],
};

function machinesCell({ machines, uncounted }: Total): string {
  if (machines === 0) return uncounted ? "not known" : "none";
  return uncounted ? `at least ${machines}` : String(machines);
}

const totalRow = (total: Total): string =>
  `| ${TOTALS[total.effect][total.uncertain ? 1 : 0]} | ${total.clusters} | ${machinesCell(total)} |`;

function names(resources: Group["clusters"], limit: number): string {
  const clusters = groupsOf(resources, ({ cluster }) => cluster);
  const shown = clusters.slice(0, limit).map((parts) => {
    const machines = sum(parts.map(({ machines = NaN }) => machines));
    return code(parts[0].cluster) + (Number.isNaN(machines) ? "" : ` (${machines})`);
  });
  return shown.join(", ") + (clusters.length > limit ? ` and ${clusters.length - limit} more` : "");
}

function places(resources: Group["clusters"], limit: number): string {
  const inWave = (wave: string | undefined): string => (wave ? ` in wave ${code(wave)}` : "");
  const count = new Set(resources.map(({ cluster }) => cluster)).size;
  if (count === 1) return code(resources[0]!.cluster) + inWave(resources[0]!.wave);
  const waves = groupsOf(resources, ({ wave }) => wave ?? "").map((wave) => names(wave, limit) + inWave(wave[0].wave));
  return `${count} clusters: ${waves.join("; ")}`;
}

function changeItem(group: Group, limit: number): string {
  const { uncounted, uncertain, machines, clusters } = group;
  const first = clusters[0]!;
  // The clusters of a group have one pace.
  const pace = paceOf({ ...first, count: first.machines });
  const counts = uncounted && (uncertain || machines === 0) ? {} : { count: machines, atLeast: uncounted };
  const outcome = outcomeOf(
    { ...group, machines: counts },
    { uncertain, pace: pace && clusters.length > 1 ? `${pace} in each` : pace },
  );
  const headline = group.effect === "refused" ? TOTALS.refused[0] : outcome[0]!.toUpperCase() + outcome.slice(1);
  return `- **${headline}**: ${code(withPool(group.pool, group.what))} in ${places(clusters, limit)}`;
}

const noteItem = (label: string, { text, clusters }: Note, limit: number): string =>
  `- **${label}**: ${code(text)} in ${places(clusters, limit)}`;

function workloadItem({ workload, findings }: WorkloadGroup, limit: number): string {
  const lines = findings.map(({ text, clusters }) => `${code(text)} in ${places(clusters, limit)}`);
  if (!workload) return `- **Workloads**: ${lines[0]}`;
  return [`- **Workload** ${code(workload)}`, ...lines.map((line) => `  - ${line}`)].join("\n");
}

/** For the resources of one type and effect. */
function otherItem(group: [OtherChange, ...OtherChange[]], limit: number): string {
  const [{ effect, type }] = group;
  const shown = group.slice(0, limit).map(({ name }) => code(name));
  const rest = group.length > limit ? ` and ${group.length - limit} more` : "";
  return `- **Another provider ${effect}**: ${code(type)} ${shown.join(", ")}${rest}`;
}

function othersTotal(others: OtherChange[]): string {
  const verbs = { deletes: "delete", replaces: "replace" };
  const totals = groupsOf(others, ({ effect }) => effect).map(
    (group) => `${verbs[group[0].effect]} ${counted(group.length, "resource")}`,
  );
  return `Other providers ${totals.join(" and ")}.`;
}

const describeWindow = ({ days, start, duration, timeZone = "UTC" }: Window): string =>
  `${days?.join(", ") ?? "daily"} ${start} for ${duration}, ${timeZone}`;

function waveItem({ fleet, name, clusters, maxParallel, soak, gate, window, hold }: WaveTotal): string {
  const pace = maxParallel !== undefined && maxParallel < clusters ? `${maxParallel} at a time` : "all at once";
  const then = [soak && `a soak of ${code(soak)}`, gate && "its gate"].filter(Boolean).join(" and ");
  const parts = [
    clusters === 0 ? "done" : counted(clusters, "cluster") + (clusters > 1 ? `, ${pace}` : ""),
    clusters > 0 && window && `in the window ${code(describeWindow(window))}`,
    hold && `**held${hold.until ? ` until ${code(hold.until)}` : ""}**: ${code(hold.reason)}`,
    then && `then ${then}`,
  ];
  return `Wave ${code(name)} of ${code(resourceName(fleet))}: ${parts.filter(Boolean).join("; ")}`;
}

function totalsTable({ totals, unreadable }: Summary): string {
  const obscure = new Set(unreadable.flatMap(({ clusters }) => clusters.map(({ cluster }) => cluster))).size;
  const rows = [
    ...(obscure > 0 ? [`| Cannot be read, and may do anything | ${obscure} | not known |`] : []),
    ...totals.map(totalRow),
  ];
  if (rows.length === 0) return "No cluster changes.";
  return ["| Effect | Clusters | Machines |", "| --- | --: | --: |", ...rows].join("\n");
}

export function markdownOf(review: Summary, { command = "review", introduction = "" } = {}): string {
  const { changes, unreadable, waves, preflight = [], workloads = [], usage, others = [], otherResources } = review;
  // A few findings lead the page. Any more lead the items, which may be cut.
  const leading = preflight.slice(0, FINDINGS_SHOWN);
  const isInWave = ({ kind, text }: Note): boolean =>
    kind === "held" && waves.slice(0, WAVES_SHOWN).some(({ hold }) => hold && text.includes(hold.reason));
  const shown = new Set([...preflight, ...workloads.flatMap(({ findings }) => findings)].map(({ text }) => text));
  const warnings = review.warnings.filter((note) => !isInWave(note) && !shown.has(note.text));
  const isInPreflight = ({ text }: { text: string }): boolean => shown.has(`${WARNING_PREFIXES.cannotFinish}: ${text}`);
  const affected = workloads
    .map(({ workload, findings }) => ({ workload, findings: findings.filter((finding) => !isInPreflight(finding)) }))
    .filter(({ findings }) => findings.length > 0);
  const leadingWorkloads = affected
    .filter(({ findings }) => findings.length <= FINDINGS_SHOWN && findings[0]!.effect !== "notChecked")
    .slice(0, FINDINGS_SHOWN - leading.length);
  const laterWorkloads = affected.filter((group) => !leadingWorkloads.includes(group));
  const unchecked = warnings.some(({ kind }) => kind === "unchecked");
  const safeguards = warnings.filter(({ kind }) => kind === "safeguard");
  const order = groupsOf(waves.slice(0, WAVES_SHOWN), ({ fleet }) => fleet).map((fleet) =>
    fleet.map((wave, index) => `${index + 1}. ${waveItem(wave)}`).join("\n"),
  );
  const page = (items: string[], leftOut = 0): string =>
    [
      "## Cluster changes",
      introduction,
      [
        ...leading.map((note) => noteItem("Preflight", note, NAMES_SHOWN.at(-1)!)),
        ...leadingWorkloads.map((group) => workloadItem(group, NAMES_SHOWN.at(-1)!)),
      ].join("\n"),
      totalsTable(review),
      others.length > 0 && othersTotal(others),
      usage && usageLine(usage),
      ...order.flatMap((fleet) => ["In this order:", fleet]),
      waves.length > WAVES_SHOWN && `${counted(waves.length - WAVES_SHOWN, "more wave")} did not fit.`,
      items.join("\n"),
      leftOut > 0 &&
        `${counted(leftOut, "more item")} did not fit. The totals count them, and \`pcdk ${command} --json\` lists them.`,
      leftOut > 0 && unchecked && "Some changes were not checked against the server.",
      otherResources > 0 && `Not reviewed here: changes to ${counted(otherResources, "other resource")}.`,
    ]
      .filter(Boolean)
      .join("\n\n") + "\n";

  let items: string[] = [];
  for (const limit of NAMES_SHOWN) {
    items = [
      ...preflight.slice(FINDINGS_SHOWN).map((note) => noteItem("Preflight", note, limit)),
      ...unreadable.map((note) => noteItem("Cannot be read", note, limit)),
      ...safeguards.map((note) => noteItem("Warning", note, limit)),
      ...changes.map((group) => changeItem(group, limit)),
      ...groupsOf(others, ({ effect, type }) => [effect, type]).map((group) => otherItem(group, limit)),
      ...laterWorkloads.map((group) => workloadItem(group, limit)),
      ...warnings.filter(({ kind }) => kind !== "safeguard").map((note) => noteItem("Warning", note, limit)),
    ];
    if (Buffer.byteLength(page(items)) <= MOST_BYTES) return page(items);
  }
  let room = MOST_BYTES - Buffer.byteLength(page([""], items.length)) - 2;
  const kept = items.filter((item) => (room -= Buffer.byteLength(item) + 1) >= 0);
  return page(kept, items.length - kept.length);
}
