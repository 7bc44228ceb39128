import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { proxy } from "./api/proxy";
import type { Simulator, SimulatorOptions } from "./options";
import { Tenant } from "./tenant";

const namespace = "pcd-default-service";
const homeRegion = "r1";

/** Starts a simulator, and also hands out the tenant behind its default namespace. */
export async function launch(options: SimulatorOptions): Promise<{ simulator: Simulator; tenant: () => Tenant }> {
  const { documentedOnly = false, stepMs = 400, hosts = 10, port = 0, onRequest } = options;
  const token = `simulated-${randomUUID()}`;
  const tenants = new Map<string, Tenant>();
  const tenantOf = (name: string, region: string): Tenant => {
    const tenant = tenants.get(name) ?? new Tenant(name, { region, stepMs, hosts });
    tenants.set(name, tenant);
    return tenant;
  };

  const server = createServer({ keepAliveTimeout: 60_000 }, proxy({ token, documentedOnly, tenantOf, onRequest }));
  await once(server.listen(port, "127.0.0.1"), "listening");
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}/oidc-proxy/service/${homeRegion}`;

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
    for (const tenant of tenants.values()) tenant.stop();
    tenants.clear();
  }

  const env = { PCD_ENDPOINT: endpoint, PCD_NAMESPACE: namespace, PCD_TOKEN: token };
  return { simulator: { endpoint, namespace, token, env, close }, tenant: () => tenantOf(namespace, homeRegion) };
}
