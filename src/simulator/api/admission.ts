import { canonical, clusterApi, isEmpty, isFields, type Cluster } from "../objects";
import type { Call, Reply } from "./call";
import { toV1beta1, toV1beta2 } from "./conversion";
import { decodeCluster } from "./decode";
import { applyDefaults } from "./defaults";
import { alreadyExists, ApiError, badRequest, conflict, invalid, invalidValue, type Cause } from "./errors";
import type { Ownership } from "./ownership";
import { validate } from "./validation";
import { conversionData } from "./versions";

/** The path of every create and patch: decode, default, validate, store. */
export function admit(call: Call, body: unknown, old: Cluster | undefined, ownership: Ownership): Reply {
  const { cluster, warnings } = decode(call, body);
  if (old) checkIdentity(cluster, old);
  applyDefaults(cluster, !old);
  const { name } = cluster.metadata;
  const causes = validate(cluster, old, call.versions.hasV1beta2);
  if (old && !causes.length) causes.push(...overtakenUpgrade(call, cluster, old));
  if (causes.length) throw invalid(name, causes);

  const { clusters } = call.tenant;
  const namesake = old ? undefined : clusters.get(name);
  if (namesake) throw alreadyExists(name, namesake.metadata.deletionTimestamp !== undefined);
  const specOf = (each: Cluster): string => canonical((call.versions.hasV1beta2 ? toV1beta2(each) : each).spec);
  const specChanged = !old || specOf(cluster) !== specOf(old);
  if (!specChanged) cluster.spec = old.spec;
  cluster.metadata.generation = (old?.metadata.generation ?? 0) + Number(specChanged);
  cluster.metadata.deletionTimestamp = old?.metadata.deletionTimestamp;
  cluster.status = old?.status;

  const status = old ? 200 : 201;
  if (call.query.has("dryRun")) return { status, warnings, body: clusters.stamp(cluster) };
  call.tenant.ownership.set(name, ownership);
  const stored = clusters.put(cluster);
  if (stored.metadata.deletionTimestamp && !stored.metadata.finalizers) clusters.delete(name);
  return { status, warnings, body: stored };
}

function decode(call: Call, body: unknown): { cluster: Cluster; warnings: string[] } {
  const { query, name, tenant, apiVersion } = call;
  if (!isFields(body) || body.apiVersion !== apiVersion || body.kind !== "Cluster") {
    throw badRequest(`the object must be a Cluster of ${apiVersion}`);
  }
  const { cluster, unknownFields, wrongTypes, causes } = decodeCluster(body, call);
  const warnings = unknownFields.map((path) => `unknown field "${path}"`);
  const fieldValidation = query.get("fieldValidation");
  if (warnings.length && fieldValidation === "Strict") {
    const why = `strict decoding error: ${warnings.join(", ")}`;
    // A refused patch repeats the whole object, variables and all.
    throw name ? invalid("", [invalidValue("patch", JSON.stringify(body), why)]) : badRequest(why);
  }
  // Cluster API's webhook decodes the object before the schema is checked, so there are no causes.
  if (wrongTypes.length) {
    const webhook = "default.cluster.cluster.x-k8s.io";
    throw new ApiError(400, undefined, `admission webhook "${webhook}" denied the request: json: ${wrongTypes[0]}`);
  }
  if (causes.length) throw invalid(name || (cluster.metadata?.name ?? ""), causes);

  const { metadata } = cluster;
  if (name && metadata.name !== name) {
    throw badRequest(`the name of the object (${metadata.name}) does not match the name on the URL (${name})`);
  }
  if (metadata.namespace && metadata.namespace !== tenant.namespace) {
    throw badRequest("the namespace of the provided object does not match the namespace sent on the request");
  }
  delete metadata.annotations?.[conversionData];
  if (isEmpty(metadata.annotations)) delete metadata.annotations;
  const stored = apiVersion === clusterApi ? cluster : toV1beta1(cluster, tenant.namespace);
  return { cluster: stored as Cluster, warnings: fieldValidation === "Ignore" ? [] : warnings };
}

/** A new version is refused until the control plane and every pool have reached the last one. */
function overtakenUpgrade({ tenant, name }: Call, cluster: Cluster, old: Cluster): Cause[] {
  const [from, to] = [old.spec.topology.version, cluster.spec.topology.version];
  const unchecked = cluster.metadata.annotations?.["unsafe.topology.cluster.x-k8s.io/disable-update-version-check"];
  if (from === to || unchecked !== undefined || !tenant.controllers.get(name)?.isUpgradingTo(from)) return [];
  const why = "version cannot be changed: there are still MachineDeployments completing a previous upgrade";
  return [invalidValue("spec.topology.version", to, why)];
}

function checkIdentity({ metadata }: Cluster, old: Cluster): void {
  const { name, uid, resourceVersion } = metadata;
  if (resourceVersion && resourceVersion !== old.metadata.resourceVersion) {
    throw conflict(name, "the object has been modified; please apply your changes to the latest version and try again");
  }
  if (uid && uid !== old.metadata.uid) throw invalid(name, [invalidValue("metadata.uid", uid, "field is immutable")]);
}
