import type { ApiVersion, SimulatorOptions, Stall } from "../../src/simulator";
import { rigOptions } from "../rig/address";
import type { Release } from "../rig/releases";
import { onlyIf } from "./suite";

export interface Machine {
  name: string;
  pool: string;
  ready: boolean;
  imageName?: string;
}

/** One tenant of a PCD-K, simulated or on the real controllers, with the levers that its API does not offer. */
export interface Platform {
  /** `http://127.0.0.1:PORT/oidc-proxy/service/r1` */
  endpoint: string;
  /** No other test uses it. */
  namespace: string;
  token: string;
  /** The versions of Cluster API that `serve` accepts. */
  versions: ApiVersion[];
  /** Changes the versions of Cluster API that the provider is served. Watches of a dropped version end. */
  serve(versions: ApiVersion[]): Promise<void>;
  /** The worker machines that exist now. A replaced machine has a new name. */
  machines(cluster: string): Promise<Machine[]>;
  /** While held, no new worker machine becomes ready. A new control plane does; on the rig, its upgrade waits. */
  holdMachines(held: boolean): Promise<void>;
  /** While held, a change reaches the pools and `TopologyReconciled`, but no machine or count moves. */
  holdRollouts(cluster: string, held: boolean): Promise<void>;
  /** A disruption budget keeps a pod on each machine that the cluster has, so that no drain ends. */
  blockDrains(cluster: string): Promise<void>;
  /** Replaces the list of what goes wrong. Only the simulator has this lever. */
  stall?(stalls: Stall[]): Promise<void>;
  /** Gives the cluster this failure message. On 1.10 its phase turns `Failed`; on 1.14 it does not. */
  fail(cluster: string, reason: string): Promise<void>;
  /** Undoes `fail`. */
  repair(cluster: string): Promise<void>;
  /** Sizes an autoscaled pool, as the autoscaler would. */
  autoscale(cluster: string, pool: string, machines: number): Promise<void>;
  /** Raises the version, as an upgrade in the PCD UI would. */
  upgrade(cluster: string, version: string): Promise<void>;
  /** Registers free BYOH hosts. A tenant starts with none. */
  addHosts(count: number): Promise<void>;
  /** Removes what the test left behind. */
  close(): Promise<void>;
}

/** A request with this header is served v1beta1 whatever `serve` said, so that tests inspect every server in one way. */
export const testClientHeader = "x-test-client";

/** The suite has a rig with Cluster API's real controllers. */
export const realServers = "RIG" in globalThis;

/** For a test of one release of Cluster API. The simulator can act as either. */
export const onRelease = <Args extends [string, ...unknown[]]>(release: Release, define: (...args: Args) => void) =>
  onlyIf(!realServers || rigOptions.release === release, `it needs Cluster API ${release}`, define);

/** A tenant of the suite's rig if it has one, and otherwise of a simulator. */
export async function openPlatform(simulated?: SimulatorOptions): Promise<Platform> {
  return realServers
    ? (await import("../rig/tenant")).openRigTenant()
    : (await import("./simulated")).openSimulated(simulated);
}
