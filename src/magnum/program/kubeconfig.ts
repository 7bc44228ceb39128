import * as pulumi from "@pulumi/pulumi";
import { ForwardedResource } from "../../core/program/forwarder";
import { mockedKubeconfig } from "../../core/program/lookup";
import { isMocked } from "../../core/program/mocks";
import { Cluster } from "./cluster";

export interface GetKubeconfigArgs {
  /** The name of the resource that keeps it. Default: the cluster resource's. Required with a UUID. */
  name?: string;
  /** Default: the cluster resource's. */
  connection?: pulumi.Input<string>;
  /** Change this number to have a new key and certificate issued. The old ones stay valid. */
  generation?: pulumi.Input<number>;
}

class Kubeconfig extends ForwardedResource {
  declare readonly kubeconfig: pulumi.Output<string>;

  constructor(name: string, inputs: pulumi.Inputs, parent: Cluster | undefined) {
    // It can be issued again at any time, so it need not share its cluster's protection.
    const opts = { parent, protect: false, additionalSecretOutputs: ["kubeconfig"] };
    // States hold this type, so it cannot follow the kind.
    super("magnum:Kubeconfig", name, { ...inputs, kubeconfig: undefined }, opts, "magnum/access:Kubeconfig");
  }
}

const defaults = new WeakMap<Cluster, Kubeconfig>();

/**
 * An administrator's kubeconfig, as a secret. It is issued once and kept in the stack, as a resource of its own, so it
 * stays the same, and known, while the cluster is updated.
 */
export function getKubeconfig(
  cluster: Cluster | pulumi.Input<string>,
  args?: GetKubeconfigArgs,
): pulumi.Output<string> {
  const parent = cluster instanceof Cluster ? cluster : undefined;
  const { name = parent?.declared.name, connection = parent?.declared.connection, generation } = args ?? {};
  if (!name) throw new pulumi.RunError('getKubeconfig needs a name beside a UUID: getKubeconfig(id, { name: "prod" })');
  if (isMocked()) return mockedKubeconfig(parent?.id ?? (cluster as pulumi.Input<string>));
  const keep = (): Kubeconfig =>
    new Kubeconfig(name, { cluster: parent?.id ?? cluster, connection, generation }, parent);
  if (!parent || args) return keep().kubeconfig;
  if (!defaults.has(parent)) defaults.set(parent, keep());
  return defaults.get(parent)!.kubeconfig;
}
