import type { Operation } from "../../core/backend";
import { messageOf } from "../../core/errors";
import { parseReply, urlPath } from "../../core/http/client";
import { hasStatus, isTransient } from "../../core/http/error";
import type { Permit } from "../../core/safety/permit";
import { CLUSTER_DEFAULTS, type Edit, POOL_DEFAULTS } from "../model/fields";
import { wasAddedBy } from "../model/ownership";
import { newPool, patchFor } from "../model/requests";
import { type Live, poolNamed, wireCluster, wirePool } from "../model/wire";
import type { ClusterSpec, Pool } from "../spec";
import type { Api } from "./api";

export const DELETED_OUTSIDE = "it was deleted outside Pulumi";

/**
 * NVKE has no guards and no idempotency keys, so each attempt reads first and sends only what is still missing.
 * That makes it safe to try again after a lost answer, and for as long as a running operation holds the lock.
 */
export class Writer {
  constructor(
    private readonly api: Api,
    private readonly clusterID: string,
    _permit: Permit,
    private readonly operation: Operation<ClusterSpec, Live>,
  ) {}

  async patchCluster(edits: Edit[]): Promise<void> {
    if (edits.length === 0) return;
    await this.persist("the change", async () => {
      const cluster = await this.api.cluster(this.clusterID);
      if (!cluster) throw new Error(DELETED_OUTSIDE);
      const body = patchFor(CLUSTER_DEFAULTS, cluster, edits);
      if (body)
        parseReply(wireCluster, await this.api.send({ method: "PATCH", path: urlPath`/clusters/${cluster.id}`, body }));
    });
  }

  async patchPool(name: string, edits: Edit[]): Promise<void> {
    if (edits.length === 0) return;
    await this.persist(`the change to pool "${name}"`, async () => {
      const pool = poolNamed({ pools: await this.api.pools(this.clusterID) }, name);
      if (!pool) throw new Error(DELETED_OUTSIDE);
      const body = patchFor(POOL_DEFAULTS, pool, edits);
      if (body)
        parseReply(wirePool, await this.api.send({ method: "PATCH", path: urlPath`/nodePools/${pool.id}`, body }));
    });
  }

  async addPool(name: string, declared: Pool): Promise<void> {
    const { api, clusterID } = this;
    await this.persist(`the new pool "${name}"`, async () => {
      const pools = await api.pools(clusterID);
      const existing = poolNamed({ pools }, name);
      if (existing && !wasAddedBy(existing, this.operation.owner) && !declared.adopt)
        throw new Error("someone else has just added one of that name");
      if (existing) return undefined;
      if (pools.some((pool) => pool.name === name)) return "one of that name is still being deleted";
      const body = { clusterID, ...newPool(name, declared, this.operation.owner) };
      parseReply(wirePool, await api.send({ method: "POST", path: "/nodePools", body }));
      return undefined;
    });
    await this.patchPool(name, declared.maxSurge ? [{ path: ["maxSurge"], to: declared.maxSurge }] : []);
  }

  /** `attempt` may return a reason to try again later. */
  private persist(subject: string, attempt: () => Promise<string | void>): Promise<void> {
    return this.operation.until(async () => {
      const detail = await attempt().catch((error: unknown) => {
        if (hasStatus(error, 409) || isTransient(error)) return messageOf(error);
        throw new Error(`${subject} failed: ${messageOf(error)}`);
      });
      return detail ? { state: "waiting", awaited: `${subject} is not accepted`, detail } : { state: "ready" };
    });
  }
}
