import { CLUSTERS } from "../../capi/api/kinds";
import type { Connection } from "../../capi/client/connection";
import { readClass } from "../../capi/client/classes";
import { listLive } from "../../capi/client/reads";
import { pauseOf } from "../../capi/model/annotations";
import type { Live, LivePool } from "../../capi/model/cluster";
import { isUnserved } from "../../kube/versions";
import { checkDryRuns, checkForce } from "./dry-runs";
import { askFor, checkLimit, checkListing, checkSecret, checkWatch, explainListFailure } from "./kube";
import { firstPage, NO_CLUSTER, type Target } from "./kube";
import { cannotReplace, NO_POOLS, REPLACEMENT } from "./replacement";
import { failOptional, type Outcome, pass, type Report, unknown } from "./report";

async function checkVersions({ http, namespace }: Connection, used: string): Promise<Outcome> {
  const served = await Promise.all(
    CLUSTERS.map(({ apiVersion, plural }) =>
      firstPage({ http, namespace, apiVersion, plural }).then(
        () => [apiVersion],
        (error: Error) => (isUnserved(error) ? [] : Promise.reject(error)),
      ),
    ),
  );
  const names = served.flat().map((version) => `${version}${version === used ? " (in use)" : ""}`);
  return pass(`it serves ${names.join(" and ")}`);
}

function checkStatus(clusters: Live[]): Outcome {
  const settled = clusters.filter(({ cluster }) => cluster.status.phase === "Provisioned");
  if (settled.length === 0) return unknown("no cluster is provisioned", NO_CLUSTER);
  if (settled.some(({ cluster }) => cluster.status.totals)) return pass("it has the counts of workers");
  return failOptional(
    "it has no counts of workers",
    "Make sure that MachineDeployments may be listed. Without either, `up` cannot wait for workers.",
  );
}

async function checkClass(connection: Connection, clusters: Live[]): Promise<Outcome> {
  const classed = clusters.filter(({ cluster }) => cluster.topology.class);
  if (classed.length === 0) return unknown("there is no cluster with a class", NO_CLUSTER);
  const classes = await Promise.all(classed.map(({ cluster }) => readClass(connection, cluster.topology)));
  if (classes.every(Boolean)) return pass("it may be read, so previews know which pools a variable rolls");
  return failOptional(
    "it cannot be read",
    askFor("`get` on clusterclasses", "previews assume which pools a variable rolls"),
  );
}

/** The checks of any management cluster. Resolves to its clusters, or to none if they cannot be listed. */
export async function checkClusterApi(report: Report, open: () => Promise<Connection>): Promise<Live[]> {
  let connection: Connection;
  let apiVersion: string;
  let clusters: Live[] = [];
  await report.require(
    "namespace",
    async () => {
      connection = await open();
      clusters = await listLive(connection);
      apiVersion = await connection.clusters.inServedVersion((kind) => Promise.resolve(kind.apiVersion));
      return pass(`its clusters may be listed, and it has ${clusters.length}`, connection.place);
    },
    explainListFailure,
  );
  const target = (plural: string): Target => ({ ...connection, apiVersion, plural });
  const hasMachines = (): boolean => clusters.some(({ cluster }) => cluster.status.totals?.workers?.existing);

  await report.check("API versions", () => checkVersions(connection, apiVersion));
  const existing = clusters.map(({ cluster }) => cluster);
  await report.check("watch", () => checkWatch(target("clusters"), existing));
  await report.check("limit", () => checkLimit(target("clusters"), existing));
  await checkDryRuns(report, () => ({ target: target("clusters"), existing }), { force: checkForce });
  await report.check("cluster status", () => checkStatus(clusters));
  await report.check("MachineDeployments", () =>
    checkListing(target("machinedeployments"), "readiness rests on the cluster's totals", hasMachines()),
  );
  await report.check("Machines", () =>
    checkListing(target("machines"), "a stall is explained with less", hasMachines()),
  );
  await report.check("ClusterClass", () => checkClass(connection, clusters));
  await report.check("kubeconfig", () => {
    const running = clusters.find(({ cluster }) => cluster.status.controlPlaneUp)?.cluster.metadata.name;
    return checkSecret(connection, running && `${running}-kubeconfig`, "value");
  });
  return clusters;
}

/** `ask` answers for a pool that Cluster API itself would not hold back. */
export const checkPools = (
  report: Report,
  clusters: Live[],
  ask: (live: Live, pool: LivePool, subject: string) => Outcome | Promise<Outcome>,
): Promise<void> =>
  report.check(REPLACEMENT, async () => {
    const outcomes = clusters
      .filter(({ cluster }) => !cluster.metadata.deletionTimestamp)
      .flatMap((live) =>
        live.cluster.topology.pools.map(async (pool) => {
          const subject = `${live.cluster.metadata.name}/${pool.name}`;
          const pause = pauseOf(live.cluster, pool.name);
          return pause ? cannotReplace(subject, pause) : ask(live, pool, subject);
        }),
      );
    return outcomes.length > 0 ? Promise.all(outcomes) : NO_POOLS;
  });
