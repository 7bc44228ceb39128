import type { WithAddons } from "../../capi/program/addons";
import type { ComponentOptions } from "../../capi/program/components";
import { FleetBase, type FleetKind } from "../../capi/program/fleet";
import type { FleetOf, LayerPools, Loose } from "../../capi/program/fleet-args";
import type { Args } from "../../core/program/args";
import type { ClusterOf, Pool } from "../spec";
import { Cluster, type ClusterArgs, PARENT_TYPES } from "./cluster";

interface Layer extends Args<Loose<Omit<ClusterOf<unknown>, "pools">>>, WithAddons {
  /** Worker pools by name. `null` removes one that an earlier layer has, which deletes its machines. */
  pools?: LayerPools<Pool>;
}

export type FleetArgs<
  Name extends string = string,
  Wave extends string = string,
  Named extends string = Wave,
> = FleetOf<Layer, Cluster, Name, Wave, Named>;

const KIND: FleetKind<Cluster> = {
  type: PARENT_TYPES.fleet,
  create: (name, args, opts, hints) => new Cluster(name, args as ClusterArgs, opts, hints),
};

/** Many PCD-K clusters with shared defaults, changed wave by wave. */
export class Fleet<
  Name extends string = string,
  Wave extends string = string,
  Named extends string = Wave,
> extends FleetBase<Cluster, Name> {
  constructor(name: string, args: FleetArgs<Name, Wave, Named>, opts?: ComponentOptions) {
    super(KIND, name, args, opts);
  }
}
