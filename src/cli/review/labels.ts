import { type ShownLabels, shownLabels } from "../../core/plan/labels";
import { MASK } from "../../core/redact";
import { leavesOf, type Path } from "../../core/values";
import { namespaceOf } from "../../hypershift/id";
import { backendOf, KINDS } from "../backends";
import { inputsOf } from "../stack-secrets";
import type { PreviewStep, ResourceState } from "./preview";
import { clusterInId, isAdopting, isPool, type Resource, shown } from "./resources";
import { deletionsIn } from "./steps";

/** What the stack declares for a cluster, before and after the change. */
export interface Labels {
  labels: ShownLabels;
  newLabels: ShownLabels;
}

const NOT_KNOWN: Labels = { labels: null, newLabels: null };

/** One object on a server, before and after. A resource has several while a replacement still owes a delete. */
type Sides = Pick<PreviewStep, "oldState" | "newState">;

interface Cluster extends Labels {
  resource: Resource;
  uid?: string;
  addresses: string[];
}

/** A refresh has a step of its own, with the state before it. */
function plannedIn({ steps }: Resource): Sides | undefined {
  const planned = steps.filter(({ op, newState }) => op !== "refresh" && newState);
  return planned.find(({ oldState }) => oldState) ?? planned[0];
}

/** A preview with --show-secrets has them in plain, so Pulumi's masks are not enough. */
function secretPathsOf(state: ResourceState | undefined): Path[] {
  if (!state) return [];
  const { secrets, observed = [] } = inputsOf(state).paths;
  const masked = leavesOf(state.inputs).flatMap(([path, value]) => (value === MASK ? [path] : []));
  return [...secrets, ...observed, ...masked];
}

function declaredLabels(resource: Resource, { oldState, newState }: Sides): Labels {
  const row = KINDS[resource.kind];
  const at = row.noun === "cluster" && row.labelsAt;
  if (!at) return NOT_KNOWN;
  // A value that becomes secret is still plain on the other side.
  const secrets = [...secretPathsOf(oldState), ...secretPathsOf(newState)];
  const labelsIn = (state?: ResourceState): ShownLabels => (state ? shownLabels(state.inputs, at, secrets) : {});
  return { labels: !oldState && isAdopting(resource) ? null : labelsIn(oldState), newLabels: labelsIn(newState) };
}

const addressOf = (name: unknown, place: { namespace?: string; connection?: string }): string =>
  JSON.stringify([name, namespaceOf(place), place.connection]);

function clusterFrom(resource: Resource, sides: Sides): Cluster {
  const states = [sides.oldState, sides.newState].filter((state) => state !== undefined);
  return {
    resource,
    uid: clusterInId(sides.oldState?.id).uid,
    addresses: states.map(({ inputs }) => addressOf(inputs.name, inputs)),
    ...declaredLabels(resource, sides),
  };
}

/** A cluster that does not change has no step, and only its record tells of it. */
function unchangedCluster(resource: Resource): Cluster[] {
  const record = resource.records.find((each) => each.resource)?.resource;
  if (!record) return [];
  const { id, connection, labels = null } = record;
  const { name, uid } = clusterInId(id);
  const addresses = [addressOf(name, { namespace: id.split("/")[0], connection })];
  return [{ resource, uid, addresses, labels, newLabels: labels }];
}

function clustersIn(resource: Resource): Cluster[] {
  const planned = plannedIn(resource);
  return [
    ...(planned ? [clusterFrom(resource, planned)] : unchangedCluster(resource)),
    ...deletionsIn(resource.steps).map(({ oldState }) => clusterFrom(resource, { oldState })),
  ];
}

/** Finds the labels of the cluster that a resource is, or is a pool of. */
export class ClusterLabels {
  private readonly clusters: Cluster[];

  constructor(all: Resource[]) {
    this.clusters = all.filter((resource) => !isPool(resource)).flatMap(clustersIn);
  }

  /** `sides` is for a delete. Default: the step that the provider planned. */
  of(resource: Resource, sides = plannedIn(resource)): Labels {
    if (!sides) return NOT_KNOWN;
    if (!isPool(resource)) return declaredLabels(resource, sides);
    const before = this.clusterOf(resource, sides.oldState ?? sides.newState!);
    const after = this.clusterOf(resource, sides.newState ?? sides.oldState!);
    return { labels: before?.labels ?? null, newLabels: after?.newLabels ?? null };
  }

  /** `undefined` unless exactly one fits. */
  private clusterOf(pool: Resource, { inputs, propertyDependencies }: ResourceState): Cluster | undefined {
    const row = KINDS[pool.kind];
    const given = shown(inputs.cluster);
    const uid = clusterInId(given).uid;
    const address = addressOf(given, inputs);
    const isNamed = (cluster: Cluster): boolean =>
      row.noun === "pool" && row.clusterBy === "id"
        ? !!uid && cluster.uid === uid
        : cluster.addresses.includes(address);
    const isSource = ({ resource }: Cluster): boolean => !!propertyDependencies?.cluster?.includes(resource.urn);

    const ofBackend = this.clusters.filter(({ resource }) => backendOf(resource.kind) === backendOf(pool.kind));
    // What a cluster that is not created yet gives its pool is unknown.
    const isKnown = given !== undefined && (inputs.namespace === undefined || shown(inputs.namespace) !== undefined);
    const fitting = ofBackend.filter(isKnown ? isNamed : isSource);
    const found = fitting.length > 1 ? fitting.filter(isSource) : fitting;
    return found.length === 1 ? found[0] : undefined;
  }
}
