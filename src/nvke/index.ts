import type * as pulumi from "@pulumi/pulumi";
import type { Inputs } from "../core/program/input";
import { ManagedResource } from "../core/program/resource";
import type { ClusterInputs, NodeCounts } from "./spec";

export type ClusterArgs = Inputs<ClusterInputs>;

/** A cluster of NVIDIA Kubernetes Engine, on NICo or Launch Layer, with its worker pools. */
export class Cluster extends ManagedResource {
  /** NVKE's UUID for the cluster, which is also the `id`. It stays known while an update is previewed. */
  readonly uid: pulumi.Output<string>;
  /** The version that the control plane runs. It trails the input until the nodes are replaced. */
  declare readonly liveVersion: pulumi.Output<string>;
  /** The control plane's machine counts, as of the last `up` or refresh. */
  declare readonly controlPlaneStatus: pulumi.Output<NodeCounts>;
  /** Each declared pool's, likewise. */
  declare readonly poolStatus: pulumi.Output<Record<string, NodeCounts>>;

  constructor(name: string, args: ClusterArgs, opts?: pulumi.CustomResourceOptions) {
    super({ kind: "nvke:Cluster", outputs: ["liveVersion", "controlPlaneStatus"] }, name, args, opts);
    this.uid = this.id;
  }
}
