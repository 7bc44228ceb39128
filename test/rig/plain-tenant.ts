import { rigAddress } from "./address";
import { KubeClient } from "./client";
import { installKubeadmClass } from "./kubeadm-class";
import { type Release, RELEASES } from "./releases";
import { openRigTenant } from "./tenant";
import { installUpstreamClasses } from "./upstream-classes";

const installed: Partial<Record<Release, Promise<string>>> = {};

async function installClasses(client: KubeClient, release: Release): Promise<string> {
  const namespace = await installUpstreamClasses(client);
  if (RELEASES[release].managers.includes("kubeadm-control-plane")) await installKubeadmClass(client, namespace);
  return namespace;
}

/** A namespace of plain Cluster API, on a rig that has the upstream-shaped classes. */
export async function openPlainTenant(release: Release) {
  const { api } = await rigAddress(release);
  const client = new KubeClient(api);
  const classNamespace = await (installed[release] ??= installClasses(client, release));
  const platform = await openRigTenant({ release }, { plain: true });
  return { api, client, classNamespace, platform };
}
