import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Agent, request } from "node:https";
import { pipeline } from "node:stream";
import type { ApiAddress } from "./client";
import { labels } from "./names";
import { listen, loopback } from "./processes";

export interface ProxyAddress {
  /** `http://127.0.0.1:PORT/oidc-proxy/service/r1`. Any other tenant and region are served too. */
  endpoint: string;
  /** Acts as the administrator. See `tokenOf` for other users. */
  token: string;
}

export const defaultRegion = "r1";

/** A token that acts as `user`, who has only the rights that RBAC gives. */
export const tokenOf = (proxy: ProxyAddress, user: string) => `${proxy.token}.${user}`;

const prefixed = /^\/oidc-proxy\/[^/]+\/([^/]+)(\/.*)$/;
const namesForTheCollection = /(?<=\/namespaces\/[^/]+\/clusters)\/(all-clusters-in-pf9-tenant-namespace)?$/;
const regionalCollections = /\/v1beta1(\/namespaces\/[^/]+)?\/(clusters|machinedeployments|machines|byohosts)$/;

/** Pretends to be Platform9's OIDC proxy. Like the real one, it never touches a body. */
export async function startProxy(api: ApiAddress): Promise<ProxyAddress & { stop(): Promise<void> }> {
  const token = randomUUID();
  const accepted = new RegExp(`^Bearer ${token}(?:\\.([\\w-]+))?$`);
  const agent = new Agent({ ca: readFileSync(api.caFile), keepAlive: true });

  function forward(incoming: IncomingMessage, outgoing: ServerResponse): void {
    const login = accepted.exec(incoming.headers.authorization ?? "");
    if (!login) return refuse(outgoing, 401, "Unauthorized");
    const path = upstreamPath(incoming);
    if (!path) return refuse(outgoing, 404, "404 page not found");

    const { host, connection, ...headers } = incoming.headers;
    headers.authorization = `Bearer ${api.token}`;
    if (login[1]) headers["impersonate-user"] = login[1];
    const upstream = request(api.url, { path, method: incoming.method, headers, agent }, (reply) => {
      const { connection, ...headers } = reply.headers;
      // A quiet watch must still show that it has begun.
      outgoing.writeHead(reply.statusCode!, headers).flushHeaders();
      pipeline(reply, outgoing, () => {});
    });
    upstream.on("error", () => (outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(500).end()));
    outgoing.on("close", () => outgoing.writableFinished || upstream.destroy());
    incoming.pipe(upstream);
  }

  // Long, so that a client is not caught reusing a connection just as it closes.
  const server = createServer({ keepAliveTimeout: 600_000 }, forward);
  return {
    endpoint: `http://${loopback}:${await listen(server)}/oidc-proxy/service/${defaultRegion}`,
    token,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      agent.destroy();
      await closed;
    },
  };
}

function upstreamPath({ url, method }: IncomingMessage): string | undefined {
  const { pathname, searchParams } = new URL(`http://${loopback}${url}`);
  const [, region, rest] = prefixed.exec(pathname) ?? [];
  if (!rest) return undefined;
  const path = rest.replace(namesForTheCollection, "");
  if (method === "GET" && regionalCollections.test(path))
    searchParams.set("labelSelector", `${labels.region}=${region}`);
  return searchParams.size ? `${path}?${searchParams}` : path;
}

function refuse(outgoing: ServerResponse, status: number, reason: string): void {
  outgoing.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${reason}\n`);
}
