import type { Owner, Requester } from "../../core/backend";
import { isRequester, parseOwner } from "../../core/owner";
import { own } from "../../core/values";
import { OWNER_ANNOTATION } from "../../kube/owner";
import type { Pool } from "../spec";
import type { WireCluster, WirePool } from "./wire";

// `machineAnnotations` is the only place in NVKE that can record an owner, and it is fixed at creation.

interface Annotated {
  machineAnnotations?: Record<string, string> | null;
}

export const ownerIn = (machines: Annotated | undefined): Owner | undefined =>
  parseOwner(own(machines?.machineAnnotations ?? undefined, OWNER_ANNOTATION));

export const wasAddedBy = (pool: WirePool, requester: Requester | undefined): boolean =>
  requester !== undefined && isRequester(ownerIn(pool), requester);

export const withOwner = <T extends Annotated>(machines: T, owner: Owner): T => ({
  ...machines,
  machineAnnotations: { ...machines.machineAnnotations, [OWNER_ANNOTATION]: JSON.stringify(owner) },
});

/** Whether `pool` is the one that `declared` speaks of. In a cluster made elsewhere the name is all there is to go by. */
export const isDeclaredPool = (cluster: WireCluster, pool: WirePool, declared: Pool): boolean =>
  Boolean(declared.adopt) || ownerIn(pool) !== undefined || ownerIn(cluster.controlPlaneConfig) === undefined;
