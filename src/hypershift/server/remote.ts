import type { Freshness, Operation, Owner } from "../../core/backend";
import type { WordedRemote as Remote } from "../../core/plan/worded-backend";
import type { Http } from "../../core/http/client";
import { hasStatus } from "../../core/http/error";
import { type Fields, overlay } from "../../core/values";
import { Collection, type Kind, NO_DRY_RUN } from "../../kube/collection";
import { patchObject } from "../../kube/edit";
import { isNotFound } from "../../kube/object";
import { assertClaim, OWNER_ANNOTATION, ownerOf, writeAnnotation } from "../../kube/owner";
import { deleteAndWait } from "../../kube/tracker";
import { namespaceOf, parseId } from "../id";
import { declaredFields, edited } from "../model/manifest";
import type { FieldChange } from "../model/plan";
import { API_VERSION, type Live, type WireObject, type WirePool } from "../model/wire";
import type { ObjectSpec } from "../spec";
import { awaitReady, type Judge } from "./await-ready";
import { explainRefusal } from "./refusals";

type AnySpec = ObjectSpec & Fields & { name: string };

/** How a HostedCluster differs from a NodePool. */
export interface Traits<Spec, T extends WireObject> {
  name: string;
  kind: Kind<T>;
  /** What a create writes beneath the inputs. */
  defaults(spec: Spec): Fields;
  poolsOf?(object: T): Promise<WirePool[] | undefined>;
  /** Called before the write, so that it can tell what the write sets off. */
  judge(object: T, changes: FieldChange[], operation: Operation<Spec, Live<T>>): Judge<T> | Promise<Judge<T>>;
}

/** Without this the server drops a field that it does not know, and answers as if all were well. */
const STRICT = { fieldValidation: "Strict" };
const DRY_RUN = { ...STRICT, dryRun: "All" };

export function remoteFor<Spec extends AnySpec, T extends WireObject>(
  http: Http,
  namespace: string,
  traits: Traits<Spec, T>,
): Remote<Spec, Live<T>, FieldChange> {
  const collectionIn = (where: string): Collection<T> => Collection.of(http, traits.kind, where);
  const collectionOf = ({ metadata }: T): Collection<T> => collectionIn(namespaceOf(metadata));

  async function read(where: string, name: string, freshness: Freshness): Promise<Live<T> | undefined> {
    const object = await collectionIn(where)
      .get(name, freshness)
      .catch((error: unknown) => {
        if (!hasStatus(error, 404)) throw error;
        throw new Error(
          `${http.endpoint.baseUrl} answered 404 for ${API_VERSION}. Is it the management cluster, with HyperShift installed?`,
        );
      });
    // A fresh read is for a write, and leaves the pools to the wait that follows.
    return object && { object, pools: freshness === "fresh" ? undefined : await traits.poolsOf?.(object) };
  }

  async function post(spec: Spec, owner: Owner, query: Record<string, string>): Promise<T> {
    const { metadata, ...fields } = overlay(traits.defaults(spec), declaredFields(spec));
    const identity = { ...(metadata as ObjectSpec["metadata"]), name: spec.name, namespace };
    const body = edited({ apiVersion: API_VERSION, kind: traits.name, metadata: identity, spec: fields }, []);
    writeAnnotation(body, OWNER_ANNOTATION, owner);
    try {
      return await collectionIn(namespace).write(undefined, { body, query, repeatable: query === DRY_RUN });
    } catch (error) {
      // Not a refusal: in a preview, the same program may be about to create the namespace.
      if (isNotFound(error, namespace))
        throw new Error(`the namespace "${namespace}" does not exist on the management cluster`);
      throw explainRefusal(error);
    }
  }

  const patch = (object: T, claims: (string | undefined)[], edit: (draft: T) => void, query = STRICT): Promise<T> =>
    patchObject(
      collectionOf(object),
      object,
      (draft) => {
        assertClaim(draft, ...claims);
        edit(draft);
      },
      { marks: [OWNER_ANNOTATION], query },
    ).catch((error: unknown) => {
      throw explainRefusal(error);
    });

  async function write(object: T, changes: FieldChange[], { claim }: Owner, query?: typeof STRICT): Promise<T> {
    const edits = changes.flatMap((change) => change.edits);
    if (edits.length === 0) return object;
    return patch(object, [claim], (draft) => Object.assign(draft, edited(draft, edits)), query);
  }

  return {
    place: http.endpoint.baseUrl,
    find: (spec, freshness) => read(namespace, spec.name, freshness),
    get: (id, freshness) => read(parseId(id)!.namespace, parseId(id)!.name, freshness),
    create: async (spec, owner) => ({ object: await post(spec, owner, STRICT) }),
    setOwner: async (live, owner) => ({
      ...live,
      object: await patch(live.object, [owner.claim, ownerOf(live.object)?.claim], (draft) =>
        writeAnnotation(draft, OWNER_ANNOTATION, owner),
      ),
    }),
    async reconcile({ object }, changes, operation) {
      const touchesSpec = changes.some(({ paths }) => paths.some(([field]) => field !== "metadata"));
      const waits =
        operation.spec.waitFor !== "none" && (touchesSpec || operation.resuming || operation.action === "create");
      const collection = collectionOf(object);
      const [informer, judge] = waits
        ? await Promise.all([collection.informer(), traits.judge(object, changes, operation)])
        : [];
      const written = await write(object, changes, operation.owner);
      operation.onObserved({ object: written });
      if (informer && judge) await awaitReady(collection, informer, written, judge, operation);
    },
    remove: ({ object }, operation) =>
      deleteAndWait(collectionOf(object), object, (current) => assertClaim(current, operation.owner.claim), operation),
    async dryRun(live, changes, spec, owner) {
      if (!(await collectionIn(namespace).dryRunArrives())) return [NO_DRY_RUN];
      await (live ? write(live.object, changes, owner, DRY_RUN) : post(spec, owner, DRY_RUN));
      return [];
    },
  };
}
