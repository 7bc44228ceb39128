import * as pulumi from "@pulumi/pulumi";
import type { Hints } from "../../core/hints";
import { warnOf } from "../../core/program/dependencies";
import { typeToken } from "../../core/program/forwarder";
import { type Inputs, withInputs } from "../../core/program/input";
import { keepKnownFromId } from "../../core/program/known";
import { kubeconfigOutput } from "../../core/program/lookup";
import { urnOf } from "../../core/program/options";
import { type Declaration, ManagedResource } from "../../core/program/resource";
import type { Session } from "../../core/session";
import { type Fields, own } from "../../core/values";
import type { ObjectRef } from "../../kube/id";
import type { ClusterCondition } from "../spec";
import { declareAddons, type WithAddons } from "./addons";

type KubeconfigReader = (id: string, connection: string | undefined, session: Session) => Promise<string | undefined>;

/** What makes a cluster one of a platform's, or of any ClusterClass. */
export interface ClusterKind {
  kind: Declaration["kind"];
  /** The type tokens of the components that it can move between without a diff. */
  parents: string[];
  parseId: (id: string) => ObjectRef | undefined;
  readKubeconfig: KubeconfigReader;
}

interface Declared extends WithAddons {
  connection?: pulumi.Input<string | null | undefined>;
  pools?: unknown;
}

/** The URNs that this cluster would have under each other kind of parent, or under none. */
function aliasesOf(
  { kind, parents }: ClusterKind,
  name: string,
  parent: pulumi.Resource | undefined,
): Promise<string>[] {
  const prefixes = ["", ...parents.map((type) => `${type}$`)];
  const tail = `${typeToken(kind)}::${name}`;
  const others = urnOf(name, typeToken(kind), parent).then((urn) => {
    const current = prefixes.findLast((prefix) => urn.endsWith(prefix + tail))!;
    const head = urn.slice(0, -(current + tail).length);
    return prefixes.filter((prefix) => prefix !== current).map((prefix) => head + prefix + tail);
  });
  return prefixes.slice(1).map((_prefix, index) => others.then((urns) => urns[index]!));
}

const byId = new WeakMap<object, ClusterBase>();

export abstract class ClusterBase extends ManagedResource {
  /** It stays known while an update is previewed, as do `id`, `name`, `uid` and `endpoint`. */
  declare readonly namespace: pulumi.Output<string>;
  declare readonly uid: pulumi.Output<string>;
  /** The URL of the cluster's Kubernetes API. */
  declare readonly endpoint: pulumi.Output<string>;
  declare readonly phase: pulumi.Output<string>;
  /** The version in the cluster's spec, without a "v". It changes when an upgrade starts. */
  declare readonly liveVersion: pulumi.Output<string>;
  /** The names of the failure domains that the cluster can use. */
  declare readonly failureDomains: pulumi.Output<string[]>;
  declare readonly conditions: pulumi.Output<ClusterCondition[]>;
  /** @internal */
  readonly declared: Declared;
  /** @internal Exported resources show no property that starts with "__". */
  readonly __parts: {
    /** What its `NodePool`s share with it. */
    hints: Inputs<Hints>;
    /** The resource that ends last: the cluster, or the wait for its workers. */
    last: pulumi.CustomResource;
    /** Those that are constructed before the program pauses. */
    nodePools: Promise<pulumi.Resource[]>;
    add(nodePool: pulumi.Resource): void;
  };
  private readonly attached: { pools: string[]; sizes: Map<string, number | null>; open: boolean };

  protected constructor(
    kind: ClusterKind,
    name: string,
    given: Declared,
    opts: pulumi.CustomResourceOptions = {},
    ofFleet: Inputs<Hints> = {},
  ) {
    const { addons, ...args } = given ?? {};
    if (addons != null && typeof addons !== "function")
      throw new pulumi.RunError(`cluster "${name}": addons must be a function that returns resources`);
    const hints = { ...ofFleet, ...(addons && { addons: true }) };
    const attached: ClusterBase["attached"] = { pools: [], sizes: new Map(), open: true };
    // NodePools are constructed after their cluster, so their names are sent once the program pauses.
    const closed = new Promise((resolve) => setImmediate(() => resolve((attached.open = false))));
    const nodePools = closed.then(() => attached.pools);
    const poolSizes = closed.then(() => (attached.sizes.size > 0 ? Object.fromEntries(attached.sizes) : undefined));
    const outputs = ["namespace", "uid", "endpoint", "phase", "liveVersion", "failureDomains", "conditions"];
    const aliases = [...(opts.aliases ?? []), ...aliasesOf(kind, name, opts.parent)];
    super({ kind: kind.kind, outputs, hints: { ...hints, nodePools, poolSizes } }, name, args, { ...opts, aliases });
    this.attached = attached;
    byId.set(this.id, this);
    this.declared = { connection: args.connection, pools: args.pools };

    keepKnownFromId(this, ["namespace", "uid"], kind.parseId);

    const kubeconfig = (): pulumi.Output<string> => kubeconfigOutput(this.id, args.connection, kind.readKubeconfig);
    const added: pulumi.Resource[] = [];
    function add(pool: pulumi.Resource): void {
      if (attached.open) added.push(pool);
      else if (ofFleet.gates) warnOf(pool, "it is constructed after an `await`, so no later wave waits for it.");
    }
    this.__parts = { hints, last: this, nodePools: closed.then(() => added), add };
    if (addons) this.__parts.last = declareAddons(this, name, kubeconfig(), addons);
  }

  /**
   * Resolves when the add-ons are deployed and the workers are ready, as far as `waitFor` asks for that. It stays known
   * while an update is previewed.
   */
  get ready(): pulumi.Output<boolean> {
    return this.__parts.last.id.apply(() => true);
  }

  /**
   * Tells the cluster how many machines a NodePool has, so that none of its own go before those come.
   * @internal
   */
  expect(pool: string, size: unknown): void {
    this.attached.sizes.set(pool, typeof size === "number" ? size : null);
  }

  /**
   * Tells the cluster that a NodePool declares this pool, so that moving it there deletes no machine.
   * @internal
   */
  attach(pool: string): Inputs<Hints> {
    if (!this.attached.open) return {};
    this.attached.pools.push(pool);
    const released = withInputs(
      [this.declared.pools],
      (pools: Fields | undefined) => !own(pools, pool),
    ) as pulumi.Input<boolean>;
    // A secret hint would not be sent, and this one tells nothing of a secret `pools`.
    return {
      attached: true,
      released: pulumi.Output.isInstance<boolean>(released) ? pulumi.unsecret(released) : released,
    };
  }
}

/** A Cluster, a component that wraps one, or the `id` of one, as from another stack. */
export type ReferenceTo<C> = C | { readonly cluster: C } | pulumi.Input<string>;

export function clusterIn(reference: ReferenceTo<ClusterBase>): ClusterBase | undefined {
  if (!pulumi.Resource.isInstance(reference)) return undefined;
  return reference instanceof ClusterBase ? reference : (reference as { cluster?: ClusterBase }).cluster;
}

/** The same, also for the `id` of a cluster of this program. */
export const clusterBehind = (reference: ReferenceTo<ClusterBase>): ClusterBase | undefined =>
  clusterIn(reference) ?? byId.get(reference as object);
