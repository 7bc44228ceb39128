import type * as pulumi from "@pulumi/pulumi";

export type ComponentOptions = pulumi.ComponentResourceOptions &
  Pick<pulumi.CustomResourceOptions, "deleteBeforeReplace">;

/** A pool's size comes from one place: naming either of these drops the other from the defaults. */
export const SIZES = ["replicas", "autoscale"];

/** The options that mean nothing on a component, and are meant for its clusters. */
export function forClusters(parent: pulumi.Resource, opts: ComponentOptions = {}): pulumi.CustomResourceOptions {
  const { deleteBeforeReplace, customTimeouts, ignoreChanges, retainOnDelete, deletedWith, dependsOn } = opts;
  return { parent, deleteBeforeReplace, customTimeouts, ignoreChanges, retainOnDelete, deletedWith, dependsOn };
}
