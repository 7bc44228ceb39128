import type { Backend } from "./core/backend";
import { type Provider, providerFor } from "./core/lifecycle/provider";
import type { Run } from "./core/lifecycle/run";
import { own } from "./core/values";

/** Every kind that a state can name, and its module. A run loads only those that it uses. */
const MODULES = {
  "pcd:Cluster": "./pcd/cluster-backend",
  "pcd:NodePool": "./pcd/node-pool-backend",
  "capi:Cluster": "./capi/plain/cluster-backend",
  "capi:NodePool": "./capi/plain/node-pool-backend",
  "magnum:Cluster": "./magnum/backend",
  "magnum:Kubeconfig": "./magnum/kubeconfig-provider",
  "hypershift:HostedCluster": "./hypershift/hosted-cluster-backend",
  "hypershift:NodePool": "./hypershift/node-pool-backend",
  "nvke:Cluster": "./nvke/backend",
  "pcdk:Wait": "./core/fleet/wait-provider",
};

export type Kind = keyof typeof MODULES;

type Module = { backend: Backend } | { provider: (run: Run) => Provider };

export function loadKind(kind: string): Module {
  const path = own(MODULES, kind);
  if (!path) throw new Error(`this release does not know the resource ${kind}. Upgrade pulumi-pcdk.`);
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- a constructor under mocks cannot await an import
  return require(path) as Module;
}

export function loadProvider(kind: string, run: Run): Provider {
  return run.session.shared(["provider", kind], () => {
    const loaded = loadKind(kind);
    return "provider" in loaded ? loaded.provider(run) : providerFor(kind, loaded.backend, run);
  });
}
