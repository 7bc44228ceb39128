import * as pulumi from "@pulumi/pulumi";
import type { PoolStatus } from "../common";
import type { Hints } from "../hints";
import type { FinalOptions } from "../lifecycle/state";
import { copy, type Fields, same } from "../values";
import { ForwardedResource, typeToken } from "./forwarder";
import { type Inputs, mergeInputs, plainJson, secretPaths } from "./input";
import { checkUnderMocks, isMocked } from "./mocks";
import { afterTransformations, afterTransforms, type Finish, urnOf } from "./options";
import { asProperties, readOnUse, readsOutputsOnUse } from "./outputs";
import { Report, REPORTED_OUTPUTS } from "./report";

type Options = pulumi.CustomResourceOptions;

export interface Declaration {
  /** Such as "pcd:Cluster". It is part of the type token and of the forwarder, so it never changes. */
  kind: `${string}:${string}`;
  /** The outputs beside `name` and `poolStatus` that are not inputs too. */
  outputs: string[];
  hints?: Inputs<Hints>;
  /** For a pool: its cluster, if it was given that resource. */
  cluster?: ManagedResource;
  /** For a pool: its size, for the pools that hand over to it. */
  size?: { replicas: unknown; autoscale: unknown };
  /** Has the last word on the options. It returns them as they are if it has nothing to change. */
  adjust?: (opts: Options) => Options;
}

function organization(): string | undefined {
  try {
    return pulumi.getOrganization();
  } catch {
    // An old CLI names none, and nor do mocks by default.
    return undefined;
  }
}

/** The options that the provider acts on. The engine gives a transform "" and `false` for those that are not set. */
function forProvider({ deleteBeforeReplace, retainOnDelete, customTimeouts }: Options): FinalOptions | undefined {
  const { create, update, delete: remove } = customTimeouts ?? {};
  const timeouts = { create: create || undefined, update: update || undefined, delete: remove || undefined };
  const options = copy({
    deleteBeforeReplace: deleteBeforeReplace || undefined,
    retainOnDelete: retainOnDelete || undefined,
    customTimeouts: same(timeouts, {}) ? undefined : timeouts,
  });
  return same(options, {}) ? undefined : options;
}

const withSecretState = (opts: Options): Options =>
  opts.additionalSecretOutputs?.includes("__state")
    ? opts
    : { ...opts, additionalSecretOutputs: [...(opts.additionalSecretOutputs ?? []), "__state"] };

/** The program's side of every resource. It tells the provider what Pulumi does not. */
export abstract class ManagedResource extends ForwardedResource {
  /** The name on the server. */
  declare readonly name: pulumi.Output<string>;
  /** Each declared pool's machine counts, as of the last `up` or refresh. */
  declare readonly poolStatus: pulumi.Output<Record<string, PoolStatus>>;
  /** @internal Exported resources show no property that starts with "__". */
  readonly __registration: { opts: Options; key?: string };

  protected constructor(
    { kind, outputs, hints = {}, cluster, size, adjust = (opts) => opts }: Declaration,
    name: string,
    args: object,
    opts: Options = {},
  ) {
    const given = (args ?? {}) as Fields;
    const inputs = { ...given, name: mergeInputs(name, given.name ?? undefined) };
    if (isMocked()) checkUnderMocks(kind, name, inputs);
    const registration: ManagedResource["__registration"] = { opts };
    const finish: Finish<Options> = ({ props: { __options: earlier, ...props }, opts }) => {
      registration.opts = withSecretState(adjust(opts));
      const __options = forProvider(opts);
      if (registration.opts === opts && same(earlier, __options)) return undefined;
      return { props: { ...props, ...(__options && { __options }) }, opts: registration.opts };
    };
    const report = Report.current();
    const urn = urnOf(name, typeToken(kind), opts.parent);
    const secrets = secretPaths(inputs);
    // One string, since the SDK and the engine work on each value of a tree.
    const __pcdk = plainJson({
      organization: organization(),
      project: pulumi.getProject(),
      stack: pulumi.getStack(),
      name,
      urn: report ? urn.then((known) => afterTransforms(known, finish).then(() => known)) : urn,
      secrets,
      hints,
      options: {
        declared: inputs,
        fromOutputs: Object.keys(given).filter((key) => pulumi.Output.isInstance(given[key])),
        defaultName: given.name == null || undefined,
        declarations: report?.file,
        preview: pulumi.runtime.isDryRun(),
        parallel: Number(process.env.PULUMI_NODEJS_PARALLEL) || undefined,
      },
    });
    const names = ["poolStatus", ...outputs, ...(report?.file ? REPORTED_OUTPUTS : [])];
    const props = { ...asProperties(readsOutputsOnUse() ? [] : names), ...inputs, __pcdk };
    const first = finish({ props, opts }) ?? { props, opts };
    super(kind, name, first.props, afterTransformations(first.opts, finish));
    readOnUse(
      this,
      typeToken(kind),
      name,
      names.filter((output) => !Object.hasOwn(this, output)),
    );
    registration.key = report?.add(this, urn, { kind, name, cluster: cluster?.__registration.key });
    if (size) {
      report?.addInputs(registration.key!, { size: { name: inputs.name, ...size } });
      report?.addInputs(registration.key!, { clusterInput: given.cluster });
    } else if (hints.wave) {
      report?.addInputs(registration.key!, { member: { inputs, secrets, hints: { wave: hints.wave } } });
    }
    this.__registration = registration;
  }
}
