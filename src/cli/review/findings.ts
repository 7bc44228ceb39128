import type { Wave } from "../../core/hints";
import { obtainsObject } from "../../core/plan/change";
import type { PlanRecord, WarningKind } from "../../core/plan/record";
import type { WorkloadFinding } from "../../core/plan/workloads";
import { type Fields, UNKNOWN, valueAt } from "../../core/values";
import { backendOf, BACKENDS } from "../backends";
import { describeUnknownKind, resourceName } from "../urn";
import { ClusterLabels, type Labels } from "./labels";
import type { ReadChange } from "./lines";
import { type Others, othersIn } from "./others";
import { reportOf, type Usage, usageOf } from "./preflight";
import type { Preview, PreviewStep } from "./preview";
import { Adopters, inferred, machinesOf, removalOf } from "./removal";
import { clusterOf, isAdopting, isPool, nameOf, type Resource, resourcesOf, shown } from "./resources";
import { type PoolSize, sizeInState, sizeOfPool } from "./sizes";
import { deletionsIn, hasUnknownKind, PASSIVE, REMOVING, replacementIn } from "./steps";

export interface Located {
  cluster: string;
  urn: string;
}

/** `inputs` are those of a `NodePool` that is created. */
export type Finding = ReadChange & Located & Partial<PoolSize & Labels> & { wave?: Wave; inputs?: Fields };
export type Remark = Located & { text: string; kind?: WarningKind };

/** `unasked`: the review could not ask the server. It needs no login, so that is no warning. */
export type WorkloadRemark = Located & WorkloadFinding & { unasked?: boolean };
/** Of a resource whose backend can say what goes with it. */
export type Deletion = Finding & { connection?: string };

export interface Findings {
  stack: { organization?: string; project: string; stack: string };
  /** The resources that are in the stack, and that the program still declares. */
  kept: { urn: string; id: string }[];
  changes: Finding[];
  /** What changes in a way that the preview does not explain. It may do anything. */
  unreadable: Remark[];
  warnings: Remark[];
  /** The warnings that came from asking OpenStack. */
  preflight: Remark[];
  workloads: WorkloadRemark[];
  deletions: Deletion[];
  /** The wave of each resource in a fleet, with what holds its change. */
  members: { wave: Wave; hold?: PlanRecord["hold"] }[];
  usage?: Usage;
  others: Others;
}

const EXPLAINED_BY_LINES = ["create", "update"];
const KNOWN = [...PASSIVE, ...EXPLAINED_BY_LINES, ...REMOVING, "replace", "create-replacement"];

/** "May replace" is previewed as an update. */
const replacedId = ({ steps }: Resource): string | undefined =>
  steps.find(({ op }) => op === "replace" || op === "update")?.oldState?.id;

/** An approval must say which object is created or adopted. */
function nameField(resource: Resource, change: ReadChange): NonNullable<ReadChange["fields"]> {
  const isNamed = obtainsObject(change, isPool(resource));
  const name = resource.steps.findLast(({ newState }) => newState)?.newState?.inputs.name;
  return isNamed ? [{ path: ["name"], after: shown(name) ?? UNKNOWN }] : [];
}

function newInputs({ steps }: Resource): Fields {
  const inputs = Object.entries(steps.findLast(({ newState }) => newState)?.newState?.inputs ?? {});
  return Object.fromEntries(inputs.filter(([key]) => !key.startsWith("__")));
}

function changesOf(resource: Resource): ReadChange[] {
  const { steps } = resource;
  // With --show-replacement-steps, a delete that a replacement still owes is a step as well as a line.
  const changes = resource.changes.filter(
    ({ id }) => !id || !deletionsIn(steps).some((step) => step.oldState?.id === id),
  );
  const replacement = replacementIn(steps);
  if (!replacement || changes.some(({ effect, uncertain }) => effect === "replaces" && !uncertain)) return changes;
  // `--replace` and `replaceOnChanges` do not ask the provider.
  const forced = inferred({
    action: "update",
    effect: "replaces",
    pool: isPool(resource) ? nameOf(resource) : undefined,
    what: "replaced by Pulumi",
    machines: replacement.oldState && machinesOf(resource, replacement.oldState),
  });
  return [forced, ...changes.filter(({ effect }) => effect !== "replaces")];
}

function unreadableIn({ steps, changes, unparsed }: Resource): Resource["warnings"] {
  const isUnexplained = ({ op, oldState }: PreviewStep): boolean =>
    !KNOWN.includes(op) ||
    (REMOVING.includes(op) && !oldState) ||
    (op === "create-replacement" && !steps.some((step) => step.op === "replace")) ||
    (EXPLAINED_BY_LINES.includes(op) && changes.length + unparsed.length === 0);
  const unexplained = steps.filter(isUnexplained).map(({ op }) => `${op}, with no plan in the preview`);
  return [...unparsed, ...unexplained].map((text) => ({ text }));
}

function unknownKindsIn(steps: PreviewStep[]): Remark[] {
  const changing = steps.filter((step) => !PASSIVE.includes(step.op) && hasUnknownKind(step));
  const urns = new Set(changing.map(({ urn }) => urn));
  return [...urns].map((urn) => ({ cluster: resourceName(urn), urn, text: describeUnknownKind(urn) }));
}

function warningsOf({ steps, warnings }: Resource): Resource["warnings"] {
  const dropped = (option: "protect" | "retainOnDelete"): boolean =>
    steps.some(({ op, oldState, newState }) => op !== "refresh" && oldState?.[option] && newState && !newState[option]);
  const safeguards = [
    ...(dropped("protect") ? ["it is no longer protected from deletion"] : []),
    ...(dropped("retainOnDelete") ? ["it is no longer kept when it leaves the program (retainOnDelete)"] : []),
  ];
  // The refresh of `preview --refresh` has dropped it from the stack.
  const vanished = steps.some(({ op }) => op === "refresh") && steps.some(({ op }) => op === "create");
  return [
    ...warnings,
    ...safeguards.map((text) => ({ text, kind: "safeguard" as const })),
    ...(vanished ? [{ text: "it was deleted outside Pulumi, and is created again" }] : []),
  ];
}

function preflightOf(resource: Resource): Resource["warnings"] {
  const found = new Set(reportOf(resource)?.findings.map(({ message }) => message));
  return resource.warnings.filter(({ text, kind }) => kind === "cannotFinish" || found.has(text));
}

/** Each resource's cluster. Namesakes, as in two regions, are told apart by their resources' names. */
function locate(all: Map<string, Resource>): (resource: Resource) => Located {
  const seen = new Set<string>();
  const shared = new Set<string>();
  for (const resource of all.values()) {
    // What is adopted may be the very cluster that another resource lets go.
    if (!isPool(resource) && !isAdopting(resource)) (seen.has(nameOf(resource)) ? shared : seen).add(nameOf(resource));
  }
  return (resource) => {
    const { urn } = resource;
    const name = clusterOf(resource, all);
    const ambiguous = !isPool(resource) && shared.has(name) && resourceName(urn) !== name;
    return { cluster: ambiguous ? `${name} (${resourceName(urn)})` : name, urn };
  };
}

export function findingsOf(preview: Preview): Findings {
  const byUrn = resourcesOf(preview);
  const all = [...byUrn.values()];
  const placeOf = locate(byUrn);
  const adopters = new Adopters(all);
  const labels = new ClusterLabels(all);
  const remarks = (notesOf: (resource: Resource) => Resource["warnings"]): Remark[] =>
    all.flatMap((resource) => notesOf(resource).map((note) => ({ ...placeOf(resource), ...note })));
  // A fleet without waves has one, with no name.
  const planned = (resource: Resource): Finding[] =>
    changesOf(resource).map((change) => ({
      ...placeOf(resource),
      ...change,
      ...sizeOfPool(change, resource),
      ...labels.of(resource),
      fields: change.fields && [...change.fields, ...nameField(resource, change)],
      id: change.effect === "replaces" ? replacedId(resource) : change.id,
      inputs: isPool(resource) && change.action === "create" ? newInputs(resource) : undefined,
      wave: resource.wave?.name ? resource.wave : undefined,
    }));
  const removed = (resource: Resource): Deletion[] =>
    deletionsIn(resource.steps).map((step) => {
      // What goes need not have the name that the resource has now.
      const leaving = { ...resource, steps: [step] };
      const oldState = step.oldState!;
      const removal = removalOf(leaving, oldState, adopters);
      return {
        ...placeOf(leaving),
        ...removal,
        ...sizeInState(removal, oldState),
        ...labels.of(leaving, { oldState }),
        connection: shown(oldState.inputs.connection),
      };
    });
  const removals = new Map(all.map((resource) => [resource, removed(resource)]));
  const changes = all.flatMap((resource) => [...planned(resource), ...removals.get(resource)!]);
  const moving = changes.filter(({ effect }) => effect !== "in place" && effect !== "reconfigures");
  const present = all.flatMap(({ urn, records }) =>
    records.flatMap(({ resource }) => (resource ? [{ urn, ...resource }] : [])),
  );
  const [stack = "", project = ""] = preview.steps[0]!.urn.replace("urn:pulumi:", "").split("::");
  const organizations = [
    ...present.map(({ organization }) => organization),
    ...preview.steps.map(({ newState }) => shown(valueAt(newState?.inputs, ["__pcdk", "organization"]))),
  ];
  return {
    stack: { organization: organizations.find(Boolean), project, stack },
    kept: present.map(({ urn, id }) => ({ urn, id })),
    changes,
    members: all.flatMap(({ wave, records }) =>
      wave ? [{ wave, hold: records.findLast(({ hold }) => hold)?.hold }] : [],
    ),
    preflight: remarks(preflightOf),
    workloads: all.flatMap((resource) =>
      resource.records.flatMap(({ workloads = [] }) => workloads.map((found) => ({ ...placeOf(resource), ...found }))),
    ),
    deletions: all
      .flatMap((resource) => (BACKENDS[backendOf(resource.kind)].workloads ? removals.get(resource)! : []))
      .filter(({ effect, uncertain }) => effect === "deletes" && !uncertain),
    usage: usageOf(all, new Set(moving.map(({ urn }) => urn))),
    unreadable: [...remarks(unreadableIn), ...unknownKindsIn(preview.steps)],
    warnings: remarks(warningsOf),
    others: othersIn(preview.steps),
  };
}
