import { readFileSync, rmSync } from "node:fs";
import http from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { issueCertificates } from "../rig/certificates";
import { scratchFolder } from "./project";
import { openSimulated } from "./simulated";
import { type Rule, startWiretap } from "./wiretap";

export const HOST = "pcd-r1.example.com";
/** The installation's other regions, and its host without a region. */
const OTHER_HOSTS = ["pcd-r2.example.com", "pcd-r3.example.com", "pcd.example.com"];
export const PASSWORD = "0123";

/** A loopback HTTPS proxy that records each tunnel asked for, and leads them all to one loopback port. */
async function startProxy(port: number) {
  const proxy = { tunnels: [] as string[], refuseWith: 0 };
  const sockets: Socket[] = [];
  const server = http.createServer().on("connect", (request, client: Socket) => {
    proxy.tunnels.push(request.url!);
    if (proxy.refuseWith) return void client.end(`HTTP/1.1 ${proxy.refuseWith} No\r\n\r\n`);
    const upstream = connect(port, "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(upstream).pipe(client);
    });
    for (const socket of [client, upstream]) sockets.push(socket.on("error", () => undefined));
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const close = () => [server.close(), sockets.forEach((socket) => socket.destroy())];
  return Object.assign(proxy, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close });
}

/**
 * The simulator as a whole installation: behind TLS from a private CA, with the three login calls in front of it.
 * With `reach` in the environment it answers as `HOST`.
 */
export async function openInstallation() {
  const folder = scratchFolder();
  const { caFile, serving } = issueCertificates(folder, [HOST, ...OTHER_HOSTS]);
  const platform = await openSimulated();
  const serve = { cert: readFileSync(serving.certFile), key: readFileSync(serving.keyFile) };
  const tap = await startWiretap(platform.endpoint, { serve });
  const proxy = await startProxy(Number(new URL(tap.url).port));
  const dex = { valid: new Set<string>(), issued: 0, expiresIn: 86_400, connectors: ["default"] };
  const domain = { id: "default", name: "Default" };
  /** What Keystone says of every token. A test may change it. */
  const keystone = {
    user: { name: "ops", domain },
    project: { id: "p1", name: "service", domain },
    catalog: [] as object[],
  };

  const login: Rule = ({ path, body, headers }) => {
    if (path === "/keystone/v3/auth/tokens") {
      const { password, application_credential, token } = body?.auth.identity ?? {};
      const secret = password?.user.password ?? application_credential?.secret;
      if (secret ? secret !== PASSWORD : (token?.id ?? headers["x-subject-token"]) !== "keystone-token")
        return { status: 401, body: { error: { message: "The request you have made requires authentication." } } };
      return { status: 201, headers: { "x-subject-token": "keystone-token" }, body: { token: keystone } };
    }
    if (path === "/resmgr/v2/dexclients")
      return headers["x-auth-token"] === "keystone-token"
        ? { status: 200, body: { kubernetes: "s3" } }
        : { status: 401 };
    if (path === "/dex/token") {
      const form = Object.fromEntries(new URLSearchParams(body));
      if (form.client_secret !== "s3") return { status: 401 };
      if (!dex.connectors.includes(form.connector_id ?? "default"))
        return { status: 400, body: { error_description: "Requested connector does not exist." } };
      if (form.password !== (form.username === "_TOKEN_" ? "keystone-token" : PASSWORD)) return { status: 400 };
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
    keystone,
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

/** Keystone's answer to a right secret of a user who also needs a one-time password. */
export const secondFactor: Rule = ({ path }) => {
  const body = { receipt: { methods: ["password"] }, required_auth_methods: [["password", "totp"]] };
  return path.endsWith("/auth/tokens") ? { status: 401, body } : undefined;
};

/** An openrc file for `HOST`, with what it takes to reach it. */
export const openrcFor = (site: Installation, more = {}) => ({
  ...site.reach,
  OS_AUTH_URL: `https://${HOST}/keystone/v3`,
  OS_USERNAME: "ops@example.com",
  OS_PASSWORD: PASSWORD,
  OS_PROJECT_NAME: "service",
  OS_USER_DOMAIN_NAME: "Default",
  OS_CACERT: site.caFile,
  ...more,
});

export type Installation = Awaited<ReturnType<typeof openInstallation>>;
