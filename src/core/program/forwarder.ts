import * as pulumi from "@pulumi/pulumi";

/**
 * Pulumi stores this text in every resource's state, and runs it on refresh and destroy. So it only loads the
 * installed package, whose entry point must stay as it is for ever.
 */
const forwarderTo = (kind: string): string => `exports.handler = () => ({ configure({ config }) {
  const load = require("module").createRequire(process.cwd() + "/");
  for (const method of ["check", "diff", "create", "read", "update", "delete"])
    this[method] = (...args) => load("pulumi-pcdk/provider").serve(${JSON.stringify(kind)}, method, args, config);
} });`;

export const typeToken = (type: string): string => `pulumi-nodejs:dynamic/${type}`;

/**
 * A `pulumi.dynamic.Resource` whose provider is text already. That class's constructor only serializes a closure,
 * which takes a third of a second in every run.
 */
export abstract class ForwardedResource extends pulumi.CustomResource {
  protected constructor(kind: string, name: string, inputs: object, opts: pulumi.CustomResourceOptions, type = kind) {
    // For its report of leaked promises, the SDK records three source-mapped stacks for each property: 12 ms a cluster.
    const { stackTraceLimit } = Error;
    if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) Error.stackTraceLimit = 0;
    try {
      super(typeToken(type), name, { ...inputs, __provider: forwarderTo(kind) }, opts);
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  }
}

Object.setPrototypeOf(ForwardedResource.prototype, pulumi.dynamic.Resource.prototype);
