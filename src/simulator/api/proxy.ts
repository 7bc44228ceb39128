import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { parse as parseYaml } from "yaml";
import { canonical } from "../objects";
import type { SimulatorOptions } from "../options";
import type { Tenant } from "../tenant";
import { unparsable, type Reply } from "./call";
import { routeDocumented } from "./documented";
import { ApiError } from "./errors";
import { route } from "./routes";

interface Settings extends Pick<SimulatorOptions, "documentedOnly" | "onRequest"> {
  token: string;
  tenantOf: (namespace: string, region: string) => Tenant;
}

const address =
  /^\/oidc-proxy\/[^/]+\/([^/]+)\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))\/namespaces\/([^/]+)\/([^/]+)\/?([^/]*)$/;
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

function answer(settings: Settings, { method = "GET", url = "/", headers }: IncomingMessage, body: unknown): Reply {
  if (headers.authorization !== `Bearer ${settings.token}`) return { status: 401, body: "Unauthorized\n" };
  try {
    const { pathname, searchParams: query } = new URL(url, "http://127.0.0.1");
    const parts = address.exec(pathname)?.map((part = "") => decodeURIComponent(part));
    if (!parts) return { status: 404, body: "404 page not found\n" };
    const [, region = "", coreVersion, groupVersion = "", namespace = "", resource = "", name = ""] = parts;
    return (settings.documentedOnly ? routeDocumented : route)(
      { method, apiVersion: coreVersion || groupVersion, resource },
      {
        tenant: settings.tenantOf(namespace, region),
        name: name === collectionAlias ? "" : name,
        mediaType: headers["content-type"]?.split(";")[0]?.trim() ?? "application/json",
        region,
        query,
        body,
      },
    );
  } catch (error) {
    return refusal(error instanceof ApiError ? error : new ApiError(500, "InternalError", String(error)));
  }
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
