import type { Operation } from "../../core/backend";
import { formatDuration, WAKE_UP } from "../../core/time";
import { describeFailure, describeWait, type Readiness } from "../../core/wait";
import type { Cluster, Live } from "../model/cluster";
import type { Machine } from "../model/machine";
import { readiness } from "../model/readiness";
import type { Goal } from "../model/readiness/goal";
import {
  awaitedMachines,
  deadEnds,
  installNetworkPlugin,
  lacksNetworkPlugin,
  NO_NETWORK_PLUGIN,
  progressKey,
  REVERT,
  topologyError,
  wayOut,
} from "../model/readiness/stall";
import { stallCauses } from "../model/stalls";
import { readClass } from "./classes";
import type { Endpoint } from "./connection";
import { readMachines } from "./machines";

type Waiting = Extract<Readiness, { state: "waiting" }>;

/** The clusters of a fleet time out moments apart, and share a list that is this many polls old. */
const POLLS_AT_TIMEOUT = 10;

/** An explanation is not worth a long delay, so a slow server gives `undefined`. What is hidden is said once in a run. */
async function machinesOf(
  endpoint: Endpoint,
  live: Live,
  { overdue }: { overdue: boolean },
): Promise<Machine[] | undefined> {
  const { session } = endpoint.http;
  const { stall, poll, request } = session.timing;
  const maxAge = Math.min(stall / 2, overdue ? POLLS_AT_TIMEOUT * poll : Infinity);
  const answered = new AbortController();
  const listing = await Promise.race([
    readMachines(endpoint, live, { maxAge }),
    session.clock.sleep(request, answered.signal),
  ]);
  answered.abort(WAKE_UP);
  for (const sentence of listing?.hidden ?? []) session.warn(`${endpoint.place}: ${sentence}`);
  return listing?.machines;
}

/** The machines that hold up a wait whose time has run out, for a wait that has no `StallWatch`. */
export async function causesAtTimeout(
  endpoint: Endpoint,
  cluster: Cluster,
  isAwaited: (machine: Machine) => boolean = () => true,
): Promise<string[]> {
  const machines = (await machinesOf(endpoint, { cluster, deployments: [] }, { overdue: true })) ?? [];
  return stallCauses(machines.filter(isAwaited), endpoint.http.session.clock.now());
}

/** Explains one wait. It reads nothing until the wait has stood still for `timing.stall`, or its time has run out. */
export class StallWatch {
  private key?: string;
  private movedAt = 0;
  private nextRead = 0;
  private machines: Machine[] = [];
  /** Since when no Node has been ready for want of a network plugin. New machines are no progress then. */
  private unpluggedSince?: number;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly goal: Goal,
    private readonly operation: Pick<Operation<unknown, Live>, "action" | "hints" | "warn">,
  ) {}

  /** Adds the causes to `status`, or turns it into a failure if more waiting cannot help. */
  async explain(live: Live, status: Waiting, overdue: boolean): Promise<Readiness> {
    const { endpoint, goal } = this;
    // Only an update has an earlier program to go back to.
    const revertible = this.operation.action === "update";
    const { clock, timing } = endpoint.http.session;
    const key = progressKey(live);
    if (key !== this.key) {
      this.key = key;
      this.movedAt = clock.now();
      this.nextRead = this.movedAt + timing.stall;
      this.machines = [];
    }
    const error = topologyError(live.cluster, goal);
    if (error && !overdue && clock.now() - this.movedAt >= timing.topologyRetries) {
      const summary = `Cluster API has failed to apply its spec for ${formatDuration(timing.topologyRetries)}: ${error}`;
      return { state: "failed", reason: describeFailure(summary, { advice: revertible ? REVERT : undefined }) };
    }
    if (overdue || clock.now() >= this.nextRead) {
      const all = await machinesOf(endpoint, live, { overdue });
      this.machines = awaitedMachines(live, goal, all ?? this.machines);
      this.nextRead = clock.now() + timing.stall / 2;
      const failure = all && goal.waitFor === "workers" && (await this.checkNetworkPlugin(all, overdue));
      if (failure) return failure;
    }
    const recheckIn = Math.min(status.recheckIn ?? Infinity, this.nextRead - clock.now());
    const causes = stallCauses(this.machines, clock.now());
    const options = `${endpoint.anyClass ? "--backend capi " : ""}--namespace ${endpoint.namespace}`;
    const advice = wayOut(this.machines, options, revertible) ?? (error && revertible ? REVERT : undefined);
    if (causes.length === 0) return { ...status, recheckIn, advice };

    const counts = readiness(live, { ...goal, countsOnly: true }, true);
    const explained = { ...status, ...(counts.state === "waiting" && counts), recheckIn, causes, advice };
    if (overdue || !(await this.isDeadEnd(live))) return explained;
    return {
      state: "failed",
      reason: describeFailure(describeWait(explained, ", and waiting will not help"), explained),
    };
  }

  /** The class is read only when the wait would otherwise fail. */
  private async isDeadEnd(live: Live): Promise<boolean> {
    const { endpoint, goal, machines } = this;
    if (deadEnds(live, goal, machines).length === 0) return false;
    const clusterClass = await readClass(endpoint, live.cluster.topology);
    return deadEnds({ ...live, class: clusterClass }, goal, machines).length > 0;
  }

  /** Says so at once, and gives up only when something else has had time to install one. */
  private async checkNetworkPlugin(machines: Machine[], overdue: boolean): Promise<Readiness | undefined> {
    const { clock, timing } = this.endpoint.http.session;
    if (!lacksNetworkPlugin(machines)) return (this.unpluggedSince = undefined);
    const advice = installNetworkPlugin(this.operation.hints.addons === true);
    const isNews = this.unpluggedSince === undefined;
    this.unpluggedSince ??= this.movedAt;
    if (overdue || clock.now() - this.unpluggedSince >= timing.networkPlugin)
      return { state: "failed", reason: describeFailure(`it is not ready: ${NO_NETWORK_PLUGIN}.`, { advice }) };
    if (isNews) await this.operation.warn(`${NO_NETWORK_PLUGIN}. ${advice}`);
    return undefined;
  }
}
