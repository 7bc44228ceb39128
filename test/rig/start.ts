import type { RigAddress } from "./address";
import { startAdmission } from "./admission";
import { startApiServer } from "./apiserver";
import { installClusterClasses, providerCrds } from "./cluster-classes";
import { startGarbageCollector } from "./garbage-collector";
import { FakeInfrastructure } from "./infrastructure";
import { startManager } from "./manager";
import { startProxy } from "./proxy";
import { type Release, RELEASES } from "./releases";
import type { WorkloadCluster } from "./workload-cluster";

/** A real management cluster with Cluster API, and fakes of PCD's proxy, defaults and machines. Nodes join `hosted`, if it is given. */
export async function startRig(
  release: Release,
  hosted?: WorkloadCluster,
): Promise<{ address: RigAddress; stop(): Promise<void> }> {
  const parts: { stop(): Promise<void> }[] = [];
  const keep = <Part extends (typeof parts)[number]>(part: Part) => (parts.unshift(part), part);
  async function stop(): Promise<void> {
    for (const part of parts) await part.stop();
  }

  try {
    const api = keep(await startApiServer());
    await api.installCrds(providerCrds);
    keep(await startAdmission(api, RELEASES[release].stored));
    for (const manager of RELEASES[release].managers) keep(await startManager(api, manager, release));
    keep(await startGarbageCollector(api));
    await installClusterClasses(api);
    keep(new FakeInfrastructure(api, RELEASES[release].stored, hosted));
    const { endpoint, token } = keep(await startProxy(api));
    const { url, caFile, kubeconfig } = api;
    return { address: { api: { url, caFile, kubeconfig, token: api.token }, proxy: { endpoint, token } }, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
