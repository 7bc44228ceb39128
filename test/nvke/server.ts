import http from "node:http";
import type { AddressInfo } from "node:net";
import { condition, Plane } from "./plane";
import { demand, Rejection } from "./validation";

function route(plane: Plane, method: string, url: URL, body: any): [status: number, body?: unknown] {
  const [, api, kind, id, part] = url.pathname.split("/");
  if (kind === "releases" && plane.releases) return [200, { releases: plane.releases.map((name) => ({ name })) }];
  const objects = new Map([
    ["clusters", plane.clusters],
    ["nodePools", plane.pools],
    ["nodes", plane.nodes],
  ]).get(kind!);
  if (api !== "api" || !objects) throw new Rejection(404);
  const isCluster = kind === "clusters";
  if (!id) {
    if (method === "POST") return [201, isCluster ? plane.createCluster(body) : plane.createPool(body)];
    const matches = (object: any) => [...url.searchParams].every(([field, value]) => object[field] === value);
    return [200, { [kind!]: objects.filter(matches) }];
  }
  demand(/^[\da-f-]{36}$/.test(id), "the id is not a UUID");
  const object = objects.find((candidate) => candidate.id === id);
  if (!object) throw new Rejection(404);
  if (method === "GET") return [200, part === "control-plane" ? plane.controlPlane(object) : object];
  if (method === "PATCH") return [200, isCluster ? plane.patchCluster(object, body) : plane.patchPool(object, body)];
  object.conditions.deleting = condition(true);
  return [202];
}

/** A fake NVKE on loopback, written from its API reference and guides. Without `token` it asks for none. */
export async function startNvke(token?: string) {
  const plane = new Plane();
  const server = http.createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    try {
      if (token && request.headers.authorization !== `Bearer ${token}`) throw new Rejection(401, "invalid token");
      const [status, body] = route(plane, request.method!, new URL(request.url!, url), text && JSON.parse(text));
      response.writeHead(status).end(JSON.stringify(body));
    } catch (error: any) {
      response.writeHead(error.status ?? 500).end(error.message && JSON.stringify({ message: error.message }));
    }
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const ticking = setInterval(() => plane.tick(), 10);

  async function close() {
    clearInterval(ticking);
    server.closeAllConnections();
    await new Promise((closed) => server.close(closed));
  }
  return { url, plane, close };
}
