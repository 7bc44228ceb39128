export type ApiVersion = "v1beta1" | "v1beta2";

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
  readonly env: { PCD_ENDPOINT: string; PCD_NAMESPACE: string; PCD_TOKEN: string };
  /** Changes `apiVersions`, as an upgrade of the server would. Watches of a version that is dropped end. */
  serve(apiVersions: readonly ApiVersion[]): void;
  /** Ends open requests and forgets every cluster. */
  close(): Promise<void>;
}
