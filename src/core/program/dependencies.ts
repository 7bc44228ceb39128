import * as pulumi from "@pulumi/pulumi";
import { addTo } from "../values";
import { addTransformation, lineageOf } from "./callbacks";
import { isData } from "./input";

// What resources depend on, as far as their constructors show it. Pulumi does not detect a cycle, and only hangs.

const given = new WeakMap<pulumi.Resource, unknown>();
const children = new WeakMap<pulumi.Resource, pulumi.Resource[]>();

const record: pulumi.ResourceTransformation = ({ resource, props, opts }) => {
  given.set(resource, [props, opts.dependsOn, opts.provider, opts.deletedWith]);
  if (opts.parent) addTo(children, opts.parent, resource);
  return undefined;
};

/** For the resources that are constructed from now on. */
export const trackDependencies = (parents: pulumi.Resource[]): void => addTransformation(parents, record);

function resourcesIn(value: unknown): pulumi.Resource[] {
  if (pulumi.Resource.isInstance(value)) return [value];
  // No public call lists these.
  if (pulumi.Output.isInstance(value))
    return [...(value as unknown as { resources(): Set<pulumi.Resource> }).resources()];
  return isData(value) ? Object.values(value).flatMap(resourcesIn) : [];
}

/** Whether Pulumi starts `resource` only after one of `others`. What only a promise leads to is not seen. */
export function waitsForAny(resource: pulumi.Resource, others: pulumi.Resource[]): boolean {
  // To depend on a component is to depend on all that it holds.
  const awaited = new Set([
    ...others,
    ...others.flatMap(lineageOf).filter((each) => each instanceof pulumi.ComponentResource),
  ]);
  const seen = new Set<pulumi.Resource>();
  function waits(dependent: pulumi.Resource): boolean {
    if (seen.has(dependent)) return false;
    seen.add(dependent);
    const [, parent] = lineageOf(dependent);
    return (
      resourcesIn(given.get(dependent)).some(leadsThere) || (!!parent && (others.includes(parent) || waits(parent)))
    );
  }
  function leadsThere(dependency: pulumi.Resource): boolean {
    const held = pulumi.ComponentResource.isInstance(dependency) && !seen.has(dependency) && children.get(dependency);
    return awaited.has(dependency) || waits(dependency) || (held || []).some(leadsThere);
  }
  return waits(resource);
}

/** Once it is registered. The SDK sends messages in order, and one about an unregistered resource holds up the rest. */
export const warnOf = (resource: pulumi.Resource, message: string): void =>
  void resource.urn.apply(() => pulumi.log.warn(message, resource));
