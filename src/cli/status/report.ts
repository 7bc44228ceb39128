import type { PoolStatus } from "../../core/common";
import type { Session } from "../../core/session";
import { describeWait, type Readiness } from "../../core/wait";
import type { Requester, SoakRecord } from "../../core/backend";

// `pcdk status --json` prints these, so their fields are a promise.

export interface Health {
  /** "unchecked": nothing shows as missing, but the server does not show everything. */
  state: "ready" | "waiting" | "failed" | "deleting" | "unchecked";
  reason?: string;
  /** Its controllers act on no change. */
  paused?: true;
}

export interface PoolReport extends PoolStatus, Health {
  name: string;
  autoscale?: { min?: number; max?: number };
  /** What a new machine of the pool gets. */
  version?: string;
  image?: string;
}

export interface MachineReport {
  name: string;
  pool?: string;
  controlPlane?: true;
  /** "old": its pool would build it differently now. Absent if the server does not say. */
  state?: "new" | "old" | "stuck";
  /** Such as "provisioning", "running" or "draining". */
  stage: string;
  createdAt?: string;
  version?: string;
  image?: string;
  cause?: string;
}

/** How far a wave is. */
export interface Rollout {
  /** "due": the next `up` changes it. "gate": its soak is over, and its gate has yet to pass. */
  state: "done" | "not ready" | "soaking" | "gate" | "held" | "due";
  /** When its soak ends, or the earliest end of its hold. */
  until?: string;
  /** What holds it. */
  reason?: string;
  /** Absent while its machines may be replaced. */
  nextWindow?: string;
}

export interface ClusterReport extends Health {
  name: string;
  uid: string;
  /** In the backend's own words. */
  phase: string;
  version: string;
  endpoint?: string;
  /** The Pulumi stack that owns it, as `project/stack`. */
  stack?: string;
  /** From the stack's state. */
  wave?: { fleet: string; name: string; index: number } & Partial<Rollout>;
  /** Where it has machines that are no pool. */
  controlPlane?: PoolStatus;
  pools: PoolReport[];
  /** A sentence for each machine that holds it up. */
  causes?: string[];
  machines?: MachineReport[];
}

/** With what a rollout is worked out from, and what is not printed. `now` is the server's time. */
export type ClusterReading = ClusterReport & { soak?: SoakRecord & { now: number } };

/** One server's clusters. */
export interface Reader {
  place: string;
  /** The one of that name, or all. A reader may add machines that were not asked for. */
  read(request: { name?: string; machines: boolean }): Promise<ClusterReading[]>;
}

/** `id` is that of one of its resources in the stack. */
export type OpenReader = (
  session: Session,
  target: { namespace?: string; connection?: string; id?: string },
) => Promise<Reader>;

export function healthFrom(readiness: Readiness, deleting = false): Health {
  if (deleting) return { state: "deleting" };
  if (readiness.state === "failed") return { state: "failed", reason: readiness.reason };
  if (readiness.state === "waiting") return { state: "waiting", reason: describeWait(readiness) };
  return readiness.unchecked ? { state: "unchecked", reason: readiness.unchecked } : { state: "ready" };
}

export const stackName = (owner: Requester | undefined): string | undefined =>
  owner && `${owner.project}/${owner.stack}`;
