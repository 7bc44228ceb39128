import type * as pulumi from "@pulumi/pulumi";
import type { CommonSpec } from "../../core/common";
import type { Inputs } from "../../core/program/input";
import { ManagedResource } from "../../core/program/resource";
import type { PoolMachines, PoolOptions, PoolSize } from "../spec";
import { clusterIn, type ClusterReference } from "./cluster";

export type NodePoolArgs = Inputs<PoolSize & PoolOptions & PoolMachines & Omit<CommonSpec, "adopt">> & {
  /** The cluster, or its `id`. For another cluster the pool is created there, then deleted here. */
  cluster: ClusterReference;
};

/**
 * One pool of a PCD-K cluster, from this stack or another. What it leaves out of `workerNode` and `rootVolume` it
 * takes from the cluster when it is created, and keeps.
 */
export class NodePool extends ManagedResource {
  declare readonly clusterName: pulumi.Output<string>;

  constructor(name: string, args: NodePoolArgs, opts?: pulumi.CustomResourceOptions) {
    const cluster = clusterIn(args?.cluster);
    const pool = args?.name ?? name;
    const hints = typeof pool === "string" ? cluster?.attach(pool) : undefined;
    const inputs = cluster
      ? { ...args, cluster: cluster.id, connection: args.connection ?? cluster.declared.connection }
      : args;
    super({ kind: "pcd:NodePool", outputs: ["clusterName"], hints }, name, inputs, opts);
  }
}
