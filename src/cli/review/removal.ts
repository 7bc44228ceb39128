import type { Change } from "../../core/plan/worded";
import { TAKEN_OVER } from "../../core/plan/worded-line";
import { type Fields, isFields, leavesOf, same, sum } from "../../core/values";
import { parseId } from "../../pcd/id";
import type { ResourceState } from "./preview";
import { isAdopting, isPool, nameOf, type Resource, resourceName, shown } from "./resources";

// The provider is not asked about a delete, so these changes come from the old state.

/** The inputs, of any backend, that say which object a name means. */
const ADDRESS = ["name", "connection", "deploymentUnit", "namespace", "cluster"];

export const CLUSTER_DELETED = "cluster deleted, with its workloads";

export function machinesOf({ outputs }: ResourceState): number | undefined {
  const { poolStatus, controlPlaneStatus } = outputs;
  if (!isFields(poolStatus)) return undefined;
  // NVKE counts its control plane apart, and leaves machines running beyond a lowered count.
  const groups = Object.values(poolStatus).concat(controlPlaneStatus ?? []);
  const sizes = groups.map((group) => (isFields(group) ? (group.running ?? group.desired) : undefined));
  return sizes.length > 0 && sizes.every(Number.isInteger) ? sum(sizes as number[]) : undefined;
}

/** A resource that takes over what another one leaves. Its taking over may not be certain. */
interface Adopter {
  resource: Resource;
  certain: boolean;
}

function adopts(inputs: Fields, old: ResourceState): "surely" | "perhaps" | undefined {
  const uid = shown(inputs.adopt);
  if (uid) return uid === old.outputs.uid || uid === old.id ? "surely" : undefined;
  const isHidden = ([, leaf]: [unknown, unknown]): boolean => typeof leaf === "string" && !shown(leaf);
  const visible = ADDRESS.filter((key) => !leavesOf([inputs[key], old.inputs[key]]).some(isHidden));
  if (!visible.every((key) => same(inputs[key], old.inputs[key]))) return undefined;
  return visible.length === ADDRESS.length && inputs.adopt === true ? "surely" : "perhaps";
}

function adopter(leaving: Resource, old: ResourceState, resource: Resource): Adopter | undefined {
  const created = resource.steps.find(({ op }) => op === "create")?.newState;
  if (resource.kind !== leaving.kind || !created || !isAdopting(resource)) return undefined;
  const readiness = adopts(created.inputs, old);
  return readiness && { resource, certain: readiness === "surely" };
}

/** The cluster of a NodePool that goes, if the pool moves into its `pools`. */
function poolHeir(leaving: Resource, old: ResourceState, resource: Resource): Adopter | undefined {
  const uid = parseId(old.id ?? "")?.uid;
  const updated = resource.steps.find(({ op }) => op === "update")?.oldState;
  if (!isPool(leaving) || isPool(resource) || !uid || updated?.outputs.uid !== uid) return undefined;
  const { what, effect } = resource.changes.find(({ pool }) => pool === nameOf(leaving)) ?? {};
  // Without the server, the cluster does not know that the pool which it adds exists.
  return what === TAKEN_OVER || effect === "scales" ? { resource, certain: what === TAKEN_OVER } : undefined;
}

export function removalOf(leaving: Resource, old: ResourceState, all: Resource[]): Change {
  const pool = isPool(leaving) ? nameOf(leaving) : undefined;
  if (old.retainOnDelete) return { effect: "in place", pool, what: "leaves the stack, and is kept (retainOnDelete)" };
  const heirs = all.flatMap((other) => adopter(leaving, old, other) ?? poolHeir(leaving, old, other) ?? []);
  const heir = heirs.find(({ certain }) => certain) ?? heirs[0];
  const by = heir && `the resource "${resourceName(heir.resource.urn)}"`;
  if (heir?.certain) return { effect: "in place", pool, what: `moves to ${by}, and keeps its machines` };
  const what = pool ? "removed" : CLUSTER_DELETED;
  const machines = machinesOf(old);
  return heir
    ? { effect: "deletes", pool, what: `${what}, unless ${by} takes it over`, machines, uncertain: true }
    : { effect: "deletes", pool, what, machines };
}
