import type { z } from "zod";
import type { PlanContext, PreflightContext } from "../core/backend";
import type { CommonSpec, Named } from "../core/common";
import type { Problem } from "../core/inputs";
import type { Change } from "../core/plan/change";
import type { Session } from "../core/session";
import type { Fields } from "../core/values";
import type { ObjectRef } from "../kube/id";
import type { Endpoint } from "./client/connection";
import type { Cluster, Live, Pool, Topology } from "./model/cluster";
import type { CapiChange, Demand } from "./model/edits";
import type { FlavorRules } from "./model/rules";

export type NodePoolSpec = Named<CommonSpec & { cluster: string }>;

/** A NodePool's inputs that describe the pool itself. */
export function poolIn<Spec extends NodePoolSpec>(spec: Spec): Omit<Spec, Exclude<keyof NodePoolSpec, "adopt">> {
  const {
    name: _name,
    cluster: _cluster,
    connection: _connection,
    waitFor: _wait,
    timeouts: _timeouts,
    ...pool
  } = spec;
  return pool;
}

export interface PreflightRequest<E> extends Omit<PreflightContext<unknown>, "spec" | "replacing"> {
  connection: E;
  name: string;
  version: string;
  /** For a create: the class that the program names, if it does. */
  class?: Pick<Topology, "class" | "classNamespace">;
  /** The cluster's variables, afterwards. */
  variables: Fields;
  /** For each stage of writes, in order, what each pool asks for. */
  stages: Demand[][];
  /** For a change that may replace any machine, and so names no pool: each pool as it is now. */
  mayRoll?: Demand[];
}

/**
 * A kind of cluster, in clusterctl's sense of the word: a platform's, or any ClusterClass. It translates a program's
 * inputs to a topology and back, and says how to reach the server.
 */
export interface ClusterFlavor<Spec extends Named<CommonSpec>, PoolSpec extends NodePoolSpec, E extends Endpoint> {
  rules: FlavorRules;
  /** Whether a variable changes by server-side apply, where the API version allows. Default: by JSON Patch. */
  appliesVariables?: boolean;
  parseId(id: string): ObjectRef | undefined;
  /** Whether the cloud can carry out a change. Throws a `Refusal` if not; what it returns goes into the plan's record. */
  preflight?(request: PreflightRequest<E>): Promise<Fields | void>;

  cluster: {
    schema: z.ZodType;
    problems(spec: Spec): Problem[];
    /** The inputs that `connect` needs. */
    address(spec: Spec): unknown[];
    connect(spec: Spec, session: Session): Promise<E>;
    formatId(cluster: Cluster, spec: Spec, connection: E): string;
    /** `other` is the spec that it will be compared with. With `halfWritten`, `spec` blends old and new inputs. */
    toTopology(spec: Spec, options?: { other?: Spec; halfWritten?: boolean; connection?: E }): Topology;
    toInputs(observed: Topology, declared: Spec, cluster: Cluster): Spec;
    /** What needs a new cluster, beside a new name. */
    replacements(olds: Spec, news: Spec, live: Live | undefined): Pick<Change, "fields" | "unchecked" | "alongside">[];
    /** The flavor's own rules, over the whole plan. */
    review?(changes: CapiChange[], olds: Spec, news: Spec, context: PlanContext<Live>): CapiChange[];
    warnings?(news: Spec, context: PlanContext<Live>): string[];
  };

  nodePool: {
    schema: z.ZodType;
    /** Beside those that a pool has in all flavors. */
    problems?(spec: PoolSpec): Problem[];
    connect(spec: PoolSpec, session: Session): Promise<E>;
    toPool(spec: PoolSpec): Pool;
    toInputs(pool: Pool): Partial<PoolSpec>;
    /** Fills in what the pool takes from its cluster: when it is created, or when it stops overriding `before`. */
    withDefaults?(cluster: Cluster, pool: Pool, before?: Pool): Pool;
  };
}
