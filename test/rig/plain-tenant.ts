import { rigAddress } from "./address";
import { KubeClient } from "./client";
import type { Release } from "./releases";
import { openRigTenant } from "./tenant";
import { installUpstreamClasses } from "./upstream-classes";

const installed: Partial<Record<Release, Promise<string>>> = {};

/** A namespace of plain Cluster API, on a rig that has the two upstream-shaped classes. */
export async function openPlainTenant(release: Release) {
  const { api } = await rigAddress(release);
  const client = new KubeClient(api);
  const classNamespace = await (installed[release] ??= installUpstreamClasses(client));
  const platform = await openRigTenant({ release }, { plain: true });
  return { api, client, classNamespace, platform };
}
