import type { RigAddress } from "./address";
import { startAdmission } from "./admission";
import { startApiServer } from "./apiserver";
import { startClusterApi } from "./cluster-api";
import { installClusterClasses, providerCrds } from "./cluster-classes";
import { FakeInfrastructure } from "./infrastructure";
import { startProxy } from "./proxy";
import { type Release, RELEASES } from "./releases";

/** The conformance rig: a real etcd, kube-apiserver and Cluster API, with fakes of PCD's proxy, defaults and machines. */
export async function startRig(release: Release): Promise<{ address: RigAddress; stop(): Promise<void> }> {
  const parts: { stop(): Promise<void> }[] = [];
  const keep = <Part extends (typeof parts)[number]>(part: Part) => (parts.unshift(part), part);
  async function stop(): Promise<void> {
    for (const part of parts) await part.stop();
  }

  try {
    const api = keep(await startApiServer());
    await api.installCrds(providerCrds);
    keep(await startAdmission(api, RELEASES[release].stored));
    keep(await startClusterApi(api, release));
    await installClusterClasses(api);
    keep(new FakeInfrastructure(api, RELEASES[release].stored));
    const { endpoint, token } = keep(await startProxy(api));
    const { url, caFile, kubeconfig } = api;
    return { address: { api: { url, caFile, kubeconfig, token: api.token }, proxy: { endpoint, token } }, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
