import { isByoh, isFields, maxSizeAnnotation, minSizeAnnotation, poolsOf, valueOf } from "../objects";
import type { Cluster, Metadata, Pool, Variable } from "../objects";
import { forbidden, invalidValue, required, type Cause } from "./errors";
import { poolSettingCauses } from "./pool-settings";

const subdomain = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const labelValue = /^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$/;
const qualifiedName = /^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const labelRule = "must be at most 63 alphanumeric characters, '-', '_' or '.', and start and end with an alphanumeric";
const annotationBytes = 256 * 1024;

/** The published parts of the variables' schemas. Any other name or field is accepted. */
const requiredFields = new Map([
  ["deploymentUnit", ["name", "domain", "region"]],
  ["network", ["networkID", "subnetID"]],
  ["workerNode", ["flavor", "imageName"]],
]);
const stringLists = ["apiServerFlags", "controllerManagerFlags", "schedulerFlags", "allowedAddressPairs"];

/** What the API server's metadata checks and the validating webhooks refuse. */
export function validate(cluster: Cluster, old: Cluster | undefined, hasV1beta2: boolean): Cause[] {
  const { variables = [] } = cluster.spec.topology;
  const needed = isByoh(cluster) ? ["deploymentUnit"] : ["deploymentUnit", "network"];
  return [
    ...nameCauses(cluster.metadata.name),
    ...tagCauses(cluster.metadata, "metadata"),
    ...versionCauses(cluster.spec.topology.version, old?.spec.topology.version),
    ...needed
      .filter((name) => valueOf(cluster, name) === undefined)
      .map((name) => required("spec.topology.variables", `required variable "${name}" must be set`)),
    ...variables.flatMap((variable) => variableCauses(variable, "spec.topology.variables")),
    ...poolsOf(cluster).flatMap((pool, at) => poolCauses(pool, at, isByoh(cluster) ? "byoh-md" : "ost-md")),
    ...poolsOf(cluster).flatMap((pool) => poolSettingCauses(pool, hasV1beta2)),
  ];
}

function nameCauses(name: string): Cause[] {
  if (name.length > 63) return [invalidValue("metadata.name", name, "must be no more than 63 characters")];
  return subdomain.test(name) ? [] : [invalidValue("metadata.name", name, "must be a lowercase RFC 1123 subdomain")];
}

function tagCauses({ labels = {}, annotations = {} }: Partial<Metadata>, path: string): Cause[] {
  const bad = (field: string, texts: string[], rule: RegExp): Cause[] =>
    texts.filter((text) => !rule.test(text)).map((text) => invalidValue(`${path}.${field}`, text, labelRule));
  const tooLong = `Too long: may not be more than ${annotationBytes} bytes`;
  return [
    ...bad("labels", Object.keys(labels), qualifiedName),
    ...bad("labels", Object.values(labels), labelValue),
    ...bad("annotations", Object.keys(annotations), new RegExp(qualifiedName, "i")),
    ...(Buffer.byteLength(Object.entries(annotations).flat().join("")) > annotationBytes
      ? [{ field: `${path}.annotations`, reason: "FieldValueTooLong", message: tooLong }]
      : []),
  ];
}

function versionCauses(version: string, old = version): Cause[] {
  const refuse = (why: string): Cause[] => [invalidValue("spec.topology.version", version, why)];
  if (!/^v\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(version)) return refuse("version must be a valid semantic version");
  const minorOf = (text: string): number => Number(text.split(".")[1]);
  if (minorOf(version) > minorOf(old) + 1) return refuse(`version cannot be increased from "${old}" to "${version}"`);
  const lower = version.localeCompare(old, "en", { numeric: true }) < 0;
  return lower ? refuse(`version cannot be decreased from "${old}" to "${version}"`) : [];
}

function variableCauses({ name, value }: Variable, list: string): Cause[] {
  const refuse = (why: string, field = ""): Cause =>
    invalidValue(`${list}[${name}].value${field}`, JSON.stringify(value), why);
  if (name === "enableSSH") return typeof value === "boolean" ? [] : [refuse("must be of type boolean")];
  if (stringLists.includes(name)) {
    const valid = Array.isArray(value) && value.every((item) => typeof item === "string");
    return valid ? [] : [refuse("must be an array of strings")];
  }
  return (requiredFields.get(name) ?? [])
    .filter((field) => !isFields(value) || typeof value[field] !== "string")
    .map((field) => required(`${list}[${name}].value.${field}`));
}

function poolCauses(pool: Pool, index: number, poolClass: string): Cause[] {
  const pools = "spec.topology.workers.machineDeployments";
  const annotations = pool.metadata?.annotations ?? {};
  const bounded = minSizeAnnotation in annotations || maxSizeAnnotation in annotations;
  const rules: [broken: boolean, cause: Cause][] = [
    [!pool.name || !labelValue.test(pool.name), invalidValue(`${pools}[${index}].name`, pool.name, labelRule)],
    [
      pool.class !== poolClass,
      invalidValue(`${pools}[${index}].class`, pool.class, `MachineDeploymentClass "${pool.class}" does not exist`),
    ],
    [
      bounded && pool.replicas !== undefined,
      forbidden(
        `${pools}[${pool.name}].replicas`,
        "cannot be set if the same MachineDeploymentTopology has autoscaler annotations",
      ),
    ],
  ];
  return [
    ...rules.filter(([broken]) => broken).map(([, cause]) => cause),
    ...tagCauses(pool.metadata ?? {}, `${pools}[${pool.name}].metadata`),
    ...(pool.variables?.overrides ?? []).flatMap((each) =>
      variableCauses(each, `${pools}[${pool.name}].variables.overrides`),
    ),
  ];
}
