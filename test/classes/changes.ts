import type { Random } from "../preview-check/random";
import type { PublicClass } from "./management-cluster";
import { classIn, referenceOf } from "./topology";

/** A value that differs from `current` in one field, and that the schema is likely to allow. */
export function otherValue(random: Random, given: PublicClass, schema: any, current: any, path: string): unknown {
  const hint = given.to?.[path];
  if (hint !== undefined && JSON.stringify(hint) !== JSON.stringify(current)) return hint;
  const value = current ?? schema.default;
  if (value !== undefined && given.skip && new RegExp(given.skip).test(path)) return value;
  const inner = (key: string | number, of: any) => otherValue(random, given, of ?? {}, value?.[key], `${path}.${key}`);
  if (schema.enum) return random.other(schema.enum, value) ?? value;
  if (schema.type === "boolean") return !value;
  if (schema.type === "integer" || schema.type === "number") return (value ?? schema.minimum ?? 0) + 1;
  if (schema.type === "array") {
    const index = random.between(0, value?.length ?? 0);
    return Object.assign([...(value ?? [])], { [index]: inner(index, schema.items) });
  }
  if (schema.type === "object") {
    const lacking = (schema.required ?? []).filter((key: string) => value?.[key] === undefined);
    const keys = [...lacking, random.pick(Object.keys(schema.properties ?? { key: 1 }))];
    const fields = keys.map((key) => [key, inner(key, schema.properties?.[key] ?? schema.additionalProperties)]);
    return { ...value, ...Object.fromEntries(fields) };
  }
  // Now and then a text that YAML reads as something else, if a template does not quote it.
  if (random.chance(0.1)) return random.pick(["", "a: b", "010", "no"]);
  return schema.example !== undefined && schema.example !== value ? String(schema.example) : `${value ?? "v"}x`;
}

/** Each part's references to its templates, with the selector that matches them. */
function referencesIn({ spec }: any): [reference: any, matchResources: object][] {
  const ofPools = (list: string, selector: string) =>
    (spec.workers?.[list] ?? []).flatMap((pool: any) =>
      ["bootstrap", "infrastructure"].map((role) => [
        referenceOf((pool.template ?? pool)[role]),
        { [selector]: { names: [pool.class] } },
      ]),
    );
  return [
    [referenceOf(spec.infrastructure), { infrastructureCluster: true }],
    [referenceOf(spec.controlPlane), { controlPlane: true }],
    [referenceOf(spec.controlPlane.machineInfrastructure), { controlPlane: true }],
    ...ofPools("machineDeployments", "machineDeploymentClass"),
    ...ofPools("machinePools", "machinePoolClass"),
  ].filter(([reference]) => reference);
}

/** Edits the class or a template in place, and says how. `tag` is new at each call. */
export function editClass(random: Random, given: PublicClass, manifests: any[], tag: string): string {
  const { spec } = classIn(manifests);
  const [reference, matchResources] = random.pick(referencesIn(classIn(manifests)));
  const { apiVersion, kind } = reference;
  const root = kind === "KubeadmControlPlaneTemplate" ? "/spec/template/spec/kubeadmConfigSpec" : "/spec/template/spec";
  // A class may have neither.
  const patch: any = random.pick((spec.patches ??= [])) ?? {};
  const variable: any = random.pick(spec.variables ?? []) ?? { schema: { openAPIV3Schema: {} } };
  function rotate(isChanged: boolean) {
    const template = structuredClone(
      manifests.find((each) => each.kind === kind && each.metadata.name === reference.name),
    );
    reference.name = template.metadata.name = tag;
    if (isChanged) {
      const inner = (((template.spec ??= {}).template ??= {}).spec ??= {});
      (inner.kubeadmConfigSpec ?? inner).edited = tag;
    }
    manifests.push(template);
  }
  const addPatch = (path: string, template: string) => {
    const jsonPatches = [{ op: "add", path: root + path, valueFrom: { template } }];
    spec.patches.push({ name: tag, definitions: [{ selector: { apiVersion, kind, matchResources }, jsonPatches }] });
  };
  const edits: Record<string, () => unknown> = {
    [`a new ${kind}`]: () => rotate(true),
    [`another new ${kind}`]: () => rotate(true),
    [`a copy of the ${kind}`]: () => rotate(false),
    [`a patch of the ${kind}`]: () => addPatch("/patched", `${tag}-{{ .builtin.cluster.name | upper }}`),
    [`a patch of a path that the ${kind} lacks`]: () => addPatch("/absent/patched", tag),
    [`a patch of the ${kind} that compares a text with a number`]: () =>
      addPatch("/patched", "{{ gt .builtin.cluster.name 1 }}"),
    [`no patch ${patch.name}`]: () => spec.patches.length > 1 && spec.patches.splice(spec.patches.indexOf(patch), 1),
    [`the patch ${patch.name} last`]: () => spec.patches.push(...spec.patches.splice(spec.patches.indexOf(patch), 1)),
    [`the patch ${patch.name} always`]: () => delete patch.enabledIf,
    [`a new default of ${variable.name}`]: () => {
      const { openAPIV3Schema: schema } = variable.schema;
      schema.default = otherValue(random, given, schema, undefined, variable.name);
    },
    [`${variable.name} is required`]: () => (variable.required = true),
    "a failure domain": () => spec.workers?.machineDeployments?.forEach((pool: any) => (pool.failureDomain = tag)),
  };
  const what = random.pick(Object.keys(edits));
  edits[what]!();
  if (spec.patches.length === 0) delete spec.patches;
  return what;
}
