import { z } from "zod";
import { isUnder } from "../secrets";
import { isFields, isUnknown, mapValues, own, type Path } from "../values";

/** A cluster's labels. `null` stands for a value, or the whole map, that is secret or not known. */
export const labelsSchema = z.record(z.string(), z.string().nullable()).nullable();
export type ShownLabels = z.infer<typeof labelsSchema>;

/** The map at the path `at` of a resource's inputs, without what is under `secrets`. */
export function shownLabels(inputs: unknown, at: Path, secrets: Path[]): ShownLabels {
  if (isUnder(at, secrets)) return null;
  const labels = at.reduce((inner, key) => (isFields(inner) ? (own(inner, String(key)) ?? {}) : inner), inputs);
  if (!isFields(labels)) return null;
  return mapValues(labels, (value, key) => {
    if (isUnder([...at, key], secrets) || isUnknown(value)) return null;
    return typeof value === "string" ? value : JSON.stringify(value);
  });
}
