import { condition } from "../nvke/plane";
import { dev, eventually, openNvke, pool } from "../nvke/scenario";
import type { Subject } from "./subject";

export async function open(): Promise<Subject> {
  const credential = "the-nvke-token";
  const { env, tap, plane, poolNamed, ready, close } = await openNvke(credential);
  return {
    env: { ...env, NVKE_TOKEN: credential },
    tap,
    close,
    credential,
    rewritesOwner: false,
    program: (machines, common) => dev({ nodePools: { a: pool(machines) }, ...common }),
    text: { path: ["nodePools", "a", "description"] },
    isCreate: ({ method, path }) => method === "POST" && path === "/api/clusters",
    isRelatedRead: ({ path }) => /\/(nodePools|nodes|control-plane)$/.test(path),
    refusal: (message) => ({ message }),
    clusters: async () => plane.clusters.map(({ id }) => id),
    machines: async () => ready("a").length,
    async scaleOutside(desiredNodeCount) {
      plane.patchPool(poolNamed("a"), { desiredNodeCount });
      const surplus = ready("a").slice(desiredNodeCount);
      plane.nodes = plane.nodes.filter(({ id }) => !surplus.includes(id));
      await eventually(() => ready("a").length === desiredNodeCount);
    },
    async deleteOutside() {
      plane.clusters[0].conditions.deleting = condition(true);
      await eventually(() => plane.clusters.length === 0);
    },
    hold: async (held) => void (plane.held = held),
  };
}
