import * as pulumi from "@pulumi/pulumi";
import * as state from "@pulumi/pulumi/runtime/state";
import { isMocked } from "./mocks";

// A resource's final options. Both kinds of transformation change them after its constructor has seen them, and the
// SDK has no public way to run last, so this reads two of its internals. Without them the constructor's options count.

export interface Registration<Options> {
  props: Record<string, unknown>;
  opts: Options;
}

/** Returns `undefined` to leave the resource as it is. */
export type Finish<Options> = (registration: Registration<Options>) => Registration<Options> | undefined;

/** The list that the SDK is going through while it calls a transformation. */
const pendingTransformations = (resource: pulumi.Resource): unknown[] | undefined =>
  (resource as { __transformations?: unknown[] }).__transformations;

/** Options under which `finish` follows the `transformations` of the resource, of its parents and of the stack. */
export function afterTransformations<Options extends pulumi.ResourceOptions>(
  opts: Options,
  finish: Finish<Options>,
): Options {
  let self: pulumi.Resource | undefined;
  const last: pulumi.ResourceTransformation = ({ resource, props, opts }) => {
    if (resource !== self) return undefined;
    const finished = finish({ props, opts: opts as Options }) ?? { props, opts };
    const { transforms } = finished.opts;
    if (!transforms?.length || isMocked()) return finished;
    return { ...finished, opts: { ...finished.opts, transforms: [...transforms, lastTransform().transform] } };
  };
  const first: pulumi.ResourceTransformation = ({ resource }) => {
    // Children inherit this transformation.
    if (self) return undefined;
    self = resource;
    pendingTransformations(resource)?.push(last);
    return undefined;
  };
  return { ...opts, transformations: [first, ...(opts.transformations ?? [])] };
}

/** Options under which no `transformations` of the stack see the resource. */
export const withoutTransformations = (opts: pulumi.CustomResourceOptions): pulumi.CustomResourceOptions => ({
  ...opts,
  transformations: [({ resource }) => void pendingTransformations(resource)?.splice(1)],
});

interface LastTransform {
  /** By URN. */
  finishes: Map<string, Finish<pulumi.CustomResourceOptions>>;
  transform: pulumi.ResourceTransform;
  onStack?: Promise<unknown>;
}

const byRun = new WeakMap<object, LastTransform>();

function lastTransform(): LastTransform {
  const run = pulumi.runtime.getMonitor()!;
  const finishes: LastTransform["finishes"] = new Map();
  // Under the Automation API a transform is called outside the context that knows these.
  const [project, stack] = [pulumi.getProject(), pulumi.getStack()];
  const transform: pulumi.ResourceTransform = async ({ name, type, props, opts }) =>
    finishes.get(await urnOf(name, type, opts.parent, project, stack))?.({ props, opts });
  if (!byRun.has(run)) byRun.set(run, { finishes, transform });
  return byRun.get(run)!;
}

/** The SDK starts this server for a program's first transform. */
const hasTransforms = (): boolean =>
  (state as { getStore?(): { callbacks?: unknown } }).getStore?.().callbacks !== undefined;

/** Not by `registerResourceTransform`, which ends the program if its language host has no transforms of the stack. */
async function addToStack(transform: pulumi.ResourceTransform): Promise<unknown> {
  await pulumi.runtime.awaitStackRegistrations();
  const callback = await pulumi.runtime.getCallbacks()!.registerTransform(transform);
  return new Promise((answered) => pulumi.runtime.getMonitor()!.registerStackTransform(callback, answered));
}

/** Lets `finish` follow the engine's `transforms` too. That costs a call for each resource, so only if there are any. */
export async function afterTransforms(urn: string, finish: Finish<pulumi.CustomResourceOptions>): Promise<void> {
  const last = lastTransform();
  last.finishes.set(urn, finish);
  if (hasTransforms()) await (last.onStack ??= addToStack(last.transform));
}

/** A plain promise: as an Output, the parent's URN would make us depend on all its children. */
export function urnOf(...parts: Parameters<typeof pulumi.createUrn>): Promise<string> {
  return new Promise((resolve) => pulumi.createUrn(...parts).apply(resolve));
}
