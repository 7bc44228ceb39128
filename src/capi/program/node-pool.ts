import type * as pulumi from "@pulumi/pulumi";
import { type Declaration, ManagedResource } from "../../core/program/resource";
import { type ClusterBase, clusterBehind, clusterIn, type ReferenceTo } from "./cluster";

interface Declared {
  cluster: ReferenceTo<ClusterBase>;
  name?: unknown;
  connection?: unknown;
  replicas?: unknown;
  autoscale?: unknown;
}

export abstract class NodePoolBase extends ManagedResource {
  declare readonly clusterName: pulumi.Output<string>;

  protected constructor(kind: Declaration["kind"], name: string, args: Declared, opts?: pulumi.CustomResourceOptions) {
    const cluster = clusterIn(args?.cluster);
    const pool = args?.name ?? name;
    const hints = typeof pool === "string" ? cluster?.attach(pool) : undefined;
    const inProgram = clusterBehind(args?.cluster);
    if (typeof pool === "string") inProgram?.expect(pool, args.replicas ?? (args.autoscale as { min?: unknown })?.min);
    const inputs = cluster
      ? { ...args, cluster: cluster.id, connection: args.connection ?? cluster.declared.connection }
      : args;
    const all = { ...inProgram?.__parts.hints, ...hints };
    const size = { replicas: args?.replicas, autoscale: args?.autoscale };
    super({ kind, outputs: ["clusterName"], hints: all, cluster: inProgram, size }, name, inputs, opts);
    inProgram?.__parts.add(this);
  }
}
