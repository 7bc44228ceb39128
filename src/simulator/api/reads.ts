import { isFields, regionLabel, type KubeObject } from "../objects";
import type { Change, Store } from "../store";
import { isSet, type Call, type Reply } from "./call";
import { ApiError, badRequest } from "./errors";

export interface Collection {
  apiVersion: string;
  kind: string;
  store: Store;
  /** The proxy puts the region in place of the caller's `labelSelector`. */
  regional: boolean;
}

const bookmarkMs = 60_000;
const longestWatchSeconds = 3600;

export function list(call: Call, { apiVersion, kind, store, regional }: Collection): Reply {
  const token = call.query.get("continue");
  const { resourceVersion, after } = token ? readToken(token) : { resourceVersion: String(store.revision), after: "" };
  const rest = store
    .list()
    .filter(selector(call, regional))
    .filter(({ metadata }) => metadata.name > after);
  const items = rest.slice(0, Math.max(0, Number(call.query.get("limit"))) || undefined);
  const next = { resourceVersion, after: items.at(-1)?.metadata.name };
  const more = items.length < rest.length ? Buffer.from(JSON.stringify(next)).toString("base64url") : "";
  return {
    status: 200,
    body: { apiVersion, kind: `${kind}List`, metadata: { continue: more, resourceVersion }, items },
  };
}

export function watch(call: Call, { apiVersion, kind, store, regional }: Collection): Reply {
  const selects = selector(call, regional);
  const from = Number(call.query.get("resourceVersion"));
  if (!Number.isInteger(from)) throw badRequest("invalid resource version");
  const seconds = Math.min(Number(call.query.get("timeoutSeconds")) || Infinity, longestWatchSeconds);

  const stream: Reply["stream"] = (send, end) => {
    const backlog = from ? store.since(from) : store.list().map((object) => ({ type: "ADDED" as const, object }));
    if (!backlog) {
      const expired = new ApiError(410, "Expired", `too old resource version: ${from} (${store.revision})`);
      send({ type: "ERROR", object: expired.toStatus() });
      end();
      return () => undefined;
    }
    const forward = (change: Change): void => {
      if (selects(change.object)) send(change);
    };
    const bookmark = (): void => {
      const object = { apiVersion, kind, metadata: { resourceVersion: String(store.revision) } };
      if (isSet(call.query, "allowWatchBookmarks")) send({ type: "BOOKMARK", object });
    };
    backlog.forEach(forward);
    store.watchers.add(forward);
    const bookmarks = setInterval(bookmark, bookmarkMs);
    const deadline = setTimeout(() => {
      bookmark();
      stop();
      end();
    }, seconds * 1000);
    function stop(): void {
      store.watchers.delete(forward);
      clearInterval(bookmarks);
      clearTimeout(deadline);
    }
    return stop;
  };
  return { status: 200, stream };
}

function selector({ query, region }: Call, regional: boolean): (object: KubeObject) => boolean {
  const fieldSelector = query.get("fieldSelector");
  const name = fieldSelector ? /^metadata\.name==?([^,]*)$/.exec(fieldSelector)?.[1] : null;
  if (name === undefined) throw badRequest(`field label not supported: ${fieldSelector}`);
  const terms = regional
    ? [`${regionLabel}=${region}`]
    : (query.get("labelSelector")?.split(",").filter(Boolean) ?? []);
  const labels = terms.map((term) => {
    const [, key, value] = /^([^!=]+)==?([^=]*)$/.exec(term) ?? [];
    if (!key) throw badRequest(`the simulator selects labels only by key=value, not by ${term}`);
    return { key, value };
  });
  return ({ metadata }) =>
    labels.every(({ key, value }) => metadata.labels?.[key] === value) && (name === null || metadata.name === name);
}

function readToken(token: string): { resourceVersion: string; after: string } {
  try {
    const parsed: unknown = JSON.parse(Buffer.from(token, "base64url").toString());
    if (isFields(parsed)) return { resourceVersion: String(parsed.resourceVersion), after: String(parsed.after) };
  } catch {
    // Refused below, like any other token that this server did not issue.
  }
  throw badRequest("invalid continue token");
}
