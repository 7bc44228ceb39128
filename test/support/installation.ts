import { readFileSync, rmSync } from "node:fs";
import http from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { issueCertificates } from "../rig/certificates";
import { scratchFolder } from "./project";
import { openSimulated } from "./simulated";
import { type Rule, startWiretap } from "./wiretap";

export const HOST = "pcd-r1.example.com";
export const PASSWORD = "0123";

/** A loopback HTTPS proxy that records each tunnel asked for, and leads them all to one loopback port. */
async function startProxy(port: number) {
  const tunnels: string[] = [];
  const sockets: Socket[] = [];
  const server = http.createServer().on("connect", (request, client: Socket) => {
    tunnels.push(request.url!);
    const upstream = connect(port, "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(upstream).pipe(client);
    });
    for (const socket of [client, upstream]) sockets.push(socket.on("error", () => undefined));
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const close = () => [server.close(), sockets.forEach((socket) => socket.destroy())];
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, tunnels, close };
}

/**
 * The simulator as a whole installation: behind TLS from a private CA, with the three login calls in front of it.
 * With `reach` in the environment it answers as `HOST`.
 */
export async function openInstallation() {
  const folder = scratchFolder();
  const { caFile, serving } = issueCertificates(folder, [HOST]);
  const platform = await openSimulated();
  const serve = { cert: readFileSync(serving.certFile), key: readFileSync(serving.keyFile) };
  const tap = await startWiretap(platform.endpoint, { serve });
  const proxy = await startProxy(Number(new URL(tap.url).port));
  const dex = { valid: new Set<string>(), issued: 0, expiresIn: 86_400 };

  const login: Rule = ({ path, body, headers }) => {
    if (path === "/keystone/v3/auth/tokens") {
      if (body.auth.identity.password.user.password !== PASSWORD)
        return { status: 401, body: { error: { message: "The request you have made requires authentication." } } };
      const project = { id: "p1", name: "service", domain: { name: "Default" } };
      return { status: 201, headers: { "x-subject-token": "keystone-token" }, body: { token: { project } } };
    }
    if (path === "/resmgr/v2/dexclients")
      return headers["x-auth-token"] === "keystone-token"
        ? { status: 200, body: { kubernetes: "s3" } }
        : { status: 401 };
    if (path === "/dex/token") {
      if (new URLSearchParams(body).get("client_secret") !== "s3") return { status: 401 };
      const id_token = `id-token-${++dex.issued}`;
      dex.valid.add(id_token);
      return { status: 200, body: { access_token: "not-the-bearer", id_token, expires_in: dex.expiresIn } };
    }
    if (!dex.valid.has(headers.authorization?.replace("Bearer ", "") ?? ""))
      return { status: 401, body: "Unauthorized" };
    headers.authorization = `Bearer ${platform.token}`;
  };
  tap.rules.push(login);

  return {
    platform,
    tap,
    proxy,
    dex,
    folder,
    caFile,
    /** HOME keeps the user's own clouds.yaml out. */
    reach: { HTTPS_PROXY: proxy.url, HOME: folder },
    sentTo: (path: string) => tap.requests.filter((request) => request.path.endsWith(path)),
    async close() {
      proxy.close();
      await tap.close();
      await platform.close();
      rmSync(folder, { recursive: true });
    },
  };
}

export type Installation = Awaited<ReturnType<typeof openInstallation>>;
