import { z } from "zod";
import type { Freshness } from "../core/backend";
import { type Http, parseReply, type Request, urlPath } from "../core/http/client";
import { hasStatus, HttpError, isTransient } from "../core/http/error";
import { Informer } from "./informer";
import { type Listing, Store } from "./store";
import { isNotFound, type KubeObject, statusOf } from "./object";

export interface Kind<T> {
  /** Such as "cluster.x-k8s.io/v1beta1", or "v1". */
  apiVersion: string;
  plural: string;
  schema: z.ZodType<T>;
  /** What readers look items up by. Default: the name. */
  groupOf?: (item: T) => string;
}

export const NO_DRY_RUN = "not checked against the server: dry runs do not reach it";

const PAGE_SIZE = 500;
const MOST_PAGES = 1000;
/** For lists only: Kubernetes compresses no small answer, and a proxy that compressed a watch would hold events back. */
const COMPRESSED = { "accept-encoding": "gzip" };

/** One kind in one namespace, with the reads that a whole run shares. */
export class Collection<T extends KubeObject> {
  private readonly path: string;
  private readonly groupOf: (item: T) => string;
  private shared?: { at: number; store: Promise<Store<T> | undefined> };
  private currentInformer?: Informer<T>;

  static of<T extends KubeObject>(http: Http, kind: Kind<T>, namespace: string): Collection<T> {
    const key = [kind.apiVersion, kind.plural, namespace, kind.groupOf ? "grouped" : "by name"];
    return http.shared(key, () => new Collection(http, kind, namespace));
  }

  private constructor(
    readonly http: Http,
    private readonly kind: Kind<T>,
    namespace: string,
  ) {
    const api = kind.apiVersion === "v1" ? "api" : "apis";
    this.path = `/${api}/${kind.apiVersion}` + urlPath`/namespaces/${namespace}/${kind.plural}`;
    this.groupOf = kind.groupOf ?? ((item) => item.metadata.name);
  }

  /** `undefined` only if Kubernetes itself says that there is none, or a list is allowed to. */
  async get(name: string, freshness: Freshness = "fresh"): Promise<T | undefined> {
    const listed = freshness === "fresh" ? undefined : await this.sharedGroup(name);
    if (listed && (listed.length > 0 || freshness === "listed")) return listed[0];
    try {
      return await this.http.json(this.kind.schema, { path: this.pathOf(name) });
    } catch (error) {
      if (isNotFound(error, name)) return undefined;
      throw error;
    }
  }

  async list(): Promise<Listing<T>> {
    const pageSchema = z.object({
      metadata: z.object({ resourceVersion: z.string(), continue: z.string() }).partial().optional(),
      items: z.array(this.kind.schema),
    });
    let items: T[] = [];
    let next: string | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const query = { limit: String(PAGE_SIZE), continue: next };
      const page = await this.http.json(pageSchema, { path: this.path, query, headers: COMPRESSED }).catch((error: unknown) => {
        if (!next || !hasStatus(error, 410)) throw error;
      });
      items = page ? items.concat(page.items) : [];
      if (page && !page.metadata?.continue) return { items, version: page.metadata?.resourceVersion };
      if (page && page.metadata?.continue === next) break;
      next = page?.metadata?.continue;
    }
    throw new Error(`the server's list of ${this.kind.plural} does not end`);
  }

  /** From one list that serves every reader for a while. `undefined` if we may not list. */
  async sharedGroup(key: string): Promise<T[] | undefined> {
    const { clock, timing } = this.http.session;
    if (!this.shared || clock.now() - this.shared.at > timing.sharedList) {
      this.shared = { at: clock.now(), store: this.listed() };
    }
    return (await this.shared.store)?.group(key);
  }

  /** Take it before a write, whose echo then proves the watch. */
  async informer(): Promise<Informer<T>> {
    if (!this.currentInformer || this.currentInformer.stopped) {
      const query = { watch: "true", allowWatchBookmarks: "true" };
      this.currentInformer = new Informer(
        {
          list: () => this.list(),
          watch: (resourceVersion, signal) =>
            this.http.stream({ path: this.path, query: { ...query, resourceVersion } }, signal),
          parse: (object) => parseReply(this.kind.schema, object),
          groupOf: this.groupOf,
          streams: this.http.shared(["streams"], () => ({ prompt: false })),
        },
        this.http.session,
      );
    }
    const informer = this.currentInformer;
    informer.keepAlive();
    await informer.loaded;
    return informer;
  }

  /** A POST, or with `name` a PATCH, that answers with the object. */
  async write(name: string | undefined, request: Omit<Request, "path" | "method">): Promise<T> {
    const target =
      name === undefined ? { method: "POST", path: this.path } : { method: "PATCH", path: this.pathOf(name) };
    const written = await this.http.json(this.kind.schema, { ...request, ...target } as Request);
    if (!request.query?.dryRun) this.remember(written, false);
    return written;
  }

  /** Deletes exactly this object in exactly this state, or answers 409. */
  async delete(object: T): Promise<void> {
    const { name, uid, resourceVersion } = object.metadata;
    const body = { apiVersion: "v1", kind: "DeleteOptions", preconditions: { uid, resourceVersion } };
    await this.http.request({ method: "DELETE", path: this.pathOf(name), body }).catch((error: unknown) => {
      if (!isNotFound(error, name)) throw error;
    });
    this.remember(object, true);
  }

  /**
   * Whether `dryRun` reaches the server; if something on the way dropped it, a preview would write. The server
   * checks that option before the body, so an invalid value with an invalid body asks without harm.
   */
  dryRunArrives(): Promise<boolean> {
    return this.http.shared(["dryRun", this.path], async () => {
      try {
        await this.http.request({
          method: "POST",
          path: this.path,
          query: { dryRun: "Probe" },
          body: [],
          repeatable: true,
        });
      } catch (error) {
        if (!hasStatus(error, 400, 422)) throw error;
        return /dryRun.*Unsupported value/i.test(statusOf(error)?.message ?? "");
      }
      return false;
    });
  }

  private pathOf(name: string): string {
    return this.path + urlPath`/${name}`;
  }

  private async listed(): Promise<Store<T> | undefined> {
    const store = new Store(this.groupOf);
    try {
      store.replace(await this.list());
      return store;
    } catch (error) {
      // Whatever keeps only the list from us, each object can still be asked for by name.
      if (isTransient(error) || hasStatus(error, 401) || !(error instanceof HttpError)) throw error;
      return undefined;
    }
  }

  private remember(object: T, deleted: boolean): void {
    if (!deleted) this.currentInformer?.expect(object.metadata.resourceVersion);
    this.shared?.store.then((store) => store?.put(object, deleted)).catch(() => undefined);
  }
}
