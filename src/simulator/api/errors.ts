import type { Fields } from "../objects";

export interface Cause {
  reason: string;
  message: string;
  field: string;
}

const group = "cluster.x-k8s.io";

/** A refusal that is answered with a Kubernetes `Status`. */
export class ApiError extends Error {
  constructor(
    readonly code: number,
    readonly reason: string | undefined,
    message: string,
    readonly details?: Fields,
  ) {
    super(message);
  }

  toStatus(): Fields {
    const { message, reason, details, code } = this;
    return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", message, reason, details, code };
  }
}

export function badRequest(message: string): ApiError {
  return new ApiError(400, "BadRequest", message);
}

export function notAllowed(): ApiError {
  return new ApiError(405, "MethodNotAllowed", "the server does not allow this method on the requested resource", {});
}

export function notFound(name: string, kind = "clusters", apiGroup: string = group): ApiError {
  const resource = apiGroup ? `${kind}.${apiGroup}` : kind;
  return new ApiError(404, "NotFound", `${resource} "${name}" not found`, { name, group: apiGroup || undefined, kind });
}

export function alreadyExists(name: string, deleting: boolean): ApiError {
  const message = `${deleting ? "object is being deleted: " : ""}clusters.${group} "${name}" already exists`;
  return new ApiError(409, "AlreadyExists", message, { name, group, kind: "clusters" });
}

export function conflict(name: string, why: string): ApiError {
  const message = `Operation cannot be fulfilled on clusters.${group} "${name}": ${why}`;
  return new ApiError(409, "Conflict", message, { name, group, kind: "clusters" });
}

export function invalid(name: string, causes: Cause[], kind = "Cluster", apiGroup: string = group): ApiError {
  const all = causes.map(({ field, message }) => `${field}: ${message}`).join(", ");
  const message = `${kind}.${apiGroup} "${name}" is invalid: ${causes.length > 1 ? `[${all}]` : all}`;
  return new ApiError(422, "Invalid", message, { name: name || undefined, group: apiGroup, kind, causes });
}

export function required(field: string, why?: string): Cause {
  return { field, reason: "FieldValueRequired", message: why ? `Required value: ${why}` : "Required value" };
}

export function invalidValue(field: string, value: unknown, why: string): Cause {
  return { field, reason: "FieldValueInvalid", message: `Invalid value: ${JSON.stringify(value)}: ${why}` };
}

export function unsupported(field: string, value: unknown, supported: string[]): Cause {
  const message = `Unsupported value: ${JSON.stringify(value)}: supported values: "${supported.join('", "')}"`;
  return { field, reason: "FieldValueNotSupported", message };
}

export function forbidden(field: string, why: string): Cause {
  return { field, reason: "FieldValueForbidden", message: `Forbidden: ${why}` };
}
