import type * as pulumi from "@pulumi/pulumi";
import type { Args } from "../../core/program/args";
import { keepKnown, keepKnownFromId } from "../../core/program/known";
import { ManagedResource } from "../../core/program/resource";
import type { Cluster as Spec } from "../spec";

export type ClusterArgs = Args<Spec>;

const OUTPUTS = [
  "uid",
  "endpoint",
  "status",
  "statusReason",
  "healthStatus",
  "healthStatusReason",
  "stackId",
  "liveVersion",
  "clusterTemplateId",
  "clusterTemplateName",
  "masterAddresses",
  "nodeAddresses",
];

/** A Kubernetes cluster of OpenStack Magnum, with its node groups. */
export class Cluster extends ManagedResource {
  /** The UUID, as is `id`. Both stay known while an update is previewed. */
  declare readonly uid: pulumi.Output<string>;
  /**
   * The URL of the cluster's Kubernetes API. It stays known while an update is previewed. With `waitFor: "none"` it is
   * absent until a refresh, as is `liveVersion`.
   */
  declare readonly endpoint: pulumi.Output<string | undefined>;
  /** Such as "CREATE_COMPLETE". */
  declare readonly status: pulumi.Output<string>;
  /** The driver's explanation of `status`, if it gives one. */
  declare readonly statusReason: pulumi.Output<string | undefined>;
  /** "HEALTHY", "UNHEALTHY" or "UNKNOWN". */
  declare readonly healthStatus: pulumi.Output<string>;
  /** Each of the driver's health checks, with its result. */
  declare readonly healthStatusReason: pulumi.Output<Record<string, string>>;
  /** What the cloud's operators know it by: its Helm release, Cluster API cluster or Heat stack. */
  declare readonly stackId: pulumi.Output<string | undefined>;
  /** The Kubernetes version that the cluster runs, without a "v". */
  declare readonly liveVersion: pulumi.Output<string | undefined>;
  declare readonly clusterTemplateId: pulumi.Output<string>;
  declare readonly clusterTemplateName: pulumi.Output<string>;
  /** Only the Heat driver fills this and `nodeAddresses`. */
  declare readonly masterAddresses: pulumi.Output<string[]>;
  declare readonly nodeAddresses: pulumi.Output<string[]>;
  /** @internal */
  readonly declared: { name: string; connection: ClusterArgs["connection"] };

  constructor(name: string, args: ClusterArgs, opts?: pulumi.CustomResourceOptions) {
    super({ kind: "magnum:Cluster", outputs: OUTPUTS }, name, args, opts);
    this.declared = { name, connection: args?.connection };
    keepKnownFromId(this, ["uid"], (uid) => ({ uid }));
    keepKnown(this, "endpoint", args?.connection, async (id, connection, session) =>
      (await import("../server/cluster-info.js")).readEndpoint(session, connection, id),
    );
  }
}
