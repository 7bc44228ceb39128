import * as pulumi from "@pulumi/pulumi";
import type { WithAddons } from "../../capi/program/addons";
import { type ComponentOptions, forClusters, SIZES, withFinalOptions } from "../../capi/program/components";
import type { OptionalSize, PoolOptions, PoolSize } from "../../capi/spec";
import type { NotBoth, Refused } from "../../core/common";
import type { Args, PoolMap } from "../../core/program/args";
import { mergeInputs, withInputs } from "../../core/program/input";
import { entriesOf, type Fields, isFields } from "../../core/values";
import type { ClusterMachines, ClusterOf, ClusterOptions, Network, Pool, PoolMachines } from "../spec";
import { Cluster, type ClusterArgs, PARENT_TYPES } from "./cluster";

type NotInByoh<T> = { [Key in keyof T]?: Refused<"does not apply to BYOH"> };

interface Spread {
  /** Makes one pool `<name>-<domain>` of this size in each failure domain. Removing a domain deletes its pool. */
  spread?: string[];
}

type SpreadPool = Pool & Spread & OptionalSize;
type OneDomain = NotBoth<"spread", "failureDomain", "spread or failureDomain, not both">;

interface OpenStackSpec extends Omit<ClusterOf<unknown>, "infrastructure" | "pools"> {
  network: Network;
  /** Merged under every pool. Default: none. A change does what it would do in each pool. */
  poolDefaults?: SpreadPool & OneDomain;
}

export type OpenStackClusterArgs = Args<OpenStackSpec> &
  WithAddons & {
    /** Worker pools by name. Default: none. Adding one adds machines, and removing one deletes its machines. */
    pools?: PoolMap<SpreadPool, OneDomain, "spread">;
  };

type ByohPool = PoolSize & PoolOptions & NotInByoh<PoolMachines>;

interface ByohSpec extends ClusterOptions, NotInByoh<ClusterMachines> {
  /** Worker pools by name; each machine takes one free host. Default: none. Removing one frees its hosts. */
  pools?: Record<string, ByohPool>;
}

export type ByohClusterArgs = Args<ByohSpec> & WithAddons;

abstract class Preset extends pulumi.ComponentResource {
  readonly cluster: Cluster;
  /** The cluster's id. Its other outputs are on `cluster`. */
  readonly id: pulumi.Output<string>;
  readonly name: pulumi.Output<string>;
  readonly endpoint: pulumi.Output<string>;

  protected constructor(type: string, name: string, args: unknown, opts?: ComponentOptions) {
    const final = withFinalOptions(opts);
    super(type, name, {}, final.given);
    this.cluster = new Cluster(name, args as ClusterArgs, forClusters(this, final.opts));
    this.id = this.cluster.id;
    this.name = this.cluster.name;
    this.endpoint = this.cluster.endpoint;
    this.registerOutputs();
  }

  /** The cluster's `ready`. */
  get ready(): pulumi.Output<boolean> {
    return this.cluster.ready;
  }
}

function spreadPools(cluster: string, pools: [string, Pool & Spread][], spreads: unknown[]): Fields {
  const problems: string[] = [];
  const entries = pools.flatMap(([name, given], index): [string, unknown][] => {
    if (!isFields(given)) return [[name, given]];
    const { spread: _spread, ...pool } = given as Pool & Spread;
    const domains = spreads[index];
    if (domains === undefined || domains === null) return [[name, pool]];
    if (pool.failureDomain != null) problems.push(`pools.${name}.spread cannot be set together with failureDomain`);
    if (!Array.isArray(domains) || domains.length === 0)
      problems.push(`pools.${name}.spread must list at least one failure domain`);
    const suffix = (domain: unknown): string =>
      String(domain)
        .trim()
        .toLowerCase()
        .replace(/[^a-z\d]+/g, "-");
    return (Array.isArray(domains) ? domains : []).map((domain: unknown) => [
      `${name}-${suffix(domain)}`,
      { ...pool, failureDomain: domain },
    ]);
  });
  const names = entries.map(([name]) => name);
  for (const name of new Set(names.filter((name, index) => names.indexOf(name) !== index))) {
    problems.push(`pools.${name} is declared twice, once at least through spread`);
  }
  if (problems.length > 0) throw new pulumi.RunError(`cluster "${cluster}": ${problems.join("; ")}`);
  return Object.fromEntries(entries);
}

function expandPools(cluster: string, { pools, poolDefaults }: OpenStackClusterArgs): unknown {
  return withInputs([pools], (given: Fields | undefined) => {
    if (!isFields(given)) return given;
    const declared = entriesOf(given).filter(([, pool]) => pool != null);
    const merged = declared.map(([, pool]) => mergeInputs(poolDefaults ?? undefined, pool, SIZES));
    return withInputs(merged, (...known: (Pool & Spread)[]) => {
      const spreads = known.map((pool) =>
        Array.isArray(pool?.spread) ? withInputs(pool.spread, (...domains) => domains) : pool?.spread,
      );
      const named = declared.map(([name], index): [string, Pool] => [name, known[index]!]);
      return withInputs(spreads, (...domains) => spreadPools(cluster, named, domains));
    });
  });
}

/** A cluster on OpenStack, with defaults for its pools and pools that spread over failure domains. */
export class OpenStackCluster extends Preset {
  constructor(name: string, args: OpenStackClusterArgs, opts?: ComponentOptions) {
    const { poolDefaults: _defaults, ...cluster } = args;
    super(PARENT_TYPES.openStack, name, { ...cluster, pools: expandPools(name, args) }, opts);
  }
}

/** A cluster on your own hosts. Its preview warns when there are too few free ones. */
export class ByohCluster extends Preset {
  constructor(name: string, args: ByohClusterArgs, opts?: ComponentOptions) {
    super(PARENT_TYPES.byoh, name, { ...args, infrastructure: { type: "byoh" } }, opts);
  }
}
