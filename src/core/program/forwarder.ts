import type { dynamic } from "@pulumi/pulumi";

type Entry = { serve(kind: string, method: string, args: unknown[], config: unknown): unknown };

/**
 * Pulumi stores this object's text in every resource's state, and runs that text on refresh and destroy. So it
 * only loads the installed package, whose entry point must stay as it is for ever. It may capture nothing but `kind`.
 */
const forwarderTo = (kind: string): unknown => ({
  configure(this: Record<string, unknown>, request: { config: unknown }): void {
    for (const method of ["check", "diff", "create", "read", "update", "delete"]) {
      this[method] = (...args: unknown[]) => {
        // eslint-disable-next-line @typescript-eslint/no-require-imports
        const load = (require("module") as typeof import("module")).createRequire(process.cwd() + "/");
        return (load("pulumi-pcdk/provider") as Entry).serve(kind, method, args, request.config);
      };
    }
  },
});

const forwarders = new Map<string, unknown>();

/** One object a kind, because Pulumi serializes each object once. */
export function forwarder(kind: string): dynamic.ResourceProvider {
  if (!forwarders.has(kind)) forwarders.set(kind, forwarderTo(kind));
  return forwarders.get(kind) as dynamic.ResourceProvider;
}
