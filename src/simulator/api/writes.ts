import { isFields, timestamp, type Cluster, type Fields, type KubeObject } from "../objects";
import type { Store } from "../store";
import { admit } from "./admission";
import { isSet, unparsable, type Call, type Reply } from "./call";
import { ApiError, badRequest, conflict, forbidden, invalid, notFound, required, unsupported } from "./errors";
import type { Cause } from "./errors";
import { decodeCluster } from "./decode";
import { jsonPatched } from "./json-patch";
import { apply, recordUpdate, type Ownership } from "./ownership";
import { asRequested } from "./versions";

const jsonPatchType = "application/json-patch+json";
const applyType = "application/apply-patch+yaml";

export function create(call: Call): Reply {
  checkMediaType(call, ["application/json", "application/yaml"]);
  checkOptions("CreateOptions", call.query.getAll("dryRun"));
  return admit(call, call.body, undefined, recordUpdate(new Map(), managerOf(call), undefined, call.body));
}

export function patch(call: Call): Reply {
  checkMediaType(call, [jsonPatchType, applyType]);
  const applying = call.mediaType === applyType;
  const causes: Cause[] = [];
  if (applying && !call.query.get("fieldManager")) causes.push(required("fieldManager", "is required for apply patch"));
  if (!applying && call.query.has("force")) causes.push(forbidden("force", "may not be specified for non-apply patch"));
  checkOptions("PatchOptions", call.query.getAll("dryRun"), causes);

  const old = call.tenant.clusters.get(call.name);
  const ownership: Ownership = call.tenant.ownership.get(call.name) ?? new Map();
  if (applying) return serverSideApply(call, old, ownership);
  if (!old) throw notFound(call.name);
  const live = asRequested(old, call);
  const patched = jsonPatched(live, call.body);
  return admit(call, patched, old, recordUpdate(ownership, managerOf(call), live, patched));
}

export function remove({ tenant, name, query, body }: Call, resource: "clusters" | "machines" = "clusters"): Reply {
  const store: Store = tenant[resource];
  if (body === unparsable) throw badRequest("the body is not a DeleteOptions");
  // Options come from the body or from the query, never from both.
  const options: Fields = isFields(body) ? body : { dryRun: query.getAll("dryRun") };
  const dryRun = [options.dryRun ?? []].flat();
  checkOptions("DeleteOptions", dryRun);
  const old = store.get(name);
  if (!old) throw notFound(name, resource);
  checkPreconditions(old, isFields(options.preconditions) ? options.preconditions : {});

  const { uid, finalizers, deletionTimestamp, generation = 0 } = old.metadata;
  if (!finalizers) {
    if (!dryRun.length) store.delete(name);
    const details = { name, group: "cluster.x-k8s.io", kind: "clusters", uid };
    return { status: 200, body: { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", details } };
  }
  if (deletionTimestamp) return { status: 200, body: old };
  const marked = { ...old, metadata: { ...old.metadata, deletionTimestamp: timestamp(), generation: generation + 1 } };
  return { status: 200, body: dryRun.length ? marked : store.put(marked) };
}

function serverSideApply(call: Call, old: Cluster | undefined, before: Ownership): Reply {
  const intent = call.body;
  if (!isFields(intent)) throw badRequest("error decoding YAML");
  if (!intent.apiVersion || !intent.kind) throw badRequest("invalid object type: apiVersion and kind must be set");
  if (intent.apiVersion !== call.apiVersion) throw badRequest(`the object must be a Cluster of ${call.apiVersion}`);
  const { unknownFields, wrongTypes } = decodeCluster(intent, call);
  const [flaw] = [...unknownFields.map((path) => `.${path}: field not declared in schema`), ...wrongTypes];
  if (flaw) throw new ApiError(500, undefined, `failed to create typed patch object: ${flaw}`);
  const uid = isFields(intent.metadata) && intent.metadata.uid;
  if (!old && typeof uid === "string") {
    throw conflict(
      call.name,
      `uid mismatch: the provided object specified UID ${uid}, and no existing object was found`,
    );
  }
  const { merged, ownership } = apply(old && asRequested(old, call), before, {
    intent,
    manager: managerOf(call),
    force: isSet(call.query, "force"),
  });
  return admit(call, merged, old, ownership);
}

function checkPreconditions({ metadata }: KubeObject, preconditions: Fields): void {
  for (const [field, label] of [
    ["uid", "UID"],
    ["resourceVersion", "ResourceVersion"],
  ] as const) {
    const expected = preconditions[field];
    if (typeof expected !== "string" || expected === metadata[field]) continue;
    const why = `the ${label} in the precondition (${expected}) does not match the ${label} in record (${metadata[field]})`;
    throw conflict(metadata.name, why);
  }
}

/** Options are checked before the body is looked at. */
function checkOptions(kind: string, dryRun: unknown[], others: Cause[] = []): void {
  const causes = dryRun.every((value) => value === "All")
    ? others
    : [...others, unsupported("dryRun", dryRun, ["All"])];
  if (causes.length) throw invalid("", causes, kind, "meta.k8s.io");
}

function checkMediaType({ mediaType }: Call, accepted: string[]): void {
  if (accepted.includes(mediaType)) return;
  const message = `the body of the request was in an unknown format - accepted media types include: ${accepted.join(", ")}`;
  throw new ApiError(415, "UnsupportedMediaType", message);
}

function managerOf({ query }: Call): string {
  return query.get("fieldManager") || "unknown";
}
