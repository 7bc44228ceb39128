import { z } from "zod";
import type { Http } from "../core/http/client";
import { hasStatus, HttpError } from "../core/http/error";
import { statusOf } from "./object";

const groupSchema = z.object({ versions: z.array(z.object({ groupVersion: z.string() })) });

/** A path that the server does not have. Unlike a missing object, such a 404 names nothing. */
export const isUnserved = (error: unknown): boolean => hasStatus(error, 404) && !statusOf(error)?.details?.name;

/** The server has answered, though not with what was asked for. */
const wasAnswered = (error: unknown): boolean =>
  error instanceof HttpError &&
  !hasStatus(error, 401) &&
  (error.status !== undefined || (!error.transient && error.ambiguous));

async function discover(http: Http, versions: string[], listPath: string): Promise<string> {
  const [preferred, oldest] = [versions[0]!, versions.at(-1)!];
  try {
    const served = await http.json(groupSchema, { path: `/apis/${preferred.split("/")[0]}` });
    return versions.find((version) => served.versions.some(({ groupVersion }) => groupVersion === version)) ?? oldest;
  } catch (error) {
    if (hasStatus(error, 401) || !(error instanceof HttpError)) throw error;
  }
  // A proxy need not pass discovery on. A 403 for this list proves nothing, since rights are checked first.
  try {
    await http.request({ path: listPath, query: { limit: "1" } });
    return preferred;
  } catch (error) {
    if (!wasAnswered(error)) throw error;
    return oldest;
  }
}

/** The first of these versions of one group that the server has, asked once for a connection. */
export function servedVersion(http: Http, versions: string[], listPath: string): Promise<string> {
  const cache = http.shared(["served", ...versions], (): { answer?: Promise<string> } => ({}));
  return (cache.answer ??= discover(http, versions, listPath).catch((error: unknown) => {
    cache.answer = undefined;
    throw error;
  }));
}
