import * as pulumi from "@pulumi/pulumi";
import type { Args, Narrowed } from "../core/program/args";
import { keepKnown, keepKnownFromId, knownValue } from "../core/program/known";
import { kubeconfigOutput } from "../core/program/lookup";
import { type Declaration, ManagedResource } from "../core/program/resource";
import type { Fields } from "../core/values";
import { parseId } from "../kube/id";
import type { ClusterInputs } from "./cluster-spec";
import type { PoolInputs, PoolSize } from "./pool-spec";
import type { Open } from "./spec";

export type HostedClusterArgs = Open<Args<ClusterInputs>>;

export type NodePoolArgs = Open<Args<PoolInputs & PoolSize>> & {
  /** The HostedCluster, which also gives the default `namespace` and `connection`, or its name. Immutable. */
  cluster: HostedCluster | pulumi.Input<string>;
};

abstract class HyperShiftResource extends ManagedResource {
  /** It stays known while an update is previewed, as do `id`, `name` and `uid`. */
  declare readonly namespace: pulumi.Output<string>;
  declare readonly uid: pulumi.Output<string>;
  /** The OpenShift version that was last rolled out in full, or "" before the first. */
  declare readonly liveVersion: pulumi.Output<string>;
  declare readonly conditions: pulumi.Output<{ type: string; status: string; reason?: string }[]>;

  protected constructor(declaration: Declaration, name: string, args: object, opts?: pulumi.CustomResourceOptions) {
    const outputs = ["namespace", "uid", "liveVersion", "conditions", ...declaration.outputs];
    super({ ...declaration, outputs }, name, args, opts);
    keepKnownFromId(this, ["namespace", "uid"], parseId);
  }
}

const CLUSTER_OUTPUTS = [
  "endpoint",
  "infraID",
  "clusterID",
  "oauthCallbackURLTemplate",
  "ignitionEndpoint",
  "defaultWorkerSecurityGroupID",
  "availableUpdates",
];

const lookups = (): Promise<typeof import("./server/lookups.js")> => import("./server/lookups.js");

/** An OpenShift control plane on a management cluster that runs HyperShift. Its machines are `NodePool`s. */
export class HostedCluster extends HyperShiftResource {
  /** The URL of the cluster's Kubernetes API, or "" until it has one. It stays known while an update is previewed. */
  declare readonly endpoint: pulumi.Output<string>;
  declare readonly infraID: pulumi.Output<string>;
  /** The id under which OpenShift reports the cluster. */
  declare readonly clusterID: pulumi.Output<string>;
  /** The redirect URL to register with an identity provider, with `[identity-provider-name]` to fill in, or "". */
  declare readonly oauthCallbackURLTemplate: pulumi.Output<string>;
  /** Where machines fetch their configuration, or "". */
  declare readonly ignitionEndpoint: pulumi.Output<string>;
  /** On AWS, the security group that workers get by default. Otherwise "". */
  declare readonly defaultWorkerSecurityGroupID: pulumi.Output<string>;
  /** The releases that the cluster's `channel` offers, as of the last `up` or refresh. */
  declare readonly availableUpdates: pulumi.Output<{ version?: string; image?: string }[]>;
  /** @internal */
  readonly declared: Pick<HostedClusterArgs, "name" | "namespace" | "connection">;

  constructor(name: string, args: HostedClusterArgs, opts?: pulumi.CustomResourceOptions) {
    super({ kind: "hypershift:HostedCluster", outputs: CLUSTER_OUTPUTS }, name, args, opts);
    // A default name is the one that the resource had when it was created.
    const kept = async (): Promise<string> => (await knownValue(this.name).catch(() => undefined))?.value ?? name;
    this.declared = { name: args?.name ?? kept(), namespace: args?.namespace, connection: args?.connection };
    keepKnown(this, "endpoint", args?.connection, async (id, connection, session) =>
      (await lookups()).readEndpoint(session, id, connection),
    );
  }
}

/** The declared name and namespace are known even in the preview of a new cluster, which its outputs are not. */
const poolInputsFrom = ({ declared, uid }: HostedCluster, args: NodePoolArgs): Fields => ({
  cluster: declared.name,
  clusterUid: uid,
  namespace: args.namespace ?? declared.namespace,
  connection: args.connection ?? declared.connection,
});

/** Machines of a HostedCluster. Pools of all clusters in a namespace share one set of names. */
export class NodePool extends HyperShiftResource {
  constructor(name: string, args: Narrowed<NodePoolArgs>, opts?: pulumi.CustomResourceOptions);
  constructor(name: string, args: NodePoolArgs, opts?: pulumi.CustomResourceOptions) {
    const cluster = args?.cluster instanceof HostedCluster ? args.cluster : undefined;
    // A pool that is deleted first drains its nodes, and with nowhere to go a PodDisruptionBudget holds that for ever.
    // Deleting the cluster takes its pools along without a drain. A retained cluster would take none.
    const adjust: Declaration["adjust"] = (final) =>
      final.deletedWith && !opts?.deletedWith && cluster?.__registration.opts.retainOnDelete
        ? { ...final, deletedWith: undefined }
        : final;
    const hints = { deletedWithCluster: cluster && true };
    const inputs = { ...args, ...(cluster && poolInputsFrom(cluster, args)) };
    const size = { replicas: args?.replicas, autoscale: args?.autoScaling };
    super({ kind: "hypershift:NodePool", outputs: [], hints, cluster, size, adjust }, name, inputs, {
      deletedWith: cluster,
      ...opts,
    });
  }
}

const idAndConnection = (
  cluster: HostedCluster | pulumi.Input<string>,
): [pulumi.Input<string>, HostedClusterArgs["connection"]?] =>
  cluster instanceof HostedCluster ? [cluster.id, cluster.declared.connection] : [cluster];

/** The admin kubeconfig of a HostedCluster, or of its `id`, as a secret. It stays known while an update is previewed. */
export function getKubeconfig(
  cluster: HostedCluster | pulumi.Input<string>,
  args: { connection?: pulumi.Input<string> } = {},
): pulumi.Output<string> {
  const [id, inherited] = idAndConnection(cluster);
  return kubeconfigOutput(id, args.connection ?? inherited, async (known, connection, session) =>
    (await lookups()).readKubeconfig(session, known, connection),
  );
}

/** The password of the console's user `kubeadmin`, as a secret. A cluster with `configuration.oauth` has none. */
export function getKubeadminPassword(
  cluster: HostedCluster | pulumi.Input<string>,
  args: { connection?: pulumi.Input<string> } = {},
): pulumi.Output<string> {
  const [id, inherited] = idAndConnection(cluster);
  return kubeconfigOutput(
    id,
    args.connection ?? inherited,
    async (known, connection, session) => (await lookups()).readKubeadminPassword(session, known, connection),
    { noun: "password", call: "pcdk:hypershift:getKubeadminPassword", useless: "no-password" },
  );
}
