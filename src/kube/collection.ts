import { z } from "zod";
import type { Freshness } from "../core/backend";
import { type Http, parseReply, type Request, urlPath } from "../core/http/client";
import { hasStatus, HttpError, isTransient } from "../core/http/error";
import { valueAt } from "../core/values";
import { Informer } from "./informer";
import { type Listing, Store } from "./store";
import { isNotFound, isOlder, type KubeObject, statusOf } from "./object";
import { allPages, type Page, pageRequest, pageSchema } from "./pages";
import { type Format, Parser } from "./parser";
import { isUnserved, servedVersion } from "./versions";

export interface Kind<T> extends Format<T> {
  /** Such as "cluster.x-k8s.io/v1beta1", or "v1". */
  apiVersion: string;
  plural: string;
  /** What readers look items up by. Default: the name. */
  groupOf?: (item: T) => string;
}

export const NO_DRY_RUN = "not checked against the server: dry runs do not reach it";

/** In place of a namespace, for lists. */
export const ALL_NAMESPACES = "*";

/** What the server said beside its answer to a write, such as that it dropped a field. */
const warnings = new WeakMap<KubeObject, string[]>();

export const warningsOf = (written: KubeObject): string[] => warnings.get(written) ?? [];

function warningsIn(header: string | string[] = []): string[] {
  const texts = [
    ...[header]
      .flat()
      .join(",")
      .matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g),
  ];
  // Which API version is spoken is our choice, and nothing that a user can act on.
  return texts
    .map(([, text]) => text!.replace(/\\(.)/g, "$1"))
    .filter((text) => !/^\S+\/v\w+ \w+ is deprecated/.test(text))
    .map((text) => `the server warns: ${text}`);
}

/** One kind in one namespace, with the reads that a whole run shares. */
export class Collection<T extends KubeObject> {
  private readonly groupOf: (item: T) => string;
  private readonly parser: Parser<T>;
  private shared?: { at: number; store: Promise<Store<T> | undefined> };
  private currentInformer?: Informer<T>;
  private served?: Kind<T>;

  /** A kind may come in several versions that parse to the same type, the preferred one first. */
  static of<T extends KubeObject>(http: Http, kind: Kind<T> | Kind<T>[], namespace: string): Collection<T> {
    const kinds = [kind].flat();
    const key = [
      kinds.map(({ apiVersion }) => apiVersion),
      kinds[0]!.plural,
      namespace,
      kinds[0]!.groupOf ? "grouped" : "by name",
    ];
    return http.shared(key, () => new Collection(http, kinds, namespace));
  }

  private constructor(
    readonly http: Http,
    private readonly kinds: Kind<T>[],
    private readonly namespace: string,
  ) {
    this.groupOf = kinds[0]!.groupOf ?? ((item) => item.metadata.name);
    this.parser = new Parser(http.session.secrets);
  }

  /** Sends a request in the version that the server has, which may change in the middle of a run. */
  async inServedVersion<R>(send: (kind: Kind<T>) => Promise<R>): Promise<R> {
    if (this.kinds.length === 1) return send(this.kinds[0]!);
    const versions = this.kinds.map(({ apiVersion }) => apiVersion);
    const kind = (this.served ??= this.kindIn(await servedVersion(this.http, versions, this.pathIn(this.kinds[0]!))));
    try {
      return await send(kind);
    } catch (error) {
      if (!isUnserved(error)) throw error;
      const other = this.kinds.find((candidate) => candidate !== kind)!;
      this.served = other;
      return send(other).catch((again: unknown) => {
        if (!isUnserved(again) && !hasStatus(again, 403)) throw again;
        this.served = kind;
        throw error;
      });
    }
  }

  /** `undefined` only if Kubernetes itself says that there is none, or a list is allowed to. */
  async get(name: string, freshness: Freshness = "fresh"): Promise<T | undefined> {
    const listed = freshness === "fresh" ? undefined : await this.sharedGroup(name);
    if (listed && (listed.length > 0 || freshness === "listed")) return listed[0];
    try {
      return await this.inServedVersion((kind) =>
        this.http.json(kind.schema, { path: this.pathIn(kind, name), inputsIn: kind.inputsIn }),
      );
    } catch (error) {
      if (isNotFound(error, name)) return undefined;
      throw error;
    }
  }

  list(): Promise<Listing<T>> {
    return this.inServedVersion((kind) => allPages(kind.plural, (next) => this.pageIn(kind, next)));
  }

  private async pageIn(kind: Kind<T>, next: string | undefined): Promise<Page<T>> {
    const { json } = await this.http.request({ ...pageRequest(this.pathIn(kind), next), inputsIn: kind.inputsIn });
    const page = parseReply(pageSchema(kind.schema), json);
    page.items.forEach((item, index) => this.parser.keep(item, valueAt(json, ["items", index]), kind));
    return page;
  }

  /** From one list that serves every reader for a while. `undefined` if we may not list. */
  async sharedGroup(key: string, maxAge = this.http.session.timing.sharedList): Promise<T[] | undefined> {
    const { clock } = this.http.session;
    if (!this.shared || clock.now() - this.shared.at > maxAge) {
      this.shared = { at: clock.now(), store: this.listed() };
    }
    return (await this.shared.store)?.group(key);
  }

  /** Lets the readers of the shared list see these items, where they are newer than its own. */
  async share(items: T[]): Promise<void> {
    const store = await this.shared?.store.catch(() => undefined);
    for (const item of items) {
      if (isOlder(store?.position, item.metadata.resourceVersion)) store?.put(item);
    }
  }

  /** Take it before a write, whose echo then proves the watch. */
  async informer(): Promise<Informer<T>> {
    if (!this.currentInformer || this.currentInformer.stopped) {
      const query = { watch: "true", allowWatchBookmarks: "true" };
      this.currentInformer = new Informer(
        {
          list: () => this.list(),
          watch: (resourceVersion, signal) =>
            this.inServedVersion((kind) =>
              this.http.stream({ path: this.pathIn(kind), query: { ...query, resourceVersion } }, signal),
            ),
          parse: (object) => this.parser.parse(object, this.kindIn((object as KubeObject).apiVersion)),
          current: this.parser.current,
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

  /** A POST, or with `name` a PATCH, that answers with the object. `apiVersion` is the one that the body is in. */
  async write(name: string | undefined, request: Omit<Request, "path" | "method">, apiVersion?: string): Promise<T> {
    const kind = this.kindIn(apiVersion);
    const reply = await this.http.request({
      ...request,
      method: name === undefined ? "POST" : "PATCH",
      path: this.pathIn(kind, name),
      inputsIn: kind.inputsIn,
    });
    const written = this.parser.keep(parseReply(kind.schema, reply.json), reply.json, kind);
    warnings.set(written, warningsIn(reply.headers.warning));
    if (!request.query?.dryRun) this.remember(written);
    return written;
  }

  /** Deletes exactly this object in exactly this state, or answers 409. */
  async delete(object: T): Promise<void> {
    const { name, uid, resourceVersion } = object.metadata;
    const body = { apiVersion: "v1", kind: "DeleteOptions", preconditions: { uid, resourceVersion } };
    // A proxy's web page is a 200 too, and has deleted nothing.
    const send = (kind: Kind<T>): Promise<unknown> =>
      this.http.json(z.object({ kind: z.string() }), { method: "DELETE", path: this.pathIn(kind, name), body });
    await this.inServedVersion(send).catch((error: unknown) => {
      if (!isNotFound(error, name)) throw error;
    });
    this.remember(object, { deleted: true });
  }

  /**
   * Whether `dryRun` reaches the server; if something on the way dropped it, a preview would write. The server
   * checks that option before the body, so an invalid value with an invalid body asks without harm.
   */
  dryRunArrives(): Promise<boolean> {
    return this.http.shared(["dryRun", this.pathIn(this.kinds[0]!)], async () => {
      try {
        await this.inServedVersion((kind) =>
          this.http.request({
            method: "POST",
            path: this.pathIn(kind),
            query: { dryRun: "Probe" },
            body: [],
            repeatable: true,
          }),
        );
      } catch (error) {
        if (!hasStatus(error, 400, 422)) throw error;
        return /dryRun.*Unsupported value/i.test(statusOf(error)?.message ?? "");
      }
      return false;
    });
  }

  private kindIn(apiVersion: string | undefined): Kind<T> {
    return this.kinds.find((kind) => kind.apiVersion === apiVersion) ?? this.served ?? this.kinds[0]!;
  }

  private pathIn({ apiVersion, plural }: Kind<T>, name?: string): string {
    const scope = this.namespace === ALL_NAMESPACES ? "" : urlPath`/namespaces/${this.namespace}`;
    const collection = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}`;
    return name === undefined ? collection : collection + urlPath`/${name}`;
  }

  private async listed(): Promise<Store<T> | undefined> {
    const store = new Store(this.groupOf, this.parser.current);
    try {
      store.replace(await this.list());
      return store;
    } catch (error) {
      // Whatever keeps only the list from us, each object can still be asked for by name.
      if (isTransient(error) || hasStatus(error, 401) || !(error instanceof HttpError)) throw error;
      return undefined;
    }
  }

  private remember(object: T, { deleted = false } = {}): void {
    if (!deleted) this.currentInformer?.expect(object.metadata.resourceVersion);
    this.shared?.store.then((store) => store?.put(object, deleted)).catch(() => undefined);
  }
}
