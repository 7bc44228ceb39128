import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { proxy } from "./api/proxy";
import { ServedVersions } from "./api/versions";
import { loginEnvironment, serveOpenStack } from "./openstack/api";
import { parseContents } from "./openstack/options";
import { Project } from "./openstack/project";
import { stallCauses, type Simulator, type SimulatorOptions, type Stall } from "./options";
import { Tenant } from "./tenant";

const namespace = "pcd-default-service";
const homeRegion = "r1";

/**
 * Starts a simulator, and also hands out the tenant behind its default namespace. A request that `keepsV1beta1` picks
 * is served that version even when it is switched off, so that tests can inspect any server in one way.
 */
export async function launch(
  options: SimulatorOptions,
  keepsV1beta1?: (request: IncomingMessage) => boolean,
): Promise<{ simulator: Simulator; tenant: () => Tenant }> {
  const { documentedOnly = false, stepMs = 400, hosts = 10, port = 0, poolClassStrategy, onRequest } = options;
  const versions = new ServedVersions(options.apiVersions ?? ["v1beta1"]);
  let stalls = checked(options.stalls ?? []);
  const token = `simulated-${randomUUID()}`;
  const tenants = new Map<string, Tenant>();
  const wakeAll = (): void => tenants.forEach((tenant) => tenant.wakeAll());
  const cloud = options.openstack && new Project(parseContents(options.openstack), wakeAll);
  const origin = (): string => `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const tenantOf = (name: string, region: string): Tenant => {
    const tenant =
      tenants.get(name) ??
      new Tenant(name, { region, stepMs, hosts, versions, poolClassStrategy, cloud, origin, stalls: () => stalls });
    tenants.set(name, tenant);
    return tenant;
  };

  const kubernetes = proxy({ token, documentedOnly, tenantOf, tenants, onRequest, versions, keepsV1beta1 });
  const server = createServer(
    { keepAliveTimeout: 60_000 },
    cloud ? serveOpenStack({ project: cloud, token, region: homeRegion, onRequest }, kubernetes) : kubernetes,
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  const endpoint = `${origin()}/oidc-proxy/service/${homeRegion}`;

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
    for (const tenant of tenants.values()) tenant.stop();
    tenants.clear();
  }

  versions.listeners.add(wakeAll);
  const serve: Simulator["serve"] = (apiVersions) => versions.set(apiVersions);
  const stall: Simulator["stall"] = (list) => {
    stalls = checked(list);
    wakeAll();
  };
  const login = cloud && loginEnvironment(origin(), homeRegion, token);
  const env = { ...login, PCD_ENDPOINT: endpoint, PCD_NAMESPACE: namespace, PCD_TOKEN: token };
  return {
    simulator: { endpoint, namespace, token, env, serve, stall, close },
    tenant: () => tenantOf(namespace, homeRegion),
  };
}

function checked(stalls: readonly Stall[]): Stall[] {
  return stalls.map((stall, index) => {
    if (stallCauses.includes(stall.cause)) return { ...stall };
    throw new Error(
      `stalls[${index}].cause must be one of ${stallCauses.join(", ")}, but is ${JSON.stringify(stall.cause)}.`,
    );
  });
}
