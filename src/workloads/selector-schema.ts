import { z } from "zod";
import { NODE_NAME, type Selector } from "./model/objects";

/** Kubernetes leaves out an empty list. */
export const listOf = <T>(item: z.ZodType<T>): z.ZodDefault<z.ZodArray<z.ZodType<T>>> => z.array(item).default([]);

export const labels = z.record(z.string(), z.string()).default({});

const requirements = listOf(z.object({ key: z.string(), operator: z.string(), values: listOf(z.string()) }));

export const equalTo = (wanted: Record<string, string>): Selector =>
  Object.entries(wanted).map(([key, value]) => ({ key, operator: "In", values: [value] }));

export const labelSelector: z.ZodType<Selector> = z
  .object({ matchLabels: labels, matchExpressions: requirements })
  .transform(({ matchLabels, matchExpressions }) => [...equalTo(matchLabels), ...matchExpressions]);

/** An empty term matches no Node. */
export const nodeSelector: z.ZodType<Selector[]> = z
  .object({ nodeSelectorTerms: listOf(z.object({ matchExpressions: requirements, matchFields: requirements })) })
  .transform(({ nodeSelectorTerms }) =>
    nodeSelectorTerms
      .map((term) => [...term.matchExpressions, ...term.matchFields.map((field) => ({ ...field, key: NODE_NAME }))])
      .filter((term) => term.length > 0),
  );
