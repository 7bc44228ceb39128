import * as pulumi from "@pulumi/pulumi";
import type { PoolStatus } from "../common";
import type { Hints } from "../hints";
import type { Fields } from "../values";
import { ForwardedResource, typeToken } from "./forwarder";
import { type Inputs, mergeInputs, plainJson, secretPaths } from "./input";
import { checkUnderMocks, isMocked } from "./mocks";

export interface Declaration {
  /** Such as "pcd:Cluster". It is part of the type token and of the forwarder, so it never changes. */
  kind: `${string}:${string}`;
  /** The outputs beside `name` and `poolStatus` that are not inputs too. */
  outputs: string[];
  hints?: Inputs<Hints>;
}

/** A plain promise: as an Output, the parent's URN would make us depend on all its children. */
export function urnOf(name: string, type: string, parent: pulumi.Resource | undefined): Promise<string> {
  return new Promise((resolve) => pulumi.createUrn(name, type, parent).apply(resolve));
}

function organization(): string | undefined {
  try {
    return pulumi.getOrganization();
  } catch {
    // An old CLI names none, and nor do mocks by default.
    return undefined;
  }
}

/** The program's side of every resource. It tells the provider what Pulumi does not. */
export abstract class ManagedResource extends ForwardedResource {
  /** The name on the server. */
  declare readonly name: pulumi.Output<string>;
  /** Each declared pool's machine counts, as of the last `up` or refresh. */
  declare readonly poolStatus: pulumi.Output<Record<string, PoolStatus>>;

  protected constructor(
    { kind, outputs, hints = {} }: Declaration,
    name: string,
    args: object,
    opts: pulumi.CustomResourceOptions = {},
  ) {
    const given = (args ?? {}) as Fields;
    const inputs = {
      ...given,
      name: mergeInputs(name, given.name ?? undefined),
      timeouts: mergeInputs(opts.customTimeouts, given.timeouts ?? undefined),
    };
    if (isMocked()) checkUnderMocks(kind, name, inputs);
    const __pcdk = {
      organization: organization(),
      project: pulumi.getProject(),
      stack: pulumi.getStack(),
      name,
      urn: urnOf(name, typeToken(kind), opts.parent),
      secrets: secretPaths(inputs),
      hints,
      deleteBeforeReplace: opts.deleteBeforeReplace,
      options: {
        declared: plainJson(inputs),
        preview: pulumi.runtime.isDryRun(),
        parallel: Number(process.env.PULUMI_NODEJS_PARALLEL) || undefined,
      },
    };
    const placeholders = Object.fromEntries(["poolStatus", ...outputs].map((output) => [output, undefined]));
    const additionalSecretOutputs = [...(opts.additionalSecretOutputs ?? []), "__state"];
    super(kind, name, { ...placeholders, ...inputs, __pcdk }, { ...opts, additionalSecretOutputs });
  }
}
