/* eslint-disable @typescript-eslint/no-require-imports -- Up here, since a comment in the forwarder goes into state. */
import * as pulumi from "@pulumi/pulumi";

type Entry = { serve(kind: string, method: string, args: unknown[], config: unknown): unknown };

/**
 * Pulumi stores this object's text in every resource's state, and runs that text on refresh and destroy. So it only
 * loads the installed package, whose entry point must never change. It may capture no variable but `kind`.
 */
const forwarderTo = (kind: string): unknown => ({
  configure(this: Record<string, unknown>, request: { config: unknown }): void {
    const load = (require("module") as typeof import("module")).createRequire(process.cwd() + "/");
    for (const method of ["check", "diff", "create", "read", "update", "delete"]) {
      this[method] = (...args: unknown[]) =>
        (load("pulumi-pcdk/provider") as Entry).serve(kind, method, args, request.config);
    }
  },
});

const forwarders = new Map<string, unknown>();

/** One object for each kind, because Pulumi serializes an object only once. */
function forwarder(kind: string): pulumi.dynamic.ResourceProvider {
  if (!forwarders.has(kind)) forwarders.set(kind, forwarderTo(kind));
  return forwarders.get(kind) as pulumi.dynamic.ResourceProvider;
}

export const typeToken = (type: string): string => `pulumi-nodejs:dynamic/${type}`;

/** A dynamic resource that the installed package serves. `kind` and `type` are written "module:Type". */
export abstract class ForwardedResource extends pulumi.dynamic.Resource {
  protected constructor(kind: string, name: string, inputs: object, opts: pulumi.CustomResourceOptions, type = kind) {
    const [module, typeName] = type.split(":");
    super(forwarder(kind), name, { ...inputs }, opts, module, typeName);
  }
}
