import type * as pulumi from "@pulumi/pulumi";
import { NodePoolBase } from "../../capi/program/node-pool";
import type { PoolOptions, PoolSize } from "../../capi/spec";
import type { CommonSpec } from "../../core/common";
import type { Args, Narrowed } from "../../core/program/args";
import type { PoolMachines } from "../spec";
import type { ClusterReference } from "./cluster";

interface NodePoolFields extends PoolOptions, PoolMachines, Omit<CommonSpec, "adopt"> {}

export type NodePoolArgs = Args<PoolSize & NodePoolFields> & {
  /** The cluster, or its `id`. For another cluster the pool is created there, then deleted here. */
  cluster: ClusterReference;
};

/**
 * One pool of a PCD-K cluster, from this stack or another. What it leaves out of `workerNode` and `rootVolume` it
 * takes from the cluster when it is created, and keeps.
 */
export class NodePool extends NodePoolBase {
  constructor(name: string, args: Narrowed<NodePoolArgs>, opts?: pulumi.CustomResourceOptions);
  constructor(name: string, args: NodePoolArgs, opts?: pulumi.CustomResourceOptions) {
    super("pcd:NodePool", name, args, opts);
  }
}
