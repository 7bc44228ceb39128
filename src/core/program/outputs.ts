import * as pulumi from "@pulumi/pulumi";
import { isMocked } from "./mocks";
import { withoutTransformations } from "./options";

// The SDK records four stack traces for each property of each resource, which is most of what a preview without
// changes costs. So an output is made when the program first uses it.

/** `stored` gives the output as it was before this call. */
export function deriveOutput<T>(
  resource: pulumi.Resource,
  name: string,
  derive: (stored: () => pulumi.Output<T>) => unknown,
): void {
  const earlier = Object.getOwnPropertyDescriptor(resource, name);
  const stored = (): pulumi.Output<T> => (earlier?.get?.() ?? earlier?.value) as pulumi.Output<T>;
  let output: unknown;
  Object.defineProperty(resource, name, {
    enumerable: true,
    configurable: true,
    get: () => (output ??= derive(stored)),
  });
}

/** The properties that make the SDK fill in these outputs. */
export const asProperties = (outputs: string[]): Record<string, undefined> =>
  Object.fromEntries(outputs.map((output) => [output, undefined]));

/** Reads a registered resource from the engine. It adds nothing to the stack, and has no inputs for a transformation to see. */
class Reference extends pulumi.CustomResource {}

/** Only in a preview: in `up` the engine knows no resource whose operation failed, and asking would be an error. */
export const readsOutputsOnUse = (): boolean => pulumi.runtime.isDryRun() && !isMocked();

/** Gives the resource outputs that it was not registered with. */
export function readOnUse(resource: pulumi.Resource, type: string, name: string, outputs: string[]): void {
  let reference: pulumi.Output<Reference> | undefined;
  const read = (): pulumi.Output<Reference> =>
    (reference ??= resource.urn.apply(
      (urn) => new Reference(type, name, asProperties(outputs), withoutTransformations({ urn })),
    ));
  for (const output of outputs)
    deriveOutput(resource, output, () => read().apply((state): unknown => Reflect.get(state, output)));
}
