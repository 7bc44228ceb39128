import type { SimulatedOpenStack } from "./openstack/options";

export type ApiVersion = "v1beta1" | "v1beta2";

/** Something that keeps a change from finishing. It applies to everything that its filters do not rule out. */
export interface Stall {
  /**
   * - `neverBoots`: a new machine's server stays in `BUILD`.
   * - `neverJoins`: the server runs, but no Node appears.
   * - `refused`: OpenStack refuses to create the server. The machine stays failed until it is deleted or replaced.
   * - `noValidHost`: the server goes to `ERROR`, which is just as lasting.
   * - `blockedDrain`: a disruption budget keeps a pod on a machine that is being deleted.
   * - `topologyError`: a patch of the ClusterClass fails, so no change reaches any pool.
   */
  cause: (typeof stallCauses)[number];
  cluster?: string;
  pool?: string;
  imageName?: string;
  /** Replaces the text of the error, where the cause has one. */
  message?: string;
}

export const stallCauses = [
  "neverBoots",
  "neverJoins",
  "refused",
  "noValidHost",
  "blockedDrain",
  "topologyError",
] as const;

export interface SimulatorOptions {
  /**
   * The versions of `cluster.x-k8s.io` to serve. With `v1beta1` alone the simulator acts as Cluster API 1.10, and with
   * `v1beta2` as 1.14. Default: `["v1beta1"]`.
   */
  apiVersions?: readonly ApiVersion[];
  /**
   * Shows only what Platform9's API reference documents: five calls, no watch, no machine counts, and the phase
   * `Provisioning` until the workers are up. Default: `false`.
   */
  documentedOnly?: boolean;
  /** How long each provisioning step takes. A new cluster needs five. Default: 400. */
  stepMs?: number;
  /** The free BYOH hosts that each namespace starts with. Default: 10. */
  hosts?: number;
  /**
   * Puts an OpenStack project behind the clusters, and a login to it in `env`, so that the preflight runs and a machine
   * can be refused. Default: none, and every flavor, image and network exists.
   */
  openstack?: SimulatedOpenStack;
  /** The strategy of a pool that sets none, as a ClusterClass would give it. Default: a surge of 1. */
  poolClassStrategy?: {
    type?: "RollingUpdate" | "OnDelete";
    rollingUpdate?: { maxSurge?: number | string; maxUnavailable?: number | string };
  };
  /** What goes wrong from the start. Default: nothing. */
  stalls?: readonly Stall[];
  /** The port on 127.0.0.1. Default: any free one. */
  port?: number;
  /** Called for each request, just before its reply is sent. */
  onRequest?: (request: SimulatedRequest) => void;
}

export interface SimulatedRequest {
  method: string;
  /** As sent, with the query. */
  path: string;
  contentType?: string;
  /** Parsed from JSON or YAML; absent if there was none or it did not parse. */
  body?: unknown;
  /** The reply's HTTP status. */
  status: number;
}

export interface Simulator {
  /** `http://127.0.0.1:PORT/oidc-proxy/service/r1`. Any other tenant and region are served too. */
  readonly endpoint: string;
  /** `pcd-default-service`. Any other namespace is served too. */
  readonly namespace: string;
  readonly token: string;
  /** The environment that points a Pulumi program at this simulator. */
  readonly env: { PCD_ENDPOINT: string; PCD_NAMESPACE: string; PCD_TOKEN: string } & Record<string, string>;
  /** Changes `apiVersions`, as an upgrade of the server would. Watches of a version that is dropped end. */
  serve(apiVersions: readonly ApiVersion[]): void;
  /** Replaces `stalls`. An empty list lets everything go on that can. */
  stall(stalls: readonly Stall[]): void;
  /** Ends open requests and forgets every cluster. */
  close(): Promise<void>;
}
