import * as pulumi from "@pulumi/pulumi";
import type { Args } from "../core/program/args";
import { keepKnown } from "../core/program/known";
import { lookUp } from "../core/program/lookup";
import { askMocks, isMocked } from "../core/program/mocks";
import { ManagedResource } from "../core/program/resource";
import type { DeclaredCluster, NodeCounts } from "./spec";

export type ClusterArgs = Args<DeclaredCluster>;

/** A cluster of NVIDIA Kubernetes Engine, on NICo or Launch Layer, with its worker pools. */
export class Cluster extends ManagedResource {
  /** NVKE's UUID for the cluster, which is also the `id`. It stays known while an update is previewed. */
  readonly uid: pulumi.Output<string>;
  /** The version that the control plane runs. It trails the input until the nodes are replaced. */
  declare readonly liveVersion: pulumi.Output<string>;
  /** The URL of the cluster's Kubernetes API, or "" until it has one. It stays known while an update is previewed. */
  declare readonly endpoint: pulumi.Output<string>;
  /** NVKE's conditions, such as `provisioned` and `updateFailed`, as of the last `up` or refresh. */
  declare readonly conditions: pulumi.Output<{ type: string; status: string }[]>;
  /** The control plane's machine counts, as of the last `up` or refresh. */
  declare readonly controlPlaneStatus: pulumi.Output<NodeCounts>;
  /** Each declared pool's, likewise. */
  declare readonly poolStatus: pulumi.Output<Record<string, NodeCounts>>;

  constructor(name: string, args: ClusterArgs, opts?: pulumi.CustomResourceOptions) {
    super(
      { kind: "nvke:Cluster", outputs: ["liveVersion", "endpoint", "conditions", "controlPlaneStatus"] },
      name,
      args,
      opts,
    );
    this.uid = this.id;
    keepKnown(this, "endpoint", args?.connection, async (id, connection, session) =>
      (await import("./server/lookups.js")).readEndpoint(session, id, connection),
    );
  }
}

/** The names that `nico.release` can have on a management plane. */
export function getReleases(args: { connection?: pulumi.Input<string> } = {}): pulumi.Output<string[]> {
  async function read(connection: string | undefined): Promise<string[]> {
    if (isMocked()) return (await askMocks("pcdk:nvke:getReleases", { connection }, { releases: [] })).releases;
    const { listReleases } = await import("./server/lookups.js");
    return lookUp("NVKE's releases", (session) => listReleases(session, connection));
  }
  return pulumi.output(args.connection).apply(read);
}
