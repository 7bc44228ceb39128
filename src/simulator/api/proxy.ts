import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { parse as parseYaml } from "yaml";
import { canonical, clusterApi, clusterGroup } from "../objects";
import type { SimulatorOptions } from "../options";
import type { Tenant } from "../tenant";
import { unparsable, type Call, type Reply, type Stream } from "./call";
import { routeDocumented } from "./documented";
import { ApiError } from "./errors";
import { kindOf, noAccess, pageNotFound, route } from "./routes";
import { discovery, inRequestedVersion, type ServedVersions } from "./versions";
import { answerForWorkloads } from "./workloads";

interface Settings extends Pick<SimulatorOptions, "documentedOnly" | "onRequest"> {
  token: string;
  versions: ServedVersions;
  keepsV1beta1?: (request: IncomingMessage) => boolean;
  tenantOf: (namespace: string, region: string) => Tenant;
  tenants: Map<string, Tenant>;
}

const address =
  /^\/oidc-proxy\/[^/]+\/([^/]+)\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))\/namespaces\/([^/]+)\/([^/]+)\/?([^/]*)$/;
const groupAddress = /^\/oidc-proxy\/[^/]+\/[^/]+\/apis\/cluster\.x-k8s\.io\/?$/;
/** The proxy turns this name into the collection, for DELETE too. */
const collectionAlias = "all-clusters-in-pf9-tenant-namespace";
const maxBodyBytes = 3 * 1024 * 1024;

/** PCD's OIDC proxy: checks the token, finds the tenant and passes the request on. */
export function proxy(settings: Settings): RequestListener {
  return (request, response) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBodyBytes) chunks.push(chunk);
    });
    request.on("end", () => {
      const { method = "GET", url: path = "/", headers } = request;
      const contentType = headers["content-type"];
      const body = parse(Buffer.concat(chunks).toString(), contentType);
      const reply = size > maxBodyBytes ? tooLarge() : answer(settings, request, body);
      settings.onRequest?.({
        method,
        path,
        contentType,
        body: body === unparsable ? undefined : body,
        status: reply.status,
      });
      send(response, reply);
    });
  };
}

function answer(settings: Settings, request: IncomingMessage, body: unknown): Reply {
  const { method = "GET", url = "/", headers } = request;
  const ofWorkloads = answerForWorkloads(request, settings.tenants);
  if (ofWorkloads) return ofWorkloads;
  if (headers.authorization !== `Bearer ${settings.token}`) return { status: 401, body: "Unauthorized\n" };
  const { versions, documentedOnly } = settings;
  let warnings: string[] = [];
  try {
    const { pathname, searchParams: query } = new URL(url, "http://127.0.0.1");
    if (method === "GET" && groupAddress.test(pathname)) {
      return documentedOnly ? refusal(noAccess(`/apis/${clusterGroup}`)) : discovery(versions.list);
    }
    const parts = address.exec(pathname)?.map((part = "") => decodeURIComponent(part));
    if (!parts) return pageNotFound;
    const [, region = "", coreVersion, groupVersion = "", namespace = "", resource = "", name = ""] = parts;
    const apiVersion = coreVersion || groupVersion;
    const isClusterApi = apiVersion.startsWith(`${clusterGroup}/`);
    const isServed = (): boolean =>
      !isClusterApi ||
      versions.list.some((version) => apiVersion === `${clusterGroup}/${version}`) ||
      (apiVersion === clusterApi && settings.keepsV1beta1?.(request) === true);
    if (!isServed()) return pageNotFound;

    const call: Call = {
      tenant: settings.tenantOf(namespace, region),
      name: name === collectionAlias ? "" : name,
      mediaType: headers["content-type"]?.split(";")[0]?.trim() ?? "application/json",
      ...{ region, apiVersion, versions, query, body },
    };
    const target = { method, apiVersion: isClusterApi ? clusterApi : apiVersion, resource };
    const kind = kindOf(target, call.tenant);
    if (kind && apiVersion === clusterApi && versions.hasV1beta2) {
      warnings = [`${clusterApi} ${kind} is deprecated; use ${clusterGroup}/v1beta2 ${kind}`];
    }
    const reply = inRequestedVersion((documentedOnly ? routeDocumented : route)(target, call), call);
    const stream = reply.stream && whileServed(reply.stream, versions, isServed);
    return { ...reply, stream, warnings: [...warnings, ...(reply.warnings ?? [])] };
  } catch (error) {
    return {
      ...refusal(error instanceof ApiError ? error : new ApiError(500, "InternalError", String(error))),
      warnings,
    };
  }
}

/** Ends a watch when its version is dropped. */
function whileServed(stream: Stream, { listeners }: ServedVersions, isServed: () => boolean): Stream {
  return (send, end) => {
    const stopWatching = stream(send, end);
    const check = (): void => {
      if (isServed()) return;
      stopWatching();
      end();
    };
    listeners.add(check);
    return () => {
      listeners.delete(check);
      stopWatching();
    };
  };
}

function parse(text: string, contentType = ""): unknown {
  if (!text) return undefined;
  // JSON is YAML too, and far quicker to parse.
  const parsers: ((text: string) => unknown)[] = contentType.includes("yaml") ? [JSON.parse, parseYaml] : [JSON.parse];
  for (const parser of parsers) {
    try {
      return parser(text);
    } catch {
      continue;
    }
  }
  return unparsable;
}

function tooLarge(): Reply {
  return refusal(new ApiError(413, "RequestEntityTooLarge", `Request entity too large: limit is ${maxBodyBytes}`));
}

function refusal(error: ApiError): Reply {
  return { status: error.code, body: error.toStatus() };
}

function send(response: ServerResponse, { status, body, warnings = [], stream }: Reply): void {
  response.writeHead(status, {
    "content-type": typeof body === "string" ? "text/plain; charset=utf-8" : "application/json",
    Warning: warnings.map((text) => `299 - ${JSON.stringify(text).replace(/[^ -~]/g, "?")}`),
  });
  if (!stream) return void response.end(typeof body === "string" ? body : canonical(body));
  response.flushHeaders();
  const stop = stream(
    (event) => response.write(`${canonical(event)}\n`),
    () => response.end(),
  );
  response.on("close", stop);
}
