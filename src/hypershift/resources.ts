import * as pulumi from "@pulumi/pulumi";
import type { Inputs } from "../core/program/input";
import { kubeconfigOutput } from "../core/program/lookup";
import { ManagedResource } from "../core/program/resource";
import type { Fields } from "../core/values";
import type { ClusterInputs } from "./cluster-spec";
import { parseId } from "./id";
import type { PoolInputs, PoolSize } from "./pool-spec";
import type { Open } from "./spec";

export type HostedClusterArgs = Open<Inputs<ClusterInputs>>;

export type NodePoolArgs = Open<Inputs<PoolInputs & PoolSize>> & {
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

  protected constructor(kind: string, more: string[], name: string, args: object, opts?: pulumi.CustomResourceOptions) {
    const outputs = ["namespace", "uid", "liveVersion", "conditions", ...more];
    super({ kind: `hypershift:${kind}`, outputs }, name, args, opts);
    const ref = this.id.apply((id) => parseId(id));
    const { namespace, uid } = this;
    Object.assign(this, {
      namespace: ref.apply((known) => known?.namespace ?? namespace),
      uid: ref.apply((known) => known?.uid ?? uid),
    });
  }
}

/** An OpenShift control plane on a management cluster that runs HyperShift. Its machines are `NodePool`s. */
export class HostedCluster extends HyperShiftResource {
  /** The URL of the cluster's Kubernetes API, or "" until it has one. */
  declare readonly endpoint: pulumi.Output<string>;
  declare readonly infraID: pulumi.Output<string>;
  /** @internal */
  readonly declared: Pick<HostedClusterArgs, "name" | "namespace" | "connection">;

  constructor(name: string, args: HostedClusterArgs, opts?: pulumi.CustomResourceOptions) {
    super("HostedCluster", ["endpoint", "infraID"], name, args, opts);
    this.declared = { name: args?.name ?? name, namespace: args?.namespace, connection: args?.connection };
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
  constructor(name: string, args: NodePoolArgs, opts?: pulumi.CustomResourceOptions) {
    const inherited = args?.cluster instanceof HostedCluster ? poolInputsFrom(args.cluster, args) : {};
    super("NodePool", [], name, { ...args, ...inherited }, opts);
  }
}

/** The admin kubeconfig of a HostedCluster, or of its `id`, as a secret. It stays known while an update is previewed. */
export function getKubeconfig(
  cluster: HostedCluster | pulumi.Input<string>,
  args: { connection?: pulumi.Input<string> } = {},
): pulumi.Output<string> {
  const [id, inherited] = cluster instanceof HostedCluster ? [cluster.id, cluster.declared.connection] : [cluster];
  return kubeconfigOutput<string | undefined>(id, args.connection ?? inherited, async (known, connection, session) =>
    (await import("./server/lookups.js")).readKubeconfig(session, known, connection),
  );
}
