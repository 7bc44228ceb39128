import { counted, withPool } from "../../core/plan/render";
import { groupsOf } from "../../core/values";
import { code, MOST_BYTES } from "../markdown";
import { type Drift, type Kind, KINDS } from "./finding";

const NAMES_SHOWN = 100;

const LABELS: Record<Kind, string> = {
  unchecked: "Could not be compared",
  deleted: "Deleted",
  disowned: "No longer this stack's",
  shared: "Also managed by another tool",
  unfinished: "Unfinished",
  paused: "Paused",
  upgraded: "Upgraded",
  edited: "Edited",
  undeclared: "Declared by nobody",
};

const clustersIn = (findings: Drift["findings"]): string[] => [...new Set(findings.map(({ cluster }) => cluster))];

/** Findings that are the same in several clusters are one item. */
function itemOf(alike: Drift["findings"]): string {
  const { kind, pool, text } = alike[0]!;
  const clusters = clustersIn(alike);
  const names = clusters.slice(0, NAMES_SHOWN).map(code).join(", ");
  const rest = clusters.length > NAMES_SHOWN ? ` and ${clusters.length - NAMES_SHOWN} more` : "";
  const count = clusters.length > 1 ? `${clusters.length} clusters: ` : "";
  return `- **${LABELS[kind]}**: ${code(withPool(pool, text))} in ${count}${names}${rest}`;
}

export function markdownOf({ resources, findings }: Drift): string {
  const heading = "## Cluster drift\n\n";
  if (findings.length === 0) return `${heading}No drift in ${counted(resources, "resource")}.\n`;
  const rows = KINDS.flatMap((kind) => {
    const { length } = clustersIn(findings.filter((finding) => finding.kind === kind));
    return length > 0 ? [`| ${LABELS[kind]} | ${length} |\n`] : [];
  });
  const unchanged = resources - new Set(findings.map(({ urn }) => urn)).size;
  const rest = unchanged > 0 ? `No drift in ${counted(unchanged, "other resource")}.\n\n` : "";
  const top = `${heading}| What happened | Clusters |\n| --- | --: |\n${rows.join("")}\n${rest}`;
  const items = groupsOf(findings, ({ kind, pool, text }) => [kind, pool, text]).map(itemOf);
  const leftOut = (count: number): string =>
    count > 0 ? `\n${counted(count, "more item")} did not fit. \`pcdk drift --json\` lists them.\n` : "";
  let room = MOST_BYTES - Buffer.byteLength(top + leftOut(items.length));
  const kept = items.filter((item) => (room -= Buffer.byteLength(item) + 1) >= 0);
  return `${top}${kept.join("\n")}\n${leftOut(items.length - kept.length)}`;
}
