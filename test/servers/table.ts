import type { MagnumRig } from "../magnum-rig/launch";
import { sharedServer } from "./client";

export interface Running {
  /** What tests need to reach it, as JSON. */
  address: unknown;
  stop(): Promise<void>;
}

/** The servers that test files share. Each starts in a process of its own, when the first test asks for it. */
export const SERVERS = {
  "cluster-api-1.10": async () => (await import("../rig/start")).startRig("1.10"),
  "cluster-api-1.14": async () => (await import("../rig/start")).startRig("1.14"),
  workloads: async () => (await import("../workloads/launch")).startWorkloadRig(),
  hypershift: async () => (await import("../hypershift/launch")).startManagementCluster(),
  openstack: async () => (await import("../openstack-rig/launch")).startOpenStack(),
  "openstack-unified-limits": async () =>
    (await import("../openstack-rig/launch")).startOpenStack({ unifiedLimits: true }),
  magnum: async () => (await import("../magnum-rig/launch")).startMagnum(),
  "magnum-helm": async (): Promise<{ address: MagnumRig } & Running> =>
    (await import("../magnum-rig/launch-helm")).startHelmMagnum(await sharedServer("openstack")),
} satisfies Record<string, () => Promise<Running>>;

export type ServerName = keyof typeof SERVERS;
