import type { Change } from "../../core/plan/worded";
import { ADOPTED, parsePlanLine } from "../../core/plan/worded-line";
import { isUnknown } from "../../core/values";
import { parseId } from "../../pcd/id";
import type { Preview, PreviewStep } from "./preview";

/** All that a preview says about one of our resources. */
export interface Resource {
  urn: string;
  /** Such as "pcd:Cluster". */
  kind: string;
  steps: PreviewStep[];
  changes: Change[];
  /** Lines of its plan that this release cannot parse. */
  unparsed: string[];
  warnings: string[];
}

const OUR_TYPE = /^pulumi-nodejs:dynamic\/((?:pcd|magnum|hypershift|nvke):\w+)$/;

export const typeOf = (urn: string): string => urn.split("::")[2]?.split("$").at(-1) ?? "";

export const kindOf = (urn: string): string | undefined => OUR_TYPE.exec(typeOf(urn))?.[1];

export const resourceName = (urn: string): string => urn.split("::").slice(3).join("::");

export const isPool = ({ kind }: Resource): boolean => kind.endsWith(":NodePool");

export const isAdopting = ({ changes }: Resource): boolean => changes.some(({ what }) => what === ADOPTED);

/** Text that the preview really shows. */
export const shown = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "[secret]" && !isUnknown(value) ? value : undefined;

export function resourcesOf({ steps, diagnostics }: Preview): Resource[] {
  const resources = new Map<string, Resource>();
  function resourceAt(urn: string): Resource | undefined {
    const kind = kindOf(urn);
    if (kind && !resources.has(urn))
      resources.set(urn, { urn, kind, steps: [], changes: [], unparsed: [], warnings: [] });
    return resources.get(urn);
  }
  for (const step of steps) resourceAt(step.urn)?.steps.push(step);
  for (const { urn = "", message, severity } of diagnostics) {
    const resource = resourceAt(urn);
    const text = (severity === "warning" ? message.replace(/^warning: /, "") : message).trim();
    // A plan starts with `dev: `, and anything else of ours with `cluster "dev": `.
    if (!/^\S+: /.test(text)) {
      if (severity === "warning") resource?.warnings.push(text.replace(/^(cluster|pool) "[^"]*": /, ""));
      continue;
    }
    for (const line of text.split(/\r?\n/)) {
      const change = parsePlanLine(line);
      if (change) resource?.changes.push(change);
      else resource?.unparsed.push(line);
    }
  }
  return [...resources.values()];
}

/** Its name on the server: the present one, if the preview changes it. */
export function nameOf({ urn, steps }: Resource): string {
  const names = [
    ...steps.map(({ oldState }) => oldState?.outputs.name),
    ...steps.map(({ newState }) => newState?.inputs.name),
  ];
  return names.map(shown).find(Boolean) ?? resourceName(urn);
}

/** The name of the cluster that a resource is, or is a pool of. */
export function clusterOf(resource: Resource, all: Resource[]): string {
  if (!isPool(resource)) return nameOf(resource);
  const { oldState, newState } = resource.steps[0] ?? {};
  const given = shown(oldState?.inputs.cluster) ?? shown(newState?.inputs.cluster);
  // The id of a cluster that is not created yet is unknown, but the pool depends on it.
  const needed = all.filter((other) => !isPool(other) && newState?.dependencies.includes(other.urn));
  return (
    shown(oldState?.outputs.clusterName) ??
    (given && (parseId(given)?.name ?? given)) ??
    (needed.length === 1 ? nameOf(needed[0]!) : `the cluster of ${resourceName(resource.urn)}`)
  );
}
