import * as pulumi from "@pulumi/pulumi";
import { type Resources, returnedResources, withDependencies, withTransformation } from "../../core/program/callbacks";
import { Wait } from "../../core/program/wait";

/** `name` is the cluster's resource name, for the add-ons' own names. */
export type Addons = (cluster: { name: string; kubeconfig: pulumi.Output<string> }) => Resources;

export interface WithAddons {
  /**
   * Returns the resources that the Nodes need before they are ready, such as a CNI. They are deployed once the cluster's
   * API answers, and the workers are awaited after them. Default: none. Changes no machine.
   */
  addons?: Addons | null;
}

/** Whether the resource belongs to one of these providers, which are listed with their packages. */
function isServedBy(packages: Map<unknown, string>, type: string, opts: pulumi.ComponentResourceOptions): boolean {
  const given = [opts.provider, ...Object.values(opts.providers ?? [])].filter(Boolean);
  const candidates = given.length > 0 ? given : [opts.parent?.getProvider(type)];
  return candidates.some((provider) => packages.get(provider) === type.split(":")[0]);
}

/** Declares the add-ons, and returns the resource that waits for the workers after them. */
export function declareAddons(
  cluster: pulumi.CustomResource,
  name: string,
  kubeconfig: pulumi.Output<string>,
  addons: Addons,
): Wait {
  const ofCluster = new Map<unknown, string>();
  const transformation: pulumi.ResourceTransformation = ({ resource, type, props, opts }) => {
    if (resource instanceof pulumi.ProviderResource && Object.values(props).includes(kubeconfig))
      ofCluster.set(resource, type.split(":").at(-1)!);
    // Once the CNI is deleted, a pod with a finalizer never goes. Whatever is outside the cluster must still be deleted.
    const deletedWith = opts.deletedWith ?? (isServedBy(ofCluster, type, opts) ? cluster : undefined);
    return { props, opts: withDependencies({ ...opts, deletedWith }, [cluster]) };
  };
  const returned = withTransformation([cluster], transformation, () => addons({ name, kubeconfig }));
  const dependsOn = returnedResources(returned, `cluster "${name}": addons must return the resources that it declares`);
  return new Wait(`${name}-workers`, { for: "workers", cluster: cluster.id }, { parent: cluster, dependsOn });
}
