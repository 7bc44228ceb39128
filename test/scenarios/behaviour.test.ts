import { pools } from "../contract/api";
import { behavesLikeABackend } from "../support/behaviour";
import { dev, isPost, openScenario } from "../support/scenario";

behavesLikeABackend(async () => {
  const { env, tap, api, platform, close } = await openScenario();
  return {
    env,
    tap,
    close,
    program: (replicas, common) => dev({ pools: { a: { replicas } }, ...common }),
    isCreate: isPost,
    clusters: async () => (await api.get("clusters")).items.map(({ metadata }: any) => metadata.uid),
    machines: async () => (await platform.machines("dev")).filter(({ ready }) => ready).length,
    async scaleOutside(value) {
      await api.patch([{ op: "replace", path: `${pools}/0/replicas`, value }]);
      await api.settled(value);
    },
    hold: platform.holdMachines,
  };
});
