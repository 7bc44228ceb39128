import type { Freshness, Operation, Owner, Remote } from "../../core/backend";
import { Refusal } from "../../core/errors";
import { authorityOf } from "../../core/http/authority";
import type { Http } from "../../core/http/client";
import { hasStatus, HttpError } from "../../core/http/error";
import type { Permit } from "../../core/safety/permit";
import { type Fields, overlay } from "../../core/values";
import { Collection, type Kind, NO_DRY_RUN } from "../../kube/collection";
import { patchObject } from "../../kube/edit";
import { parseId } from "../../kube/id";
import { isNotFound } from "../../kube/object";
import { assertClaim, OWNER_ANNOTATION, ownerOf, writeAnnotation } from "../../kube/owner";
import { deleteAndWait, SCALED_UP } from "../../kube/tracker";
import { namespaceOf } from "../id";
import { declaredFields, edited } from "../model/manifest";
import { poolState } from "../model/observe";
import { forgetAdded, recordCreation, recordEdits } from "../model/ownership";
import type { ObjectChange } from "../model/plan";
import { API_VERSION, type Live, POOLS, type WireObject, type WirePool } from "../model/wire";
import type { ObjectSpec } from "../spec";
import { awaitReady, type Expectation } from "./await-ready";
import { explainRefusal } from "./refusals";

type AnySpec = ObjectSpec & Fields & { name: string };

/** How a HostedCluster differs from a NodePool. */
export interface Traits<Spec, T extends WireObject> {
  name: string;
  kind: Kind<T>;
  /** What a create writes beneath the inputs. */
  defaults(spec: Spec): Fields;
  poolsOf?(object: T): Promise<Omit<Live<T>, "object">>;
  /** The name of the cluster that the object is, or is a pool of. */
  clusterOf(object: T): string;
  /** Whether the operator has anything to do for these changes. */
  needsOperator(object: T, changes: ObjectChange[]): boolean;
  expectation(
    object: T,
    changes: ObjectChange[],
    operation: Operation<Spec, Live<T>>,
  ): Expectation<T> | Promise<Expectation<T>>;
  /** Why a deletion takes long. */
  deleting: string;
  /** What a deletion leaves behind. */
  leftBehind?(object: T): string | undefined;
}

/** Without this the server drops a field that it does not know, and answers as if all were well. */
const STRICT = { fieldValidation: "Strict" };
const DRY_RUN = { ...STRICT, dryRun: "All" };

export function remoteFor<Spec extends AnySpec, T extends WireObject>(
  http: Http,
  namespace: string,
  traits: Traits<Spec, T>,
): Remote<Spec, Live<T>, ObjectChange> {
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
    return object && { object, ...(freshness !== "fresh" && (await traits.poolsOf?.(object))) };
  }

  /** With the cluster's pools as they are now, if they can be listed. */
  async function inspect(id: string): Promise<Live<T> | undefined> {
    const { namespace, name } = parseId(id)!;
    const live = await read(namespace, name, "fresh");
    if (!live) return undefined;
    try {
      const { items } = await Collection.of(http, POOLS, namespace).list();
      return { ...live, pools: items.filter(({ spec }) => spec.clusterName === traits.clusterOf(live.object)) };
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      return { ...live, poolsError: error.message };
    }
  }

  async function post(spec: Spec, owner: Owner, query: Record<string, string>): Promise<T> {
    const { metadata, ...fields } = overlay(traits.defaults(spec), declaredFields(spec));
    const identity = { ...(metadata as ObjectSpec["metadata"]), name: spec.name, namespace };
    const body = edited({ apiVersion: API_VERSION, kind: traits.name, metadata: identity, spec: fields }, []);
    writeAnnotation(body, OWNER_ANNOTATION, owner);
    recordCreation(body, declaredFields(spec));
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
      { ownerAnnotations: [OWNER_ANNOTATION], query },
    ).catch((error: unknown) => {
      throw explainRefusal(error);
    });

  async function write(
    object: T,
    changes: ObjectChange[],
    { claim }: Owner,
    query: typeof STRICT,
    permitFor: ((current: T) => Permit) | "dry run",
    expected?: Expectation<T>,
  ): Promise<T> {
    const edits = changes.flatMap(({ edit = [] }) => edit);
    if (edits.length === 0) return object;
    const edit = (draft: T): void => {
      if (permitFor !== "dry run") permitFor(draft);
      const next = edited(draft, edits);
      recordEdits(next, edits);
      expected?.record?.(draft, next);
      Object.assign(draft, next);
    };
    return patch(object, [claim], edit, query);
  }

  return {
    place: http.endpoint.baseUrl,
    authority: authorityOf(http),
    inspect,
    async prepare(live, changes) {
      if (live.pools || !changes.some(({ effect }) => effect === "rolls")) return live;
      return { ...live, ...(await traits.poolsOf?.(live.object).catch(() => undefined)) };
    },
    find: (spec, freshness) => read(namespace, spec.name, freshness),
    get: (id, freshness) => read(parseId(id)!.namespace, parseId(id)!.name, freshness),
    create: async (spec, owner) => ({ object: await post(spec, owner, STRICT) }),
    setOwner: async (live, owner, adopted) => ({
      ...live,
      object: await patch(live.object, [owner.claim, ownerOf(live.object)?.claim], (draft) => {
        writeAnnotation(draft, OWNER_ANNOTATION, owner);
        if (adopted) forgetAdded(draft);
      }),
    }),
    async reconcile({ object }, changes, operation) {
      const { spec, owner, resuming, action } = operation;
      const waits =
        spec.waitFor !== "none" && (resuming || action === "create" || traits.needsOperator(object, changes));
      const collection = collectionOf(object);
      const [informer, expected] = waits
        ? await Promise.all([collection.informer(), traits.expectation(object, changes, operation)])
        : [];
      const permitFor = (current: T): Permit =>
        operation.authorize(changes, traits.name === "NodePool" ? [poolState(current as WirePool)] : []);
      const written = await write(object, changes, owner, STRICT, permitFor, expected);
      operation.onObserved({ object: written });
      if (informer && expected) await awaitReady(collection, informer, written, expected, operation);
    },
    async remove({ object }, permit, operation) {
      const until: typeof operation.until = (check, subscribe) =>
        operation.until(async (overdue) => {
          const readiness = await check(overdue);
          if (readiness.state !== "waiting") return readiness;
          return { ...readiness, detail: [readiness.detail, traits.deleting].filter(Boolean).join("; ") };
        }, subscribe);
      const assertOurs = (current: T): void => {
        assertClaim(current, operation.owner.claim);
        const [permitted, now] = [object, current].map(({ spec }) => Number(spec.replicas));
        if (now! > permitted!) throw new Refusal(SCALED_UP);
      };
      await deleteAndWait(collectionOf(object), object, permit, assertOurs, { ...operation, until });
      const left = traits.leftBehind?.(object);
      if (left) await operation.warn(`it is deleted, but ${left}.`);
    },
    async dryRun(live, changes, spec, owner) {
      if (!(await collectionIn(namespace).dryRunArrives())) return [NO_DRY_RUN];
      await (live ? write(live.object, changes, owner, DRY_RUN, "dry run") : post(spec, owner, DRY_RUN));
      return [];
    },
  };
}
