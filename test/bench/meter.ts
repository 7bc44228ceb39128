import { readFileSync, writeFileSync } from "node:fs";
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import { Agent, request } from "node:https";
import type { Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import type { ApiServer } from "../rig/apiserver";
import { listen, loopback } from "../rig/processes";

export interface Traffic {
  requests: number;
  /** Bytes of the answers' bodies, as sent: compressed where the client asked for that and the server did it. */
  received: number;
  /** By method and path, without an object's name. */
  kinds: Record<string, { requests: number; received: number }>;
}

export type Meter = Awaited<ReturnType<typeof startMeter>>;

const noTraffic = (): Traffic => ({ requests: 0, received: 0, kinds: {} });

const endToEnd = (headers: object) =>
  Object.fromEntries(
    Object.entries(headers).filter(([name]) => !/^(:.*|host|connection|keep-alive|transfer-encoding)$/.test(name)),
  );

/** The counting proxy that every contender goes through. Like the API server, it speaks TLS and both HTTP versions. */
export async function startMeter(api: ApiServer) {
  const agent = new Agent({ ca: readFileSync(api.caFile), keepAlive: true });
  let current = { traffic: noTraffic(), refuseWatches: false };

  function forward(incoming: Http2ServerRequest, outgoing: Http2ServerResponse): void {
    const { traffic, refuseWatches } = current;
    const { method, url: path } = incoming;
    const isWatch = /[?&]watch=(true|1)\b/.test(path);
    const where = path.replace(/\?.*/, "").replace(/.*\/namespaces\/[^/]+\/([^/]+\/?).*/, "$1");
    const kind = `${isWatch ? "WATCH" : method} ${where.replace(/(?<=.)\/$/, "/NAME")}`;
    const tallies = [traffic, (traffic.kinds[kind] ??= { requests: 0, received: 0 })];
    for (const tally of tallies) tally.requests++;
    if (isWatch && refuseWatches) return void outgoing.writeHead(403).end("Forbidden");

    const weigh = (chunk: Buffer) => tallies.forEach((tally) => (tally.received += chunk.length));
    const upstream = request(api.url, { path, method, headers: endToEnd(incoming.headers), agent }, (reply) => {
      outgoing.writeHead(reply.statusCode!, endToEnd(reply.headers));
      // A quiet watch must still show that it has begun. HTTP/2 sends headers at once.
      if (isWatch && incoming.httpVersionMajor === 1) (outgoing as any).flushHeaders();
      pipeline(reply.on("data", weigh), outgoing, () => {});
    });
    upstream.on("error", () => outgoing.destroy());
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  }

  const { certFile, keyFile } = api.servingCertificate;
  const tls = { cert: readFileSync(certFile), key: readFileSync(keyFile) };
  const server = createSecureServer({ ...tls, allowHTTP1: true, noDelay: true }, forward);
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  const url = `https://${loopback}:${await listen(server)}`;
  const kubeconfig = join(api.folder, "metered-kubeconfig");
  writeFileSync(kubeconfig, readFileSync(api.kubeconfig, "utf8").replace(api.url, url));

  return {
    url,
    kubeconfig,
    caFile: api.caFile,
    token: api.token,
    /** Counts the requests that begin from now until the next call. */
    count(refuseWatches = false): Traffic {
      current = { traffic: noTraffic(), refuseWatches };
      return current.traffic;
    },
    async stop() {
      server.close();
      sockets.forEach((socket) => socket.destroy());
      agent.destroy();
    },
  };
}
