import type * as pulumi from "@pulumi/pulumi";
import type { WithAddons } from "../../capi/program/addons";
import { ClusterBase, type ClusterKind, type ReferenceTo } from "../../capi/program/cluster";
import type { PoolOptions, PoolSize } from "../../capi/spec";
import type { Hints } from "../../core/hints";
import type { Args } from "../../core/program/args";
import type { Inputs } from "../../core/program/input";
import { keepKnownFromId } from "../../core/program/known";
import { endpointOf, parseId } from "../id";
import type { ClusterOf, PoolMachines } from "../spec";

type SizedPool = PoolSize & PoolOptions & PoolMachines;

export type ClusterArgs = Args<ClusterOf<SizedPool>> & WithAddons;

export const PARENT_TYPES = {
  openStack: "pcd:index:OpenStackCluster",
  byoh: "pcd:index:ByohCluster",
  fleet: "pcd:index:Fleet",
};

const KIND: ClusterKind = {
  kind: "pcd:Cluster",
  parents: Object.values(PARENT_TYPES),
  parseId,
  readKubeconfig: async (id, connection, session) =>
    (await import("../reads.js")).readKubeconfig(session, id, connection),
};

/** A Kubernetes cluster on Platform9's PCD-K, on OpenStack or on your own hosts. */
export class Cluster extends ClusterBase {
  /** Only for the compiler, which would otherwise take a cluster of `capi` for one of these. */
  declare private readonly isPcdCluster: never;

  constructor(name: string, args: ClusterArgs, opts?: pulumi.CustomResourceOptions);
  /** @internal */
  constructor(name: string, args: ClusterArgs, opts: pulumi.CustomResourceOptions, hints: Inputs<Hints>);
  constructor(name: string, args: ClusterArgs, opts?: pulumi.CustomResourceOptions, hints?: Inputs<Hints>) {
    super(KIND, name, args, opts, hints);
    keepKnownFromId(this, ["endpoint"], (id) => ({ endpoint: endpointOf(parseId(id)) }));
  }
}

export type ClusterReference = ReferenceTo<Cluster>;
