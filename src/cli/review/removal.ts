import type { Machines } from "../../core/plan/change";
import { machinesIn } from "../../core/plan/record";
import { addTo, type Fields, isFields, leavesOf, same, sum } from "../../core/values";
import { KINDS } from "../backends";
import { resourceName } from "../urn";
import type { ReadChange } from "./lines";
import type { ResourceState } from "./preview";
import { clusterInId, isAdopting, isPool, nameOf, type Resource, shown } from "./resources";

// The provider is not asked about a delete, so these changes come from the old state.

/** The inputs, of any backend, that say which object a name means. */
const ADDRESS = ["name", "connection", "deploymentUnit", "namespace", "cluster"];

/** State has the resource's own pools. A cluster takes along those that others added to it, too. */
export function machinesOf(resource: Resource, { outputs }: ResourceState): Machines {
  const { poolStatus, controlPlaneStatus } = outputs;
  if (!isFields(poolStatus)) return {};
  // NVKE counts its control plane apart.
  const groups = Object.values(poolStatus).concat(controlPlaneStatus ?? []);
  const sizes = groups.map(machinesIn);
  if (sizes.length === 0 || !sizes.every(Number.isInteger)) return {};
  return { count: sum(sizes as number[]), atLeast: !isPool(resource) || undefined };
}

/** A change that the review works out itself. */
export const inferred = (parts: Pick<ReadChange, "action" | "effect" | "what"> & Partial<ReadChange>): ReadChange => ({
  fields: [],
  unchecked: [],
  uncertain: false,
  ...parts,
});

/** A resource that takes over what another one leaves. */
interface Adopter {
  resource: Resource;
  certain: boolean;
}

const createdInputs = ({ steps }: Resource): Fields | undefined =>
  steps.find(({ op }) => op === "create")?.newState?.inputs;

function adoptsByName(resource: Resource, old: ResourceState): Adopter[] {
  const inputs = createdInputs(resource)!;
  const isHidden = ([, leaf]: [unknown, unknown]): boolean => typeof leaf === "string" && !shown(leaf);
  const visible = ADDRESS.filter((key) => !leavesOf([inputs[key], old.inputs[key]]).some(isHidden));
  if (!visible.every((key) => same(inputs[key], old.inputs[key]))) return [];
  return [{ resource, certain: visible.length === ADDRESS.length && (inputs.adopt === true || !!shown(inputs.adopt)) }];
}

/** The cluster of a NodePool that goes, if the pool moves into its `pools`. */
function takesPool(resource: Resource, name: string): Adopter[] {
  const changes = resource.changes.filter(({ pool }) => pool === name);
  if (changes.some(({ action }) => action === "adopt")) return [{ resource, certain: true }];
  // Without the server, the cluster does not know that the pool which it adds exists.
  return changes.some(({ effect }) => effect === "scales") ? [{ resource, certain: false }] : [];
}

/** Finds who takes over what a resource leaves, without comparing every pair of resources. */
export class Adopters {
  private readonly index = new Map<string, Resource[]>();

  constructor(all: Iterable<Resource>) {
    for (const resource of all) {
      const updated = resource.steps.find(({ op }) => op === "update")?.oldState;
      if (updated && !isPool(resource)) this.add(["cluster", clusterInId(updated.id).uid], resource);
      const inputs = createdInputs(resource);
      if (!inputs || !isAdopting(resource)) continue;
      const row = KINDS[resource.kind];
      // Such a pool is adopted by its cluster's uid.
      const uid = row.noun === "pool" && row.clusterBy === "id" ? undefined : shown(inputs.adopt);
      this.add(uid ? [resource.kind, "uid", uid] : [resource.kind, "name", shown(inputs.name)], resource);
      if (!uid) this.add([resource.kind, "any name"], resource);
    }
  }

  of(leaving: Resource, old: ResourceState): Adopter | undefined {
    const { kind } = leaving;
    const name = shown(old.inputs.name);
    const clusterUid = isPool(leaving) ? clusterInId(old.id).uid : undefined;
    const byUid = [old.outputs.uid, old.id, !isPool(leaving) && clusterInId(old.id).uid].flatMap((uid) =>
      this.get([kind, "uid", uid]),
    );
    const byName = name
      ? [...this.get([kind, "name", name]), ...this.get([kind, "name", undefined])]
      : this.get([kind, "any name"]);
    const found = [
      ...byUid.map((resource) => ({ resource, certain: true })),
      ...byName.flatMap((resource) => adoptsByName(resource, old)),
      ...(clusterUid ? this.get(["cluster", clusterUid]) : []).flatMap((cluster) =>
        takesPool(cluster, nameOf(leaving)),
      ),
    ];
    return found.find(({ certain }) => certain) ?? found[0];
  }

  private get(key: unknown[]): Resource[] {
    return this.index.get(JSON.stringify(key)) ?? [];
  }

  private add(key: unknown[], resource: Resource): void {
    addTo(this.index, JSON.stringify(key), resource);
  }
}

export function removalOf(leaving: Resource, old: ResourceState, adopters: Adopters): ReadChange {
  const pool = isPool(leaving) ? nameOf(leaving) : undefined;
  const kept = (what: string): ReadChange => inferred({ action: "handOver", effect: "in place", pool, what });
  if (old.retainOnDelete) return kept("leaves the stack, and is kept (retainOnDelete)");
  const adopter = adopters.of(leaving, old);
  const by = adopter && `the resource "${resourceName(adopter.resource.urn)}"`;
  if (adopter?.certain) return kept(`moves to ${by}, and keeps its machines`);
  const what = pool ? "removed" : "cluster deleted, with its workloads";
  return inferred({
    action: "delete",
    effect: "deletes",
    pool,
    what: adopter ? `${what}, unless ${by} takes it over` : what,
    id: old.id,
    machines: machinesOf(leaving, old),
    uncertain: adopter !== undefined,
  });
}
