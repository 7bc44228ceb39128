import { z } from "zod";
import { parseInputs } from "../../src/core/inputs";
import { leavesOf } from "../../src/core/values";
import { IMMUTABLE as FIXED_IN_CLUSTER } from "../../src/hypershift/model/cluster-plan";
import { clusterDefaults, poolDefaults } from "../../src/hypershift/model/defaults";
import { declaredFields } from "../../src/hypershift/model/manifest";
import { IMMUTABLE as FIXED_IN_POOL } from "../../src/hypershift/model/pool-plan";
import { clusterSchema, poolSchema } from "../../src/hypershift/model/schema";
import { readCrd } from "./launch";
import { CLUSTER, POOL } from "./programs";

/** Every field of a CRD's schema, by dotted path. Lists add nothing to a path. */
const fieldsOf = (schema: any, prefix = ""): [string, any][] =>
  Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([key, field]) => [
    [prefix + key, field] as [string, any],
    ...fieldsOf(field, `${prefix}${key}.`),
  ]);

function typedPaths(type: any, prefix = ""): string[] {
  if (type instanceof z.ZodOptional || type instanceof z.ZodArray) return typedPaths(type.unwrap(), prefix);
  if (!(type instanceof z.ZodObject)) return [];
  const { metadata: _metadata, ...own } = declaredFields(type.shape);
  return Object.entries(prefix ? type.shape : own).flatMap(([key, field]) => [
    prefix + key,
    ...typedPaths(field, `${prefix}${key}.`),
  ]);
}

describe.each([
  ["hostedclusters", clusterSchema, FIXED_IN_CLUSTER, clusterDefaults(CLUSTER as any)],
  ["nodepools", poolSchema, [...FIXED_IN_POOL, "clusterName"], poolDefaults(POOL as any)],
] as const)("%s", (plural, schema, immutable, defaults) => {
  const fields = new Map(fieldsOf(readCrd(plural).spec.versions[0].schema.openAPIV3Schema.properties.spec));

  test("every typed, immutable or defaulted field is in the CRD", () => {
    const defaulted = leavesOf(defaults).map(([path]) => path.filter((key) => typeof key === "string").join("."));
    expect([...typedPaths(schema), ...immutable, ...defaulted].filter((path) => !fields.has(path))).toEqual([]);
  });

  test("no field of the CRD is taken for a misspelling", () => {
    const nested = (path: string) => path.split(".").reduceRight<unknown>((value, key) => ({ [key]: value }), "x");
    const problems = [...fields.keys()].flatMap((path) => parseInputs(schema, nested(path)).problems);
    expect(problems.filter(({ message }) => message.includes("is not an input"))).toEqual([]);
  });

  test("what the CRD holds immutable is refused without it, but for two subtrees left to the dry run", () => {
    const enforced = [...fields]
      .filter(([, field]) => field["x-kubernetes-validations"]?.some(({ rule }: any) => /self == oldSelf$/.test(rule)))
      .map(([path]) => path)
      .filter((path) => !/^(platform\.azure|operatorConfiguration)\./.test(path));
    expect(enforced).toContain("platform.type");
    expect(enforced.filter((path) => !immutable.some((known) => `${path}.`.startsWith(`${known}.`)))).toEqual([]);
  });
});
