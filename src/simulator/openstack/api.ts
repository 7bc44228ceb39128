import type { IncomingMessage, RequestListener } from "node:http";
import type { SimulatorOptions } from "../options";
import type { Project } from "./project";

const PROJECT = { id: "5e2f1c7a9b3d4e6f8a0b1c2d3e4f5a6b", name: "service", domain: { id: "default", name: "Default" } };
const VOLUME_TYPE = { id: "default", name: "__DEFAULT__" };
const SERVICES = { compute: "/nova/v2.1", image: "/glance", network: "/neutron", volumev3: "/cinder/v3" };
const LOGIN = "/keystone/v3/auth/tokens";

const address = (index: number): string => `10.0.${index >> 8}.${index & 255}`;

const zoneList = (names: string[]): object => ({
  availabilityZoneInfo: names.map((zoneName) => ({ zoneName, zoneState: { available: true } })),
});

/** By path: the answer to each GET that a preflight, or a search for a fault, sends. */
const READS: Record<string, (project: Project, query: URLSearchParams) => unknown> = {
  // Nova has classic quota, which is its default.
  "/keystone/v3/registered_limits": () => ({ registered_limits: [], links: { next: null, previous: null } }),
  "/nova/v2.1/flavors/detail": ({ contents }) => ({
    flavors: contents.flavors.map(({ name, cores, ramMiB, diskGiB }, index) => ({
      id: `flavor-${index + 1}`,
      name,
      vcpus: cores,
      ram: ramMiB,
      disk: diskGiB,
    })),
  }),
  "/nova/v2.1/os-availability-zone": ({ contents }) => zoneList(contents.zones),
  "/nova/v2.1/limits": ({ contents: { quota }, used }) => ({
    limits: {
      absolute: {
        maxTotalInstances: quota.instances,
        maxTotalCores: quota.cores,
        maxTotalRAMSize: quota.ramMiB,
        totalInstancesUsed: used.instances,
        totalCoresUsed: used.cores,
        totalRAMUsed: used.ramMiB,
        maxTotalKeypairs: 100,
        maxServerMeta: 128,
      },
    },
  }),
  "/nova/v2.1/servers/detail": ({ servers }, query) => {
    const found = [...servers].filter(
      ([, { takes, fault }]) => takes.instances > 0 && (fault || query.get("status") !== "ERROR"),
    );
    return {
      servers: found.map(([name, { fault }]) =>
        fault ? { name, status: "ERROR", fault: { code: 500, message: fault } } : { name, status: "ACTIVE" },
      ),
    };
  },
  "/glance/v2/images": ({ contents }, query) => {
    const wanted = query.get("name")?.replace(/^eq:/, "");
    const images = contents.images.map(({ name, minRamMiB, minDiskGiB, k8sVersion }, index) => ({
      id: `image-${index + 1}`,
      name,
      status: "active",
      visibility: "public",
      min_ram: minRamMiB,
      min_disk: minDiskGiB,
      k8s_version: k8sVersion,
    }));
    return { images: query.has("os_hidden") ? [] : images.filter(({ name }) => name === (wanted ?? name)) };
  },
  "/neutron/v2.0/networks": ({ contents }) => ({
    networks: [...new Set(contents.networks.map(({ networkID }) => networkID))].map((id) => ({
      id,
      project_id: PROJECT.id,
      shared: false,
      port_security_enabled: true,
    })),
  }),
  "/neutron/v2.0/subnets": ({ contents }) => ({
    subnets: contents.networks.map(({ networkID, subnetID, addresses }) => ({
      id: subnetID,
      network_id: networkID,
      ip_version: 4,
      allocation_pools: [{ start: address(2), end: address(addresses + 1) }],
    })),
  }),
  "/neutron/v2.0/ports": (project, query) => {
    const subnet_id = query.get("fixed_ips")?.replace("subnet_id=", "") ?? "";
    const port = (_: unknown, index: number): object => ({
      fixed_ips: [{ subnet_id, ip_address: address(index + 2) }],
    });
    return { ports: Array.from({ length: project.portsIn(subnet_id) }, port) };
  },
  [`/neutron/v2.0/quotas/${PROJECT.id}/details`]: ({ contents: { quota }, used }) => ({
    quota: { port: { limit: quota.ports, used: used.ports, reserved: 0 } },
  }),
  [`/cinder/v3/os-quota-sets/${PROJECT.id}`]: ({ contents: { quota }, used }) => ({
    quota_set: {
      id: PROJECT.id,
      volumes: { limit: quota.volumes, in_use: used.volumes, reserved: 0 },
      gigabytes: { limit: quota.gigabytes, in_use: used.gigabytes, reserved: 0 },
    },
  }),
  "/cinder/v3/os-availability-zone": ({ contents }) => zoneList(contents.volumeZones),
  "/cinder/v3/types": ({ contents }) => ({
    volume_types: [VOLUME_TYPE, ...contents.volumeTypes.map((name) => ({ id: name, name }))],
  }),
  "/cinder/v3/types/default": () => ({ volume_type: VOLUME_TYPE }),
};

interface Settings extends Pick<SimulatorOptions, "onRequest"> {
  project: Project;
  token: string;
  region: string;
}

function answer({ project, token, region }: Settings, request: IncomingMessage): [status: number, body: unknown] {
  const origin = `http://127.0.0.1:${request.socket.localPort}`;
  const { pathname, searchParams } = new URL(request.url ?? "/", origin);
  const failure = (code: number, message: string): [number, unknown] => [code, { error: { code, message } }];
  if (pathname === LOGIN && request.method === "POST") {
    const catalog = Object.entries(SERVICES).map(([type, path]) => ({
      type,
      endpoints: [{ interface: "public", region_id: region, url: origin + path }],
    }));
    return [201, { token: { project: PROJECT, roles: [{ name: "member" }], catalog } }];
  }
  if (request.headers["x-auth-token"] !== token) return failure(401, "The request requires authentication.");
  const read = request.method === "GET" && READS[pathname];
  try {
    return read ? [200, read(project, searchParams)] : failure(404, "The simulator does not serve this call.");
  } catch (error) {
    return failure(400, String(error));
  }
}

/** Serves Keystone, Nova, Glance, Neutron and Cinder at PCD's paths, and leaves every other request to `next`. */
export function serveOpenStack(settings: Settings, next: RequestListener): RequestListener {
  return (request, response) => {
    const { method = "GET", url: path = "/" } = request;
    if (!/^\/(keystone|nova|glance|neutron|cinder)\//.test(path)) return next(request, response);
    const [status, body] = answer(settings, request.resume());
    settings.onRequest?.({ method, path, status });
    response.writeHead(status, {
      "content-type": "application/json",
      ...(status === 201 && { "x-subject-token": settings.token }),
    });
    response.end(JSON.stringify(body));
  };
}

/** The login, as an openrc file sets it and as `pcdk simulate`, which hides OS_* from the provider, reads it. */
export function loginEnvironment(origin: string, region: string, password: string): Record<string, string> {
  const login = {
    AUTH_URL: `${origin}/keystone/v3`,
    AUTH_TYPE: "password",
    USERNAME: "simulated",
    PASSWORD: password,
    PROJECT_NAME: PROJECT.name,
    REGION_NAME: region,
    CLOUD: "",
  };
  return Object.fromEntries(
    Object.entries(login).flatMap(([name, value]) => ["OS", "PCD"].map((prefix) => [`${prefix}_${name}`, value])),
  );
}
