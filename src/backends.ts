import type { Backend } from "./core/backend";
import type { CommonSpec, Named } from "./core/common";
import { type Provider, providerFor } from "./core/lifecycle/provider";
import { adaptWorded } from "./core/plan/worded-backend";
import type { Run } from "./core/lifecycle/run";

/** Every kind that a state can name. A run loads only those that it uses. */
const BACKENDS: Record<
  string,
  () => Promise<{ backend: unknown } | { worded: unknown } | { provider: (run: Run) => Provider }>
> = {
  "pcd:Cluster": () => import("./pcd/cluster-backend.js"),
  "pcd:NodePool": () => import("./pcd/node-pool-backend.js"),
  "magnum:Cluster": () => import("./magnum/backend.js"),
  "magnum:Kubeconfig": () => import("./magnum/kubeconfig-provider.js"),
  "hypershift:HostedCluster": () => import("./hypershift/hosted-cluster-backend.js"),
  "hypershift:NodePool": () => import("./hypershift/node-pool-backend.js"),
  "nvke:Cluster": () => import("./nvke/backend.js"),
};

export function loadProvider(kind: string, run: Run): Promise<Provider> {
  return run.session.shared(["provider", kind], async () => {
    const load = BACKENDS[kind];
    if (!load) throw new Error(`this release does not know the resource ${kind}. Upgrade pulumi-pcdk.`);
    const loaded = await load();
    if ("provider" in loaded) return loaded.provider(run);
    if ("worded" in loaded) return providerFor(kind, adaptWorded(loaded.worded as never), run);
    return providerFor(kind, loaded.backend as Backend<Named<CommonSpec>, unknown>, run);
  });
}
