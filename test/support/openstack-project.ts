import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { Session } from "../../src/core/session";
import { Settings } from "../../src/core/settings";
import type { Timing } from "../../src/core/time";
import { readAccount } from "../../src/openstack/account";
import { openCloud } from "../../src/openstack/cloud";
import { loginEnvironment, serveOpenStack } from "../../src/simulator/openstack/api";
import { parseContents, type SimulatedOpenStack } from "../../src/simulator/openstack/options";
import { Project } from "../../src/simulator/openstack/project";
import { listen } from "../rig/processes";

/** Answers in the simulator's place, with a status and a body; "silence" never answers. */
export type Override = (url: URL) => [number, unknown] | "silence" | undefined;

/** The simulator's OpenStack alone, with a session that is logged in to it. */
export async function openProject(contents: SimulatedOpenStack = {}, override?: Override, timing?: Partial<Timing>) {
  const project = new Project(parseContents(contents), () => undefined);
  const simulated = serveOpenStack({ project, token: "token", region: "r1" }, (_request, response) => response.end());
  const paths: string[] = [];
  const reply = (response: ServerResponse, [status, body]: [number, unknown]) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  const server = createServer((request, response) => {
    paths.push(request.url!);
    // A test may log in at another Keystone.
    request.headers["x-auth-token"] &&= "token";
    const answer = override?.(new URL(request.url!, "http://127.0.0.1"));
    if (!answer) simulated(request, response);
    else if (answer !== "silence") reply(response, answer);
  });
  const origin = `http://127.0.0.1:${await listen(server)}`;
  const env = loginEnvironment(origin, "r1", "secret-of-the-test");
  const session = new Session({ env, timing: { preflight: 60_000, firstRetry: 1, ...timing } });
  const settings = new Settings(session, "pcd");
  async function close() {
    await session.close();
    server.close().closeAllConnections();
    await once(server, "close");
  }
  return {
    project,
    paths,
    session,
    origin,
    login: async () => openCloud(settings, await readAccount(settings)),
    close,
  };
}
