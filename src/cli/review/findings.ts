import type { Change } from "../../core/plan/worded";
import type { Preview, PreviewStep } from "./preview";
import { machinesOf, removalOf } from "./removal";
import {
  clusterOf,
  isAdopting,
  isPool,
  kindOf,
  nameOf,
  type Resource,
  resourceName,
  resourcesOf,
  typeOf,
} from "./resources";

export interface Located {
  cluster: string;
  urn: string;
}

export type Finding = Change & Located;
export type Remark = Located & { text: string };

export interface Findings {
  changes: Finding[];
  /** What changes in a way that the preview does not explain. It may do anything. */
  unreadable: Remark[];
  warnings: Remark[];
  /** How many resources of other providers change. */
  others: number;
}

const PASSIVE = ["same", "read", "read-replacement", "refresh", "discard", "discard-replaced"];
const EXPLAINED_BY_LINES = ["create", "update"];
const REMOVING = ["delete", "delete-replaced"];
const KNOWN = [...PASSIVE, ...EXPLAINED_BY_LINES, ...REMOVING, "replace", "create-replacement"];

/** The steps that delete for good, also an old object that an unfinished replacement left. */
function removalsOf({ steps }: Resource): PreviewStep[] {
  const replaced = steps.find(({ op }) => op === "replace");
  return steps.filter(
    ({ op, oldState }) => REMOVING.includes(op) && oldState && !(replaced && oldState.id === replaced.oldState?.id),
  );
}

function changesOf(resource: Resource): Change[] {
  const { steps, changes } = resource;
  const replacement = steps.find(({ op }) => op === "replace");
  if (!replacement || changes.some(({ effect, uncertain }) => effect === "replaces" && !uncertain)) return changes;
  // `--replace` and `replaceOnChanges` do not ask the provider.
  const forced: Change = {
    effect: "replaces",
    pool: isPool(resource) ? nameOf(resource) : undefined,
    what: "replaced by Pulumi",
    machines: replacement.oldState && machinesOf(replacement.oldState),
  };
  return [forced, ...changes.filter(({ effect }) => effect !== "replaces")];
}

function unreadableIn({ steps, changes, unparsed }: Resource): string[] {
  const isUnexplained = ({ op, oldState }: PreviewStep): boolean =>
    !KNOWN.includes(op) ||
    (REMOVING.includes(op) && !oldState) ||
    (op === "create-replacement" && !steps.some((step) => step.op === "replace")) ||
    (EXPLAINED_BY_LINES.includes(op) && changes.length + unparsed.length === 0);
  return [...unparsed, ...steps.filter(isUnexplained).map(({ op }) => `${op}, with no plan in the preview`)];
}

function warningsOf({ steps, warnings }: Resource): string[] {
  const exposed = steps.some(({ oldState, newState }) => oldState?.protect && newState && !newState.protect);
  return [...new Set(warnings), ...(exposed ? ["it is no longer protected from deletion"] : [])];
}

/** Each resource's cluster. Namesakes, as in two regions, are told apart by their resources' names. */
function locate(all: Resource[]): (resource: Resource) => Located {
  // What is adopted may be the very cluster that another resource lets go.
  const names = all.filter((resource) => !isPool(resource) && !isAdopting(resource)).map(nameOf);
  const shared = new Set(names.filter((name, index) => names.indexOf(name) !== index));
  return (resource) => {
    const [{ urn }, name] = [resource, clusterOf(resource, all)];
    const ambiguous = !isPool(resource) && shared.has(name) && resourceName(urn) !== name;
    return { cluster: ambiguous ? `${name} (${resourceName(urn)})` : name, urn };
  };
}

export function findingsOf(preview: Preview): Findings {
  const all = resourcesOf(preview);
  const placeOf = locate(all);
  const remarks = (textsOf: (resource: Resource) => string[]): Remark[] =>
    all.flatMap((resource) => textsOf(resource).map((text) => ({ ...placeOf(resource), text })));
  const planned = (resource: Resource): Finding[] =>
    changesOf(resource).map((change) => ({ ...placeOf(resource), ...change }));
  const removed = (resource: Resource): Finding[] =>
    removalsOf(resource).map((step) => {
      // What goes need not have the name that the resource has now.
      const leaving = { ...resource, steps: [step] };
      return { ...placeOf(leaving), ...removalOf(leaving, step.oldState!, all) };
    });
  const isOthers = ({ op, urn, oldState, newState }: PreviewStep): boolean =>
    !kindOf(urn) &&
    !PASSIVE.includes(op) &&
    !!(newState ?? oldState)?.custom &&
    !typeOf(urn).startsWith("pulumi:providers:");
  return {
    changes: all.flatMap((resource) => [...planned(resource), ...removed(resource)]),
    unreadable: remarks(unreadableIn),
    warnings: remarks(warningsOf),
    others: new Set(preview.steps.filter(isOthers).map(({ urn }) => urn)).size,
  };
}
