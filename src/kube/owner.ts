import type { z } from "zod";
import type { Owner } from "../core/backend";
import { lostOwnership } from "../core/lifecycle/ownership";
import { ownerSchema } from "../core/owner";
import { own, parseJson } from "../core/values";
import { OUR_DOMAIN } from "./fields";
import type { KubeObject } from "./object";

export const OWNER_ANNOTATION = `${OUR_DOMAIN}/owner`;

/** An annotation that holds JSON. One that someone has mangled counts as absent. */
export const readAnnotation = <T>(object: KubeObject, key: string, schema: z.ZodType<T>): T | undefined =>
  schema.safeParse(parseJson(own(object.metadata.annotations, key) ?? "")).data;

export function writeAnnotation(
  object: { metadata: { annotations?: Record<string, string> } },
  key: string,
  value: unknown,
): void {
  if (value !== undefined) (object.metadata.annotations ??= {})[key] = JSON.stringify(value);
  else delete object.metadata.annotations?.[key];
}

export const ownerOf = (object: KubeObject): Owner | undefined => readAnnotation(object, OWNER_ANNOTATION, ownerSchema);

/** Throws unless the object bears one of these claims. `undefined` among them lets it bear none. */
export function assertClaim(object: KubeObject, ...claims: (string | undefined)[]): void {
  const owner = ownerOf(object);
  if (!claims.includes(owner?.claim)) throw lostOwnership(owner ?? "nobody");
}
