import { waitUntil } from "../rig/processes";
import { startWiretap } from "../support/wiretap";
import { holds } from "./plane";
import { startNvke } from "./server";

export const uuid = (digit: number) => `${String(digit).repeat(8)}-abcd-4000-8000-000000000000`;

export const NICO = { release: "r1", vpcPrefixIDs: [uuid(3)] };

export const pool = (desiredNodeCount: unknown, { nico, ...more }: any = {}) => ({
  nodeNamePrefix: "w",
  desiredNodeCount,
  nico: { ...NICO, instanceTypeID: uuid(4), ...nico },
  ...more,
});

export const controlPlane = (desiredCount: unknown, { nico, ...more }: any = {}) => ({
  controlPlaneConfig: { desiredCount, nico: { ...NICO, instanceTypePreference: [uuid(5)], ...nico }, ...more },
});

export const BASE = {
  controlPlaneKubernetesVersion: "1.33.4",
  etcdEncrypted: false,
  controlPlaneVIP: "10.0.0.10",
  nico: { orgID: "acme", siteID: uuid(1), vpcID: uuid(2) },
  ...controlPlane(3),
};

/** A program of one cluster. */
export const dev = (inputs: object = {}, options: object = {}) => ({
  dev: { kind: "nvke:Cluster", inputs: { ...BASE, ...inputs }, ...options },
});

export async function eventually(reached: () => unknown) {
  await waitUntil(String(reached), async () => reached());
}

/** The fake behind a wiretap. */
export async function openNvke(token?: string) {
  const { url, plane, close } = await startNvke(token);
  const tap = await startWiretap(url);
  const poolNamed = (name: string) => plane.pools.find((candidate) => candidate.name === name);
  return {
    plane,
    tap,
    env: { NVKE_ENDPOINT: tap.url } as Record<string, string>,
    poolNamed,
    /** The ids of a pool's ready nodes, or without a name, of the control plane's. */
    ready: (name?: string): string[] =>
      plane
        .nodesOf(name ? poolNamed(name) : plane.clusters[0])
        .flatMap((node) => (holds(node, "kubernetesReady") ? [node.id] : [])),
    /** Each write that `work` makes, as its method, kind and body. */
    async writesOf(work: () => Promise<unknown>) {
      tap.requests.length = 0;
      await work();
      return tap.writes().map(({ method, path, body }) => [`${method} ${path.split("/")[2]}`, body]);
    },
    async close() {
      await tap.close();
      await close();
    },
  };
}

export type Nvke = Awaited<ReturnType<typeof openNvke>>;
