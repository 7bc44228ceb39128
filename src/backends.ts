import type { Backend, CommonSpec, Named } from "./core/backend";
import { type Provider, providerFor } from "./core/lifecycle/provider";
import type { Run } from "./core/lifecycle/run";

/** Every kind that a state can name. A run loads only those that it uses. */
const BACKENDS: Record<string, () => Promise<{ backend: unknown }>> = {
  "pcd:Cluster": () => import("./pcd/cluster-backend.js"),
  "pcd:NodePool": () => import("./pcd/node-pool-backend.js"),
};

export function loadProvider(kind: string, run: Run): Promise<Provider> {
  return run.session.shared(["provider", kind], async () => {
    const load = BACKENDS[kind];
    if (!load) throw new Error(`this release does not know the resource ${kind}. Upgrade pulumi-pcdk.`);
    return providerFor(kind, (await load()).backend as Backend<Named<CommonSpec>, unknown>, run);
  });
}
