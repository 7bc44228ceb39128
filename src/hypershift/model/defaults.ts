import type { ClusterSpec, PublishedService } from "../cluster-spec";
import type { PoolSpec } from "../pool-spec";

// A create writes these beneath the inputs, so a plan knows what an input that is left out stands for.
// `services` and `upgradeType` are ours; the others are the API's.

const SERVICES: PublishedService[] = [
  { service: "APIServer", servicePublishingStrategy: { type: "LoadBalancer" } },
  { service: "OAuthServer", servicePublishingStrategy: { type: "Route" } },
  { service: "Konnectivity", servicePublishingStrategy: { type: "Route" } },
  { service: "Ignition", servicePublishingStrategy: { type: "Route" } },
];

const MANAGED_ETCD = {
  managementType: "Managed",
  managed: { storage: { type: "PersistentVolume", persistentVolume: { size: "8Gi" } } },
} as const;

export const clusterDefaults = ({ etcd }: ClusterSpec): Partial<ClusterSpec> => ({
  services: SERVICES,
  networking: {
    networkType: "OVNKubernetes",
    clusterNetwork: [{ cidr: "10.132.0.0/14" }],
    serviceNetwork: [{ cidr: "172.31.0.0/16" }],
  },
  etcd: etcd?.managementType === "Unmanaged" ? undefined : MANAGED_ETCD,
  controllerAvailabilityPolicy: "HighlyAvailable",
  infrastructureAvailabilityPolicy: "SingleReplica",
  issuerURL: "https://kubernetes.default.svc",
  olmCatalogPlacement: "management",
});

const KUBEVIRT_MACHINE = {
  compute: { cores: 2, memory: "8Gi" },
  rootVolume: { type: "Persistent", persistent: { size: "32Gi" } },
};

export const poolDefaults = ({ platform: { type } }: PoolSpec): Partial<PoolSpec> => ({
  arch: "amd64",
  platform: { type, kubevirt: type === "KubeVirt" ? KUBEVIRT_MACHINE : undefined },
  management: {
    // Replacing needs a spare host, which bare metal seldom has.
    upgradeType: type === "Agent" || type === "None" ? "InPlace" : "Replace",
    replace: { strategy: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
  },
});
