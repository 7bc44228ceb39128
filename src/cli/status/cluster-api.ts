import type { Connection } from "../../capi/client/connection";
import { readMachines } from "../../capi/client/machines";
import { listLive, readLive } from "../../capi/client/reads";
import { isPaused, pauseOf } from "../../capi/model/annotations";
import type { Live, MachineCounts } from "../../capi/model/cluster";
import { deploymentsOf, leavingDeployments, poolCounts } from "../../capi/model/counts";
import type { Machine } from "../../capi/model/machine";
import { soakRecordOf } from "../../capi/model/ownership";
import { statusOf } from "../../capi/model/readiness";
import { isStuck, stallCauses } from "../../capi/model/stalls";
import type { Fields } from "../../core/values";
import { ownerOf } from "../../kube/owner";
import {
  type ClusterReport,
  type MachineReport,
  type PoolReport,
  type Reader,
  stackName,
  type Health,
  healthFrom,
} from "./report";

/** The image that a pool's variables name. Only a flavor that knows its classes can say. */
type ImageIn = (variables: Fields) => string | undefined;

function healthOf(live: Live, pools: string[]): Health {
  const readiness = statusOf(live, pools);
  const health = healthFrom(readiness, live.cluster.metadata.deletionTimestamp !== undefined);
  const hidden = !live.cluster.status.totals && deploymentsOf(live).size === 0 && pools.length > 0;
  return health.state === "ready" && hidden
    ? { state: "unchecked", reason: "the server does not show the workers" }
    : health;
}

/** Of the ready machines, those that are up to date. Without `machines`, every old one is taken to be ready. */
function readyAndUpToDate({ existing, upToDate, available }: MachineCounts, machines: Machine[]): number {
  if (existing <= upToDate) return Math.min(upToDate, available);
  if (machines.length === 0 || machines.some((machine) => machine.upToDate === undefined))
    return Math.max(0, available - (existing - upToDate));
  return Math.min(available, machines.filter((machine) => machine.upToDate && machine.stage === "running").length);
}

function reportOf(live: Live, machines: Machine[], imageIn?: ImageIn): ClusterReport {
  const { cluster } = live;
  const { metadata, topology, status } = cluster;
  const counts = poolCounts(live);
  const deployments = deploymentsOf(live);
  const upToDateIn = (pool: string): number | undefined => {
    const known = deployments.get(pool)?.counts ?? (topology.pools.length === 1 ? status.totals?.workers : undefined);
    const { ready, upToDate } = counts.get(pool)!;
    if (!known)
      return ready === undefined || status.totals?.workers?.existing !== status.totals?.workers?.upToDate
        ? undefined
        : upToDate;
    return readyAndUpToDate(
      known,
      machines.filter((machine) => machine.pool === pool),
    );
  };
  const pools = topology.pools.map((pool): PoolReport => ({
    name: pool.name,
    ...counts.get(pool.name),
    upToDate: upToDateIn(pool.name),
    autoscale: pool.autoscale,
    version: deployments.get(pool.name)?.version,
    image: imageIn?.({ ...topology.variables, ...pool.variables }),
    ...healthOf(live, [pool.name]),
    paused: isPaused(pool) || undefined,
  }));
  const leaving = leavingDeployments(live).map(({ pool, counts: { available }, version, trouble }): PoolReport => ({
    name: pool,
    desired: 0,
    ready: available,
    upToDate: 0,
    version,
    state: "deleting",
    reason: trouble,
  }));
  const controlPlane = topology.controlPlane?.replicas === undefined ? undefined : status.totals?.controlPlane;
  return {
    name: metadata.name,
    uid: metadata.uid,
    phase: status.phase,
    version: topology.version,
    endpoint: cluster.server && `https://${cluster.server}`,
    stack: stackName(ownerOf(cluster)),
    ...healthOf(live, [...counts.keys()].sort()),
    paused: pauseOf(cluster) ? true : undefined,
    controlPlane: controlPlane && {
      desired: controlPlane.desired,
      ready: controlPlane.available,
      upToDate: readyAndUpToDate(
        controlPlane,
        machines.filter((machine) => machine.controlPlane),
      ),
    },
    pools: [...pools, ...leaving],
  };
}

function machineState(machine: Machine, now: number): MachineReport["state"] {
  if (isStuck(machine, now)) return "stuck";
  if (machine.upToDate === undefined) return undefined;
  return machine.upToDate ? "new" : "old";
}

function machineReport(machine: Machine, now: number): MachineReport {
  const { metadata, pool, stage, createdAt, version, image, cause } = machine;
  return {
    name: metadata.name,
    pool: pool || undefined,
    controlPlane: machine.controlPlane || undefined,
    state: machineState(machine, now),
    stage,
    createdAt: createdAt === undefined ? undefined : new Date(createdAt).toISOString(),
    version,
    image,
    cause,
  };
}

export function clusterApiReader(connection: Connection, imageIn?: ImageIn): Reader {
  const { session } = connection.http;
  async function withMachines(live: Live, asked: boolean): Promise<ClusterReport> {
    const report = reportOf(live, [], imageIn);
    const healthy = [report, ...report.pools].every(({ state }) => state === "ready" || state === "unchecked");
    if (healthy && !asked) return report;
    const { machines, hidden } = await readMachines(connection, live, { images: asked });
    for (const warning of hidden) session.warn(warning);
    const now = session.clock.now();
    const causes = stallCauses(machines, now);
    return {
      ...reportOf(live, machines, imageIn),
      causes: causes.length > 0 ? causes : undefined,
      // An empty list would say that there are none.
      machines:
        machines.length === 0 && hidden.length > 0 ? undefined : machines.map((each) => machineReport(each, now)),
    };
  }
  return {
    place: connection.place,
    async read({ name, machines }) {
      const found = name === undefined ? await listLive(connection) : [await readLive(connection, name, "fresh")];
      const lives = found.filter((live) => live !== undefined);
      for (const { fault } of lives) if (fault) session.warn(fault);
      return Promise.all(
        lives.map(async (live) => ({
          ...(await withMachines(live, machines)),
          soak: { ...soakRecordOf(live.cluster), now: connection.http.now() },
        })),
      );
    },
  };
}
