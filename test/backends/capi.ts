import { pathOf } from "../rig/names";
import { waitUntil } from "../rig/processes";
import { openPlainTenant } from "../rig/plain-tenant";
import { tappedKubeconfig } from "../preview-check/capi";
import { isPost } from "../support/scenario";
import { kubernetesRefusal, type Subject } from "./subject";

export async function open(): Promise<Subject> {
  const { api, client, classNamespace, platform } = await openPlainTenant("1.14");
  const { namespace } = platform;
  const { tap, kubeconfig, close } = await tappedKubeconfig(api);
  const path = (name?: string) => pathOf("clusters", { namespace, name }, "v1beta2");
  const clusters = async () => (await client.list(path())).map(({ metadata }) => metadata.uid);
  const inputs = { namespace, classNamespace, class: "quick-start", version: "1.33.2" };
  return {
    env: { KUBECONFIG: kubeconfig },
    tap,
    clusters,
    credential: api.token,
    rewritesOwner: true,
    program: (replicas, common) => ({
      dev: {
        kind: "capi:Cluster",
        inputs: { ...inputs, pools: { a: { class: "default-worker", replicas } }, ...common },
      },
    }),
    text: { path: ["annotations", "note"] },
    isCreate: isPost,
    isRelatedRead: ({ path }) => /\/(machine|openstack)\w*s$/.test(path),
    refusal: kubernetesRefusal,
    machines: async () => (await platform.machines("dev")).filter(({ ready }) => ready).length,
    async scaleOutside(value) {
      const patch = [{ op: "replace", path: "/spec/topology/workers/machineDeployments/0/replicas", value }];
      await client.request("PATCH", path("dev"), patch, "application/json-patch+json");
      await waitUntil(`${value} machines are left`, async () => (await platform.machines("dev")).length === value);
    },
    async deleteOutside() {
      await client.call("DELETE", path("dev"));
      await waitUntil("the cluster is gone", async () => (await clusters()).length === 0);
    },
    hold: platform.holdMachines,
    close: () => Promise.all([close(), platform.close()]).then(() => client.close()),
  };
}
