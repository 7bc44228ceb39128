import type { KubeObject } from "../../kube/object";

/** In the order in which a machine passes through them. "failed" is never retried: only a new Machine helps. */
export type MachineStage =
  | "waiting for bootstrap data"
  | "provisioning"
  | "waiting for its Node"
  | "not ready"
  | "running"
  | "draining"
  | "deleting"
  | "failed";

/** A Machine, in no API version. Times are in milliseconds since 1970. */
export interface Machine extends KubeObject {
  /** Empty for a machine of the control plane, or of no pool. */
  pool: string;
  controlPlane: boolean;
  stage: MachineStage;
  createdAt?: number;
  /** When it entered its stage. */
  since?: number;
  /** The deepest known reason why it is still in that stage, on one line. */
  cause?: string;
  awaitsNetworkPlugin?: boolean;
  /** Whether it is built as its pool now asks. Cluster API says so from 1.9. */
  upToDate?: boolean;
  /** Without a "v". */
  version?: string;
  node?: string;
  /** False also if it has no Node. Absent if Cluster API cannot see its Node. */
  nodeReady?: boolean;
  /** Only KubeadmControlPlane says, and only of a stacked etcd. */
  etcdHealthy?: boolean;
  paused?: boolean;
  /** The annotations that hold up its deletion until someone removes them. */
  deletionHooks?: string[];
  /** The one in force for it, which may be its class's. */
  drainTimeout?: string;
  skipsDrain?: boolean;
  /** The infrastructure provider's object. */
  infrastructure?: { kind: string; name: string };
  /** Known only for OpenStack. */
  image?: string;
}

/** What the OpenStack provider knows of the server behind a Machine. */
export interface Server extends KubeObject {
  image?: string;
  /** The provider has given up on it. */
  failed: boolean;
  cause?: string;
}

/** A cluster's machines, as far as this login may read them. */
export interface MachineListing {
  machines: Machine[];
  /** A sentence for each thing that could not be read. They are the same for every cluster of a connection. */
  hidden: string[];
}

export const isBooting = ({ stage }: Machine): boolean => stage === "provisioning" || stage === "failed";

/** Each source is closer to the cause than the one before: the Machine, the provider's object, Nova's fault. */
export function withServer(machine: Machine, server: Server | undefined, fault?: string): Machine {
  const known = { ...machine, image: server?.image };
  if (!isBooting(machine)) return known;
  const stage = server?.failed || fault ? "failed" : machine.stage;
  return { ...known, stage, cause: fault ?? server?.cause ?? machine.cause };
}
