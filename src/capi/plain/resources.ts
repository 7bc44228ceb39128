import type * as pulumi from "@pulumi/pulumi";
import type { CommonSpec } from "../../core/common";
import type { Hints } from "../../core/hints";
import type { Inputs } from "../../core/program/input";
import { keepKnown } from "../../core/program/known";
import { parseId } from "../../kube/id";
import { ClusterBase, type ClusterKind, type ReferenceTo } from "../program/cluster";
import type { ComponentOptions } from "../program/components";
import { FleetBase, type FleetKind, type FleetOf, type Loose, type LoosePool } from "../program/fleet";
import { NodePoolBase } from "../program/node-pool";
import type { PoolOptions, PoolSize } from "../spec";
import type { ClusterOf, Pool, PoolTemplate } from "./spec";

export type ClusterArgs = Inputs<ClusterOf<PoolSize & PoolOptions & PoolTemplate>>;

const FLEET: FleetKind<Cluster> = {
  type: "capi:index:Fleet",
  create: (name, args, opts, hints) => new Cluster(name, args as ClusterArgs, opts, hints),
};

const CLUSTER: ClusterKind = { kind: "capi:Cluster", parents: [FLEET.type], parseId };

/** A Kubernetes cluster of any ClusterClass, on a management cluster that runs Cluster API. */
export class Cluster extends ClusterBase {
  constructor(name: string, args: ClusterArgs, opts?: pulumi.CustomResourceOptions);
  /** @internal */
  constructor(name: string, args: ClusterArgs, opts: pulumi.CustomResourceOptions, hints: Inputs<Hints>);
  constructor(name: string, args: ClusterArgs, opts?: pulumi.CustomResourceOptions, hints?: Inputs<Hints>) {
    super(CLUSTER, name, args, opts, hints);
    // The infrastructure's provider chooses the endpoint after the create, so the id cannot hold it.
    keepKnown<string | undefined>(this, "endpoint", args?.connection, async (id, connection, session) =>
      (await import("./reads.js")).readEndpoint(session, id, connection),
    );
  }
}

export type ClusterReference = ReferenceTo<Cluster>;

export type NodePoolArgs = Inputs<PoolSize & PoolOptions & PoolTemplate & Omit<CommonSpec, "adopt">> & {
  /** The cluster, or its `id`. For another cluster the pool is created there, then deleted here. */
  cluster: ClusterReference;
};

/** One pool of a cluster, from this stack or another. It follows the cluster's variables and version. */
export class NodePool extends NodePoolBase {
  constructor(name: string, args: NodePoolArgs, opts?: pulumi.CustomResourceOptions) {
    super("capi:NodePool", name, args, opts);
  }
}

export type FleetArgs = FleetOf<Inputs<Loose<ClusterOf<LoosePool<Pool>>>>, Cluster>;

/** Many clusters with shared defaults, changed and upgraded wave by wave. */
export class Fleet extends FleetBase<Cluster> {
  constructor(name: string, args: FleetArgs, opts?: ComponentOptions) {
    super(FLEET, name, args, opts);
  }
}
