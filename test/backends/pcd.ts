import { pools } from "../contract/api";
import { waitUntil } from "../rig/processes";
import { dev, isPost, openScenario } from "../support/scenario";
import { kubernetesRefusal, type Subject } from "./subject";

export async function open(): Promise<Subject> {
  const { env, tap, api, platform, close } = await openScenario();
  const clusters = async () => (await api.get("clusters")).items.map(({ metadata }: any) => metadata.uid);
  return {
    env,
    tap,
    close,
    clusters,
    credential: platform.token,
    rewritesOwner: true,
    program: (replicas, common) => dev({ pools: { a: { replicas } }, ...common }),
    text: { path: ["annotations", "note"] },
    isCreate: isPost,
    isRelatedRead: ({ path }) => /\/(machine|openstack)\w*s$/.test(path),
    refusal: kubernetesRefusal,
    machines: async () => (await platform.machines("dev")).filter(({ ready }) => ready).length,
    async scaleOutside(value) {
      await api.patch([{ op: "replace", path: `${pools}/0/replicas`, value }]);
      await api.settled(value);
    },
    async deleteOutside() {
      await api.send("DELETE", "clusters/dev");
      await waitUntil("the cluster is gone", async () => (await clusters()).length === 0);
    },
    hold: platform.holdMachines,
  };
}
