import { z } from "zod";
import { metadataSchema } from "../../kube/object";
import { labelSelector } from "../../workloads/selector-schema";
import type { DrainRule } from "../model/drain";

const selector = labelSelector.default([]);

/** A MachineDrainRule, which is the same in every version. */
export const drainRuleSchema: z.ZodType<DrainRule> = z
  .object({
    metadata: metadataSchema,
    spec: z.object({
      drain: z.object({ behavior: z.enum(["Drain", "Skip", "WaitCompleted"]) }),
      machines: z.array(z.object({ selector, clusterSelector: selector })).default([]),
      pods: z.array(z.object({ selector, namespaceSelector: selector })).default([]),
    }),
  })
  .transform(({ metadata, spec: { drain, machines, pods } }) => ({ metadata, ...drain, machines, pods }));
