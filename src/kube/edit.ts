import { Refusal } from "../core/errors";
import { hasStatus, isAmbiguous } from "../core/http/error";
import { backoff } from "../core/time";
import { copy } from "../core/values";
import type { Collection } from "./collection";
import { type KubeObject, type Status, statusOf } from "./object";
import { guardedPatch, type PatchRules } from "./patch";

const ATTEMPTS = 20;

export const JSON_PATCH = { "content-type": "application/json-patch+json" };

const byWebhook = (error: unknown): boolean => /admission webhook/.test(statusOf(error)?.message ?? "");

/** A 403 is also what a lack of rights gives, and only the server's words tell the two apart. */
const byAdmission = (error: unknown): boolean =>
  byWebhook(error) || /(exceeded|failed) quota|ValidatingAdmissionPolicy/.test(statusOf(error)?.message ?? "");

/** The `Status` with which validation or admission refused a write. */
export const refusalIn = (error: unknown): Status | undefined =>
  hasStatus(error, 400, 422) || (hasStatus(error, 403) && byAdmission(error)) ? statusOf(error) : undefined;

/** A failed `test` is a 422 that gives no cause at all. A name added meanwhile is a duplicate. */
function mayBeStale(error: unknown): boolean {
  const { details, message = "" } = statusOf(error) ?? {};
  if (byWebhook(error)) return false;
  return (
    hasStatus(error, 404, 409) ||
    (hasStatus(error, 422) && (!details?.causes?.length || /Duplicate value/.test(message)))
  );
}

/**
 * Runs a guarded write until it holds. After a failed guard or a lost answer it reads the object again and lets
 * `write` decide afresh, so nothing is ever sent twice blindly. Writes to one object queue.
 */
export function rewrite<T extends KubeObject, Result>(
  collection: Collection<T>,
  known: T,
  write: (current: T) => Promise<Result>,
  ifGone?: () => Result,
): Promise<Result> {
  const { http } = collection;
  const { name, uid } = known.metadata;
  const queue = http.shared(["writes", uid], (): { tail: Promise<unknown> } => ({ tail: Promise.resolve() }));

  async function attempts(): Promise<Result> {
    for (let attempt = 1, current = known; ; attempt++) {
      try {
        return await write(current);
      } catch (error) {
        if (attempt >= ATTEMPTS || !(isAmbiguous(error) || mayBeStale(error))) throw error;
        if (attempt > 1) await http.session.clock.sleep(backoff(http.session.timing, Math.min(attempt - 2, 4)));
        const fresh = await collection.get(name);
        if (fresh?.metadata.uid !== uid) {
          if (ifGone) return ifGone();
          throw new Refusal("it was deleted outside Pulumi. Run `pulumi refresh`.");
        }
        const unmoved =
          fresh.metadata.resourceVersion === current.metadata.resourceVersion &&
          fresh.apiVersion === current.apiVersion;
        if (unmoved && hasStatus(error, 404, 422)) throw error;
        current = fresh;
      }
    }
  }

  const result = queue.tail.then(attempts);
  queue.tail = result.catch(() => undefined);
  return result;
}

export interface PatchOptions extends PatchRules {
  query?: Record<string, string>;
}

/** Lets `edit` change a copy of `current`, and sends the difference as one guarded JSON Patch, if there is any. */
export async function sendPatch<T extends KubeObject>(
  collection: Collection<T>,
  current: T,
  edit: (draft: T) => void,
  { query, ...rules }: PatchOptions,
): Promise<T> {
  const draft = copy(current);
  edit(draft);
  const body = guardedPatch(current, copy(draft), rules);
  if (body.length === 0) return current;
  return collection.write(current.metadata.name, {
    body,
    query,
    headers: JSON_PATCH,
  });
}

/** `edit` may run more than once, each time on a newer object, and throws if that is no longer ours. */
export const patchObject = <T extends KubeObject>(
  collection: Collection<T>,
  known: T,
  edit: (draft: T) => void,
  options: PatchOptions,
): Promise<T> => rewrite(collection, known, (current) => sendPatch(collection, current, edit, options));
