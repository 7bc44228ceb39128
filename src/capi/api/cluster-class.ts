import { z } from "zod";
import { type Fields, isFields } from "../../core/values";
import { metadataSchema } from "../../kube/object";
import type { ClusterClass, PartClass, PatchDefinition, VariableSchema } from "../model/cluster-class";
import type { ApiAdapter } from "./adapter";
import { readStrategy } from "./cluster";
import { at, decode } from "./fields";

const typeSchema = z.object({ apiVersion: z.string(), kind: z.string() });
const referenceSchema = typeSchema.extend({ name: z.string() });
const names = z.object({ names: z.array(z.string()).default([]) }).prefault({});

const definitionSchema = z
  .object({
    selector: typeSchema.extend({
      matchResources: z.object({
        infrastructureCluster: z.boolean().nullish(),
        controlPlane: z.boolean().nullish(),
        machineDeploymentClass: names,
        machinePoolClass: names,
      }),
    }),
    jsonPatches: z.array(
      z.object({
        op: z.enum(["add", "replace", "remove"]),
        path: z.string().startsWith("/spec"),
        value: z.unknown().optional(),
        valueFrom: z.object({ variable: z.string(), template: z.string() }).partial().optional(),
      }),
    ),
  })
  .transform(({ selector: { matchResources, ...type }, jsonPatches }): PatchDefinition => ({
    ...type,
    selects: {
      infrastructure: matchResources.infrastructureCluster ? ["*"] : [],
      controlPlane: matchResources.controlPlane ? ["*"] : [],
      pool: matchResources.machineDeploymentClass.names,
      machinePool: matchResources.machinePoolClass.names,
    },
    operations: jsonPatches.map(({ valueFrom, ...operation }) => ({ ...operation, ...valueFrom })),
  }));

const definedSchema = z.object({
  required: z.boolean().nullish(),
  schema: z.object({ openAPIV3Schema: z.custom<VariableSchema>(isFields) }),
});

const poolClasses = z.array(z.looseObject({ class: z.string() })).default([]);

const classSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({
    kubernetesVersions: z.array(z.string()).optional(),
    infrastructure: z.looseObject({}).default({}),
    controlPlane: z.looseObject({}).default({}),
    workers: z.object({ machineDeployments: poolClasses, machinePools: poolClasses }).prefault({}),
    variables: z.array(definedSchema.extend({ name: z.string() })).default([]),
    patches: z
      .array(
        z.object({
          name: z.string(),
          enabledIf: z.string().optional(),
          external: z.looseObject({}).optional(),
          definitions: z.array(definitionSchema).default([]),
        }),
      )
      .default([]),
  }),
  // Only the status has the variables that extensions define.
  status: z
    .object({
      variables: z
        .array(z.object({ name: z.string(), definitions: z.array(definedSchema.extend({ from: z.string() })) }))
        .default([]),
    })
    .prefault({}),
});

function readPart(api: ApiAdapter, wire: Fields, references: string[]): PartClass {
  const metadata = wire.metadata ?? at(wire, "template.metadata");
  const { class: name = "", ...defaults } = decode<{ class?: string }>(
    { ...api.pool, failureDomains: "failureDomains" },
    { ...wire, metadata },
  );
  const templates = references.flatMap((path) => referenceSchema.safeParse(at(wire, path)).data ?? []);
  return { name, templates, defaults, strategy: readStrategy(api, wire) };
}

export const clusterClassSchema = (api: ApiAdapter): z.ZodType<ClusterClass> =>
  classSchema.transform(({ metadata, spec, status }) => {
    const { reference, poolTemplates } = api.clusterClass;
    const definitions = status.variables.flatMap(({ name, definitions }) =>
      definitions.map((each) => ({ name, ...each })),
    );
    const external = definitions.filter(({ from }) => from !== "inline");
    const variables = [...external, ...spec.variables];
    return {
      metadata: { ...metadata, annotations: undefined },
      versions: spec.kubernetesVersions?.map((version) => version.replace(/^v/, "")),
      infrastructure: readPart(api, spec.infrastructure, [reference]),
      controlPlane: readPart(api, spec.controlPlane, [reference, `machineInfrastructure.${reference}`]),
      pools: spec.workers.machineDeployments.map((pool) => readPart(api, pool, poolTemplates)),
      machinePools: spec.workers.machinePools.map((pool) => readPart(api, pool, poolTemplates)),
      variables: Object.fromEntries(variables.map(({ name, schema }) => [name, schema.openAPIV3Schema])),
      requiredVariables: variables.filter(({ required }) => required).map(({ name }) => name),
      externalVariables: external.map(({ name }) => name),
      // An extension that only defines or validates variables changes no template.
      patches: spec.patches
        .filter(({ external }) => !external || external[api.clusterClass.generatesPatches])
        .map(({ external, ...patch }) => ({
          ...patch,
          extension: external && [external[api.clusterClass.generatesPatches], external.settings],
          external: external && definitions.filter(({ from }) => from === patch.name).map(({ name }) => name),
        })),
    };
  });
