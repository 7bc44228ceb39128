import type * as pulumi from "@pulumi/pulumi";
import type { CommonSpec } from "../../core/common";
import type { Hints } from "../../core/hints";
import type { Args, Narrowed, OnceInferred } from "../../core/program/args";
import type { Inputs } from "../../core/program/input";
import { keepKnown } from "../../core/program/known";
import { parseId } from "../../kube/id";
import type { WithAddons } from "../program/addons";
import { ClusterBase, type ClusterKind, type ReferenceTo } from "../program/cluster";
import type { ComponentOptions } from "../program/components";
import { FleetBase, type FleetKind } from "../program/fleet";
import type { FleetOf, LayerPools, Loose } from "../program/fleet-args";
import { NodePoolBase } from "../program/node-pool";
import type { PoolOptions, PoolSize } from "../spec";
import type { AnyClass, ClassTypes, ClusterOf, MachinePool, MachinePoolOptions, Pool, PoolTemplate } from "./spec";

// These have names, since the compiler's messages would spell out an intersection.
interface PoolFields<C extends ClassTypes> extends PoolOptions, PoolTemplate<C> {}
interface NodePoolFields<C extends ClassTypes> extends PoolFields<C>, Omit<CommonSpec, "adopt"> {}
type SizedPool<C extends ClassTypes> = PoolSize & PoolFields<C>;
type SizedMachinePool<C extends ClassTypes> = PoolSize & MachinePoolOptions<C>;

type ClassOf<C extends ClassTypes> = OnceInferred<C, C, AnyClass>;

/** `variables` is required if one of them is. */
export type ClusterArgs<C extends ClassTypes = AnyClass> = Args<
  ClusterOf<SizedPool<ClassOf<C>>, SizedMachinePool<ClassOf<C>>, ClassOf<C>>
> &
  WithAddons &
  (Record<string, never> extends ClassOf<C>["variables"] ? unknown : { variables: unknown });

const FLEET: FleetKind<Cluster> = {
  type: "capi:index:Fleet",
  create: (name, args, opts, hints) => new Cluster(name, args as ClusterArgs, opts, hints),
};

const CLUSTER: ClusterKind = {
  kind: "capi:Cluster",
  parents: [FLEET.type],
  parseId,
  readKubeconfig: async (id, connection, session) =>
    (await import("./reads.js")).readKubeconfig(session, id, connection),
};

/** A Kubernetes cluster of any ClusterClass, on a management cluster that runs Cluster API. `C` is from `pcdk class types`. */
export class Cluster<C extends ClassTypes = AnyClass> extends ClusterBase {
  /** Only for the compiler, which would otherwise take a PCD-K cluster for one of these. */
  declare private readonly isCapiCluster: never;

  constructor(name: string, args: ClusterArgs<C>, opts?: pulumi.CustomResourceOptions);
  /** @internal */
  constructor(name: string, args: ClusterArgs<C>, opts: pulumi.CustomResourceOptions, hints: Inputs<Hints>);
  constructor(name: string, args: ClusterArgs<C>, opts?: pulumi.CustomResourceOptions, hints?: Inputs<Hints>) {
    super(CLUSTER, name, args, opts, hints);
    // The infrastructure's provider chooses the endpoint after the create, so the id cannot hold it.
    keepKnown(this, "endpoint", args?.connection, async (id, connection, session) =>
      (await import("./reads.js")).readEndpoint(session, id, connection),
    );
  }
}

export type ClusterReference = ReferenceTo<Cluster>;

export type NodePoolArgs<C extends ClassTypes = AnyClass> = Args<PoolSize & NodePoolFields<ClassOf<C>>> & {
  /** The cluster, or its `id`. For another cluster the pool is created there, then deleted here. */
  cluster: ClusterReference;
};

/** One pool of a cluster, from this stack or another. It follows the cluster's variables and version. */
export class NodePool<C extends ClassTypes = AnyClass> extends NodePoolBase {
  constructor(name: string, args: Narrowed<NodePoolArgs<C>>, opts?: pulumi.CustomResourceOptions);
  constructor(name: string, args: NodePoolArgs<C>, opts?: pulumi.CustomResourceOptions) {
    super("capi:NodePool", name, args, opts);
  }
}

/** Layers merge, so each may unset any field of a variable. */
type LooseFields<T> = { [Key in keyof T]?: LooseValue<T[Key]> | null };
type LooseValue<T> = T extends unknown[] ? T : T extends object ? LooseFields<T> : T;
type InLayer<C extends ClassTypes> = Pick<C, "class" | "poolClass" | "machinePoolClass"> & {
  variables: LooseFields<C["variables"]>;
};

interface LayerOfPools<C extends ClassTypes> {
  /** The worker pools, by name. `null` removes one that an earlier layer has, which deletes its machines. */
  pools?: LayerPools<Pool<C>>;
  /** The same for the pools that a cloud's scaling group runs. */
  machinePools?: LayerPools<MachinePool<C>>;
}

type Layer<C extends ClassTypes> = Args<Loose<Omit<ClusterOf<unknown, unknown, InLayer<C>>, keyof LayerOfPools<C>>>> &
  LayerOfPools<InLayer<C>> &
  WithAddons;

export type FleetArgs<
  C extends ClassTypes = AnyClass,
  Name extends string = string,
  Wave extends string = string,
  Named extends string = Wave,
> = FleetOf<Layer<ClassOf<C>>, Cluster, Name, Wave, Named>;

/**
 * Many clusters with shared defaults, changed and upgraded wave by wave. TypeScript infers all type arguments or none, so
 * with `C` the names are checked only if they follow it, as in `Fleet<QuickStart, "edge" | "shop", "canary" | "rest">`.
 */
export class Fleet<
  C extends ClassTypes = AnyClass,
  Name extends string = string,
  Wave extends string = string,
  Named extends string = Wave,
> extends FleetBase<Cluster, Name> {
  constructor(name: string, args: FleetArgs<C, Name, Wave, Named>, opts?: ComponentOptions) {
    super(FLEET, name, args, opts);
  }
}
