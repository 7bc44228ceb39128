import * as pulumi from "@pulumi/pulumi";
import type { Hints } from "../../core/hints";
import type { ClusterCondition } from "../../capi/spec";
import { typeToken } from "../../core/program/forwarder";
import { type Inputs, withInputs } from "../../core/program/input";
import { ManagedResource, urnOf } from "../../core/program/resource";
import { type Fields, own } from "../../core/values";
import { endpointOf, parseId } from "../id";
import type { ClusterOf, PoolMachines, PoolOptions, PoolSize } from "../spec";

export type ClusterArgs = Inputs<ClusterOf<PoolSize & PoolOptions & PoolMachines>>;

const KIND = "pcd:Cluster";
/** The components that a cluster can move between without a diff. */
export const PARENT_TYPES = {
  openStack: "pcd:index:OpenStackCluster",
  byoh: "pcd:index:ByohCluster",
  fleet: "pcd:index:Fleet",
};

/** The URNs that this cluster would have under each other kind of parent, or under none. */
function aliasesOf(name: string, parent: pulumi.Resource | undefined): Promise<string>[] {
  const prefixes = ["", ...Object.values(PARENT_TYPES).map((type) => `${type}$`)];
  const tail = `${typeToken(KIND)}::${name}`;
  const others = urnOf(name, typeToken(KIND), parent).then((urn) => {
    const current = prefixes.findLast((prefix) => urn.endsWith(prefix + tail))!;
    const head = urn.slice(0, -(current + tail).length);
    return prefixes.filter((prefix) => prefix !== current).map((prefix) => head + prefix + tail);
  });
  return prefixes.slice(1).map((_prefix, index) => others.then((urns) => urns[index]!));
}

/** A Kubernetes cluster on Platform9's PCD-K, on OpenStack or on your own hosts. */
export class Cluster extends ManagedResource {
  /** The tenant's namespace. It stays known while an update is previewed, as do `id`, `name`, `uid` and `endpoint`. */
  declare readonly namespace: pulumi.Output<string>;
  declare readonly uid: pulumi.Output<string>;
  /** The URL of the cluster's Kubernetes API. */
  declare readonly endpoint: pulumi.Output<string>;
  declare readonly phase: pulumi.Output<string>;
  /** The version in the cluster's spec, without a "v". From the start of an upgrade in the UI it is ahead of `version`. */
  declare readonly liveVersion: pulumi.Output<string>;
  /** The names of the failure domains that the cluster can use. */
  declare readonly failureDomains: pulumi.Output<string[]>;
  declare readonly conditions: pulumi.Output<ClusterCondition[]>;
  /** @internal */
  readonly declared: Pick<ClusterArgs, "connection" | "pools">;
  private readonly attached: { pools: string[]; open: boolean };

  constructor(name: string, args: ClusterArgs, opts?: pulumi.CustomResourceOptions);
  /** @internal */
  constructor(name: string, args: ClusterArgs, opts: pulumi.CustomResourceOptions, hints: Inputs<Hints>);
  constructor(name: string, args: ClusterArgs, opts: pulumi.CustomResourceOptions = {}, hints: Inputs<Hints> = {}) {
    const attached = { pools: [], open: true };
    // NodePools are constructed after their cluster, so their names are sent once the program pauses.
    const nodePools = new Promise<string[]>((resolve) =>
      setImmediate(() => resolve(Object.assign(attached, { open: false }).pools)),
    );
    const outputs = ["namespace", "uid", "endpoint", "phase", "liveVersion", "failureDomains", "conditions"];
    const aliases = [...(opts.aliases ?? []), ...aliasesOf(name, opts.parent)];
    super({ kind: KIND, outputs, hints: { ...hints, nodePools } }, name, args, { ...opts, aliases });
    this.attached = attached;
    this.declared = { connection: args?.connection, pools: args?.pools };

    const ref = this.id.apply((id) => parseId(id));
    const { namespace, uid, endpoint } = this;
    Object.assign(this, {
      namespace: ref.apply((known) => known?.namespace ?? namespace),
      uid: ref.apply((known) => known?.uid ?? uid),
      endpoint: ref.apply((known) => (known && endpointOf(known)) ?? endpoint),
    });
  }

  /**
   * Tells the cluster that a NodePool declares this pool, so that moving it there deletes no machine.
   * @internal
   */
  attach(pool: string): Inputs<Hints> {
    if (!this.attached.open) return {};
    this.attached.pools.push(pool);
    return {
      attached: true,
      released: withInputs([this.declared.pools], (pools: Fields | undefined) => !own(pools, pool)) as boolean,
    };
  }
}

/** A Cluster, a component that wraps one, or the `id` of one, as from another stack. */
export type ClusterReference = Cluster | { readonly cluster: Cluster } | pulumi.Input<string>;

export function clusterIn(reference: ClusterReference): Cluster | undefined {
  if (!pulumi.Resource.isInstance(reference)) return undefined;
  return reference instanceof Cluster ? reference : (reference as { cluster?: Cluster }).cluster;
}
