import type * as pulumi from "@pulumi/pulumi";
import { kubeconfigOutput, lookUp } from "../../core/program/lookup";
import { isMocked, mockedCluster, mockedClusters } from "../../core/program/mocks";
import type { Session } from "../../core/session";
import type { ClusterInfo } from "../spec";
import { type ClusterBase, clusterIn, type ReferenceTo } from "./cluster";

/** A flavor's reads. They are loaded on demand, so that a program without lookups starts without an HTTP client. */
export interface Lookups<Args> {
  product: string;
  reads: () => Promise<{
    clusterInfo(session: Session, args: Args & { name: string }): Promise<ClusterInfo>;
    clusterInfos(session: Session, args: Args): Promise<ClusterInfo[]>;
    readKubeconfig(session: Session, id: string, connection: string | undefined): Promise<string | undefined>;
  }>;
}

const blank = (name: string): ClusterInfo => ({
  id: `${name}_id`,
  name,
  namespace: "mock",
  uid: `${name}_uid`,
  phase: "Provisioned",
  liveVersion: "",
  failureDomains: [],
  conditions: [],
  labels: {},
  poolStatus: {},
});

export function lookUpCluster<Args>(
  { product, reads }: Lookups<Args>,
  args: Args & { name: string },
): Promise<ClusterInfo> {
  if (isMocked()) return mockedCluster(product, args, blank);
  return lookUp(`cluster "${args.name}"`, async (session) => (await reads()).clusterInfo(session, args));
}

export function lookUpClusters<Args extends object>(
  { product, reads }: Lookups<Args>,
  args: Args,
): Promise<ClusterInfo[]> {
  if (isMocked()) return mockedClusters(product, args, blank);
  return lookUp("clusters", async (session) => (await reads()).clusterInfos(session, args));
}

export function lookUpKubeconfig<Args>(
  { reads }: Lookups<Args>,
  cluster: ReferenceTo<ClusterBase>,
  args: { connection?: pulumi.Input<string> },
): pulumi.Output<string> {
  const resource = clusterIn(cluster);
  const connection = args.connection ?? resource?.declared.connection;
  return kubeconfigOutput(resource?.id ?? (cluster as pulumi.Input<string>), connection, async (id, named, session) =>
    (await reads()).readKubeconfig(session, id, named),
  );
}
