import { z } from "zod";
import { metadataSchema } from "../../kube/object";
import type { ClusterClass, VariableSchema } from "../model/cluster";
import type { ApiAdapter } from "./adapter";
import { readStrategy } from "./cluster";
import { at } from "./fields";

const typeSchema = z.object({ apiVersion: z.string(), kind: z.string() });
const typeOf = ({ apiVersion, kind }: z.infer<typeof typeSchema>): string => `${apiVersion} ${kind}`;

const definitionSchema = z.object({
  selector: typeSchema.extend({
    matchResources: z.object({
      controlPlane: z.boolean().default(false),
      machineDeploymentClass: z.object({ names: z.array(z.string()).default([]) }).optional(),
    }),
  }),
  jsonPatches: z.array(
    z.object({
      op: z.string(),
      path: z.string(),
      valueFrom: z.object({ variable: z.string(), template: z.string() }).partial().optional(),
    }),
  ),
});

const classSchema = z.object({
  metadata: metadataSchema,
  spec: z.looseObject({
    kubernetesVersions: z.array(z.string()).optional(),
    workers: z
      .object({
        machineDeployments: z.array(z.looseObject({ class: z.string(), failureDomain: z.string().optional() })),
      })
      .partial()
      .optional(),
    patches: z
      .array(
        z.object({
          name: z.string(),
          enabledIf: z.string().optional(),
          external: z.unknown().optional(),
          definitions: z.array(definitionSchema).default([]),
        }),
      )
      .default([]),
  }),
  // Unlike the spec, the status also has the variables that extensions define.
  status: z
    .object({
      variables: z
        .array(
          z.object({
            name: z.string(),
            definitions: z.array(
              z.object({ from: z.string(), schema: z.object({ openAPIV3Schema: z.custom<VariableSchema>() }) }),
            ),
          }),
        )
        .default([]),
    })
    .prefault({}),
});

export const clusterClassSchema = (api: ApiAdapter): z.ZodType<ClusterClass> =>
  classSchema.transform(({ metadata, spec, status: { variables } }) => ({
    metadata: { ...metadata, annotations: undefined },
    versions: spec.kubernetesVersions?.map((version) => version.replace(/^v/, "")),
    controlPlaneMachines: at(spec, api.clusterClass.controlPlaneMachines) !== undefined,
    variables: Object.fromEntries(
      variables.map(({ name, definitions }) => [name, definitions[0]?.schema.openAPIV3Schema ?? {}]),
    ),
    pools: (spec.workers?.machineDeployments ?? []).map((pool) => ({
      name: pool.class,
      failureDomain: pool.failureDomain,
      strategy: readStrategy(api, pool),
      templates: api.clusterClass.poolTemplates.flatMap((path) => {
        const { data } = typeSchema.extend({ name: z.string() }).safeParse(at(pool, path));
        return data ? [{ type: typeOf(data), name: data.name }] : [];
      }),
    })),
    patches: spec.patches.map(({ name, enabledIf, external, definitions }) => ({
      name,
      enabledIf,
      external: external
        ? variables
            .filter((variable) => variable.definitions.some(({ from }) => from === name))
            .map((variable) => variable.name)
        : undefined,
      definitions: definitions.map(({ selector, jsonPatches }) => ({
        type: typeOf(selector),
        poolClasses: selector.matchResources.machineDeploymentClass?.names ?? [],
        controlPlane: selector.matchResources.controlPlane,
        patches: jsonPatches.map(({ op, path, valueFrom }) => ({ op, path, ...valueFrom })),
      })),
    })),
  }));
