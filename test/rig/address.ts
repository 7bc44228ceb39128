import { sharedServer } from "../servers/client";
import type { ApiAddress } from "./client";
import type { ProxyAddress } from "./proxy";
import type { ApiVersion, Release } from "./releases";

export interface RigAddress {
  /** The kube-apiserver itself, and the path of an administrator's kubeconfig for it. */
  api: ApiAddress & { kubeconfig: string };
  proxy: ProxyAddress;
}

export interface RigOptions {
  release: Release;
  /** The API versions that a tenant is served at first. Default: all that the release has. */
  served?: ApiVersion[];
}

/** What the suite asks for. */
export const rigOptions: RigOptions = (globalThis as { RIG?: RigOptions }).RIG ?? { release: "1.10" };

export const rigAddress = (release = rigOptions.release): Promise<RigAddress> => sharedServer(`cluster-api-${release}`);
