import type { Fields } from "../core/values";
import { AUXILIARY_TYPES, BACKENDS, KINDS, type ManagedKind } from "./backends";

// Which resources of a preview or a stack are this package's.

export const typeOf = (urn: string): string => urn.split("::")[2]?.split("$").at(-1) ?? "";

export const resourceName = (urn: string): string => urn.split("::").slice(3).join("::");

/** Such as "pcd:Cluster". Empty unless it is a dynamic resource with a module. */
export const dynamicTypeOf = (urn: string): string => /^pulumi-nodejs:dynamic\/(.*)$/.exec(typeOf(urn))?.[1] ?? "";

/** `undefined` unless it is a cluster or a pool that this release knows. */
export function kindOf(urn: string): ManagedKind | undefined {
  const type = dynamicTypeOf(urn);
  return Object.hasOwn(KINDS, type) ? (type as ManagedKind) : undefined;
}

/** It only waits, and changes nothing. */
export const isWait = (urn: string): boolean => dynamicTypeOf(urn) === AUXILIARY_TYPES["pcdk:Wait"];

export const isAuxiliary = (urn: string): boolean => Object.values(AUXILIARY_TYPES).includes(dynamicTypeOf(urn));

/** A resource of this package that only a later release knows. It may be a cluster. */
export function isOfUnknownKind({ urn, inputs }: { urn: string; inputs: Fields }): boolean {
  const type = dynamicTypeOf(urn);
  if (type === "" || kindOf(urn) || isAuxiliary(urn)) return false;
  if (Object.hasOwn(BACKENDS, type.split(":")[0]!)) return true;
  const { __pcdk, __provider } = inputs;
  return __pcdk !== undefined || (typeof __provider === "string" && __provider.includes("pulumi-pcdk/provider"));
}

export const mayBeManaged = (resource: { urn: string; inputs: Fields }): boolean =>
  kindOf(resource.urn) !== undefined || isOfUnknownKind(resource);

export const describeUnknownKind = (urn: string): string =>
  `this release does not know the resource ${dynamicTypeOf(urn)}. Upgrade pulumi-pcdk.`;
