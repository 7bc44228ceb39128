import { dev, eventually, openNvke, pool } from "../nvke/scenario";
import { behavesLikeABackend } from "../support/behaviour";

behavesLikeABackend(async () => {
  const { env, tap, plane, poolNamed, ready, close } = await openNvke();
  return {
    env,
    tap,
    close,
    program: (machines, common) => dev({ nodePools: { a: pool(machines) }, ...common }),
    isCreate: ({ method, path }) => method === "POST" && path === "/api/clusters",
    clusters: async () => plane.clusters.map(({ id }) => id),
    machines: async () => ready("a").length,
    async scaleOutside(desiredNodeCount) {
      plane.patchPool(poolNamed("a"), { desiredNodeCount });
      const surplus = ready("a").slice(desiredNodeCount);
      plane.nodes = plane.nodes.filter(({ id }) => !surplus.includes(id));
      await eventually(() => ready("a").length === desiredNodeCount);
    },
    hold: async (held) => void (plane.held = held),
  };
});
