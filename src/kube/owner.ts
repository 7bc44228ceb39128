import { z } from "zod";
import type { Owner } from "../core/backend";
import { parseJson } from "../core/http/client";
import { own } from "../core/values";
import { OUR_DOMAIN } from "./fields";
import type { KubeObject } from "./object";

export const OWNER_ANNOTATION = `${OUR_DOMAIN}/owner`;

export const ownerSchema = z.object({
  project: z.string(),
  stack: z.string(),
  name: z.string(),
  claim: z.string(),
  pending: z.boolean().optional(),
});

/** An annotation that holds JSON. One that someone has mangled counts as absent. */
export const readMark = <T>(object: KubeObject, key: string, schema: z.ZodType<T>): T | undefined =>
  schema.safeParse(parseJson(own(object.metadata.annotations, key) ?? "")).data;

export function writeMark(
  object: { metadata: { annotations?: Record<string, string> } },
  key: string,
  mark: unknown,
): void {
  if (mark !== undefined) (object.metadata.annotations ??= {})[key] = JSON.stringify(mark);
  else delete object.metadata.annotations?.[key];
}

export const ownerOf = (object: KubeObject): Owner | undefined => readMark(object, OWNER_ANNOTATION, ownerSchema);
