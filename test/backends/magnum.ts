import { useMagnum } from "../magnum-rig/suite";
import { dev, isCreate } from "../magnum-rig/tenant";
import type { Subject } from "./subject";

export async function open(): Promise<Subject> {
  const { env, stack, tap, api, clusters, machines, settled, until, hold, close } = await useMagnum().open();
  return {
    env,
    timing: stack.environment.timing,
    tap,
    hold,
    close,
    isCreate,
    credential: env.OS_PASSWORD,
    rewritesOwner: false,
    program: (nodeCount, common) => dev({ nodeCount, ...common }),
    text: { path: ["labels", "note"], fixed: true },
    isRelatedRead: ({ path }) => /\/(nodegroups|clustertemplates)/.test(path),
    refusal: (detail) => ({ errors: [{ status: 400, detail }] }),
    clusters: async () => (await clusters()).map(({ uuid }) => uuid),
    machines: async () => (await machines()).filter(({ pool, ready }) => ready && pool === "default-worker").length,
    async scaleOutside(node_count) {
      await api("POST", "/clusters/dev/actions/resize", { node_count });
      await settled("default-worker", node_count);
    },
    async deleteOutside() {
      await api("DELETE", "/clusters/dev");
      await until(async () => (await clusters()).length === 0);
    },
  };
}
