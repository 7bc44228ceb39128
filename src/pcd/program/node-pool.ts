import type * as pulumi from "@pulumi/pulumi";
import { NodePoolBase } from "../../capi/program/node-pool";
import type { CommonSpec } from "../../core/common";
import type { Inputs } from "../../core/program/input";
import type { PoolMachines, PoolOptions, PoolSize } from "../spec";
import type { ClusterReference } from "./cluster";

export type NodePoolArgs = Inputs<PoolSize & PoolOptions & PoolMachines & Omit<CommonSpec, "adopt">> & {
  /** The cluster, or its `id`. For another cluster the pool is created there, then deleted here. */
  cluster: ClusterReference;
};

/**
 * One pool of a PCD-K cluster, from this stack or another. What it leaves out of `workerNode` and `rootVolume` it
 * takes from the cluster when it is created, and keeps.
 */
export class NodePool extends NodePoolBase {
  constructor(name: string, args: NodePoolArgs, opts?: pulumi.CustomResourceOptions) {
    super("pcd:NodePool", name, args, opts);
  }
}
