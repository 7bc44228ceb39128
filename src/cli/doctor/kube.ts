import { z } from "zod";
import { type Http, urlPath } from "../../core/http/client";
import { hasStatus, HttpError } from "../../core/http/error";
import { isDenied, type KubeObject } from "../../kube/object";
import { readSecret } from "../../kube/secret";
import { watchEvents } from "../../kube/watch-stream";
import { explainSettings, fail, failOptional, type Outcome, pass, unknown } from "./report";

/** One kind in one namespace, at a version that the server has. */
export interface Target {
  http: Http;
  namespace: string;
  apiVersion: string;
  plural: string;
}

const pageSchema = z.object({
  metadata: z.object({ continue: z.string().optional() }).optional(),
  items: z.array(z.unknown()),
});

export const NO_CLUSTER = "Run this again when there is a cluster.";

export const pathOf = ({ apiVersion, namespace, plural }: Target, name?: string): string =>
  `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}` +
  urlPath`/namespaces/${namespace}/${plural}` +
  (name === undefined ? "" : urlPath`/${name}`);

export const firstPage = (target: Target): Promise<z.infer<typeof pageSchema>> =>
  target.http.json(pageSchema, { path: pathOf(target), query: { limit: "1" } });

export const askFor = (right: string, otherwise: string): string =>
  `Ask an administrator for ${right}. Until then ${otherwise}.`;

/** Whether a kind that the provider can do without may be listed. `expected` says that there must be some. */
export async function checkListing(target: Target, otherwise: string, expected = false): Promise<Outcome> {
  const fix = askFor(`\`list\` on ${target.plural}`, otherwise);
  try {
    const { items } = await firstPage(target);
    if (expected && items.length === 0) return failOptional(`${target.plural} may be listed, but are hidden`, fix);
    return pass(`may list ${target.plural}`);
  } catch (error) {
    if (hasStatus(error, 404))
      return unknown(`${target.plural} are not served`, `If the platform has them, ${otherwise}.`, error);
    if (isDenied(error)) return failOptional(`may not list ${target.plural}`, fix, error);
    throw error;
  }
}

/** `name` is that of the Secret with a running cluster's kubeconfig, if there is such a cluster. */
export async function checkSecret(
  { http, namespace }: Pick<Target, "http" | "namespace">,
  name: string | undefined,
  key: string,
): Promise<Outcome> {
  if (!name) return unknown("no control plane is up", NO_CLUSTER);
  const otherwise = "`getKubeconfig` fails";
  try {
    if (await readSecret(http, namespace, name, key)) return pass("its Secret may be read");
    return failOptional("its Secret is not there", `Get it from the platform's UI, since ${otherwise}.`, name);
  } catch (error) {
    if (error instanceof HttpError) throw error;
    return failOptional("its Secret may not be read", askFor("`get` on that Secret", otherwise), name);
  }
}

export function explainListFailure(error: unknown): Outcome {
  if (hasStatus(error, 401)) return fail("the server refuses the token", "Get a new token, for this server.", error);
  if (hasStatus(error, 403)) {
    const fix = `Check the login and the namespace, or ask an administrator for \`get\` and \`list\` there.`;
    return fail("this login may not list clusters in the namespace", fix, error);
  }
  if (!(error instanceof HttpError)) return explainSettings(error);
  return fail(
    "clusters cannot be listed",
    "Check that the endpoint is the API's, and that it serves this kind of cluster.",
    error,
  );
}

export async function checkWatch(target: Target, existing: KubeObject[]): Promise<Outcome> {
  const { clock, timing } = target.http.session;
  const fix = "Allow `watch`, and turn off buffering in the ingress. Until then waits poll, and notice changes later.";
  const done = new AbortController();
  let opened = false;
  void clock.sleep(timing.request / 3, done.signal).then(() => done.abort());
  try {
    // From version 0, a watch begins with an event for each object that exists.
    const query = { watch: "true", resourceVersion: "0" };
    const body = await target.http.stream({ path: pathOf(target), query }, done.signal);
    opened = true;
    if (existing.length === 0) {
      // The stream is ended below, and must have a reader to hear that.
      void body[Symbol.asyncIterator]()
        .next()
        .catch(() => undefined);
      return unknown("a watch opens, but has nothing to report yet", NO_CLUSTER);
    }
    for await (const { type } of watchEvents(body, () => undefined)) {
      if (type === "ADDED") return pass("events arrive as they happen");
      if (type === "ERROR") break;
    }
    return failOptional("a watch ends without an event", fix);
  } catch (error) {
    return failOptional(opened ? "a watch opens, but no event arrives" : "a watch does not open", fix, error);
  } finally {
    done.abort();
  }
}

export async function checkLimit(target: Target, existing: KubeObject[]): Promise<Outcome> {
  if (existing.length < 2) return unknown("there are too few clusters to tell", "Run this again when there are two.");
  const { items, metadata } = await firstPage(target);
  if (items.length > 1)
    return failOptional("`limit` is dropped", "Let it pass the ingress. Until then a list is one reply.");
  return metadata?.continue
    ? pass("lists come in pages")
    : fail("a list is cut short", "Let `continue` pass the ingress.");
}
