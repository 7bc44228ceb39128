import type { Wave } from "../../core/hints";
import { isUncertain } from "../../core/plan/change";
import { parseRecord, type PlanRecord, RECORD_HEADING, type WarningKind, waveSchema } from "../../core/plan/record";
import { isUnknown, valueAt } from "../../core/values";
import { KINDS, type ManagedKind } from "../backends";
import { kindOf, resourceName } from "../urn";
import { kindOfWarning, parsePlanLine, planLinesIn, type ReadChange, warningIn } from "./lines";
import type { Preview, PreviewStep } from "./preview";

/** All that a preview says about one of our resources. */
export interface Resource {
  urn: string;
  kind: ManagedKind;
  steps: PreviewStep[];
  records: PlanRecord[];
  changes: ReadChange[];
  /** What this release cannot parse of its plan. */
  unparsed: string[];
  warnings: { text: string; kind?: WarningKind }[];
  wave?: Wave;
}

export const isPool = ({ kind }: Resource): boolean => KINDS[kind].noun === "pool";

export const isAdopting = (resource: Resource): boolean =>
  resource.changes.some(({ action, pool }) => action === "adopt" && (pool === undefined || isPool(resource)));

/** Text that the preview really shows. */
export const shown = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "[secret]" && !isUnknown(value) ? value : undefined;

/** The ids of a Cluster API cluster and of its pools start with `namespace/name/uid`. */
export function clusterInId(id: string | undefined): { name?: string; uid?: string } {
  const [, name, uid] = /^[^/]+\/([^/]+)\/([^/?#]+)/.exec(id ?? "") ?? [];
  return { name, uid };
}

function readResource(urn: string, steps: PreviewStep[], diagnostics: Preview["diagnostics"]): Resource {
  const records: PlanRecord[] = [];
  const lines: string[] = [];
  const unparsed: string[] = [];
  const warnings: string[] = [];
  for (const { message, severity } of diagnostics) {
    const text = (severity === "warning" ? message.replace(/^warning: /, "") : message).trim();
    const json = text.startsWith(RECORD_HEADING) ? text.slice(RECORD_HEADING.length).trim() : undefined;
    const record = parseRecord(json ?? "");
    const plan = planLinesIn(text);
    if (record) records.push(record);
    else if (json !== undefined) unparsed.push(json);
    else if (plan) lines.push(...plan);
    else if (severity === "warning") warnings.push(warningIn(text));
  }
  const changes = records.flatMap(({ changes = [] }) =>
    changes.map((change): ReadChange => ({ ...change, uncertain: isUncertain(change) })),
  );
  for (const line of changes.length > 0 ? [] : lines) {
    const change = parsePlanLine(line);
    if (change) changes.push(change);
    else unparsed.push(line);
  }
  const kinds = new Map(records.map(({ warning }) => [warning?.text.trim(), warning?.kind]));
  const hinted = steps.map(({ newState }) => valueAt(newState?.inputs, ["__pcdk", "hints", "wave"])).findLast(Boolean);
  return {
    urn,
    kind: kindOf(urn)!,
    steps,
    records,
    changes,
    unparsed,
    warnings: [...new Set(warnings)].map((text) => ({ text, kind: kinds.get(text) ?? kindOfWarning(text) })),
    wave: records[0]?.wave ?? waveSchema.safeParse(hinted).data,
  };
}

/** Our resources, by URN. */
export function resourcesOf({ steps, diagnostics }: Preview): Map<string, Resource> {
  const parts = new Map<string, Pick<Preview, "steps" | "diagnostics">>();
  function partsAt(urn = ""): Pick<Preview, "steps" | "diagnostics"> | undefined {
    if (!parts.has(urn) && kindOf(urn)) parts.set(urn, { steps: [], diagnostics: [] });
    return parts.get(urn);
  }
  for (const step of steps) partsAt(step.urn)?.steps.push(step);
  for (const diagnostic of diagnostics) partsAt(diagnostic.urn)?.diagnostics.push(diagnostic);
  return new Map([...parts].map(([urn, found]) => [urn, readResource(urn, found.steps, found.diagnostics)]));
}

/** Its name on the server: the present one, if the preview changes it. */
export function nameOf({ urn, steps, records }: Resource): string {
  const names = [
    ...steps.map(({ oldState }) => oldState?.outputs.name),
    ...steps.map(({ newState }) => newState?.inputs.name),
    records[0]?.name,
  ];
  return names.map(shown).find(Boolean) ?? resourceName(urn);
}

/** The name of the cluster that a resource is, or is a pool of. */
export function clusterOf(resource: Resource, all: Map<string, Resource>): string {
  if (!isPool(resource)) return nameOf(resource);
  const { oldState, newState } = resource.steps[0] ?? {};
  const given = shown(oldState?.inputs.cluster) ?? shown(newState?.inputs.cluster);
  // The id of a cluster that is not created yet is unknown, but the pool depends on it.
  const needed = (newState?.dependencies ?? []).flatMap((urn) => all.get(urn) ?? []).filter((other) => !isPool(other));
  return (
    shown(oldState?.outputs.clusterName) ??
    (given && (clusterInId(given).name ?? given)) ??
    (needed.length === 1 ? nameOf(needed[0]!) : `the cluster of ${resourceName(resource.urn)}`)
  );
}
