import { applyOperation, getValueByPointer, unescapePathComponent, type Operation } from "fast-json-patch";
import { canonical, isFields } from "../objects";
import { ApiError, badRequest } from "./errors";

/** A patched copy. Whichever operation fails, the answer is the same and does not name it. */
export function jsonPatched(original: unknown, operations: unknown): unknown {
  if (!Array.isArray(operations)) throw badRequest("error decoding patch: it must be an array of operations");
  try {
    // The operations are copied too, or a later one could change a value that `onRequest` is then shown.
    return (structuredClone(operations) as Operation[]).reduce(step, JSON.parse(canonical(original)));
  } catch {
    throw new ApiError(422, "Invalid", "the server rejected our request due to an error in our request", {});
  }
}

/** Kubernetes departs from RFC 6902 on a missing key: it tests equal to null, and `replace` sets it. */
function step(document: unknown, operation: Operation): unknown {
  const cut = operation.path.lastIndexOf("/");
  const parent: unknown = getValueByPointer(document, operation.path.slice(0, cut));
  const missing = isFields(parent) && !Object.hasOwn(parent, unescapePathComponent(operation.path.slice(cut + 1)));
  if (missing && operation.op === "test" && operation.value === null) return document;
  const lenient: Operation = missing && operation.op === "replace" ? { ...operation, op: "add" } : operation;
  return applyOperation(document, lenient, true).newDocument;
}
