import { randomUUID } from "node:crypto";
import { TIMING } from "../../src/core/time";
import { waitUntil } from "../rig/processes";
import { type Program, Stack } from "../support/stack";
import { startWiretap, type Tapped } from "../support/wiretap";
import { logIn } from "./client";
import { HEALTH_POLL } from "./config";
import type { MagnumRig } from "./launch";
import type { Machine, Settings, Values } from "./releases";

/** Which driver the fake one imitates on Debian's Magnum, or the real Helm driver on a current Magnum. */
export type Driver = Settings["driver"] | "real helm";

export const dev = (inputs: object = {}, options: object = {}): Program => ({
  dev: { kind: "magnum:Cluster", inputs: { clusterTemplate: "k8s-1.33", ...inputs }, ...options },
});

export const isCreate = ({ method, path }: Tapped) => method === "POST" && path === "/v1/clusters";

/** A new project with its own user and the templates k8s-1.33 and k8s-1.34. The provider reaches it through `tap`. */
export async function openTenant(rig: MagnumRig, driver: Driver) {
  const name = `tenant-${randomUUID()}`;
  const admin = await logIn(rig.keystone, "admin");
  const { project } = await admin("POST", "/projects", { project: { name, domain_id: "default" } });
  const { user } = await admin("POST", "/users", { user: { name, password: name, domain_id: "default" } });
  const { roles } = await admin("GET", "/roles?name=member");
  await admin("PUT", `/projects/${project.id}/users/${user.id}/roles/${roles[0].id}`);

  const api = await logIn(rig.keystone, name, rig.magnum);
  const addTemplate = (version: string, fields: object = {}) =>
    api("POST", "/clustertemplates", {
      name: `k8s-${version}`,
      coe: "kubernetes",
      image_id: `node-image-${version}`,
      ...rig.template,
      labels: { kube_tag: `v${version}.0`, ingress_controller: "octavia" },
      ...fields,
    });
  const templates = { old: await addTemplate("1.33"), next: await addTemplate("1.34") };
  const tap = await startWiretap(new URL(rig.magnum).origin);
  const login = { OS_AUTH_URL: rig.keystone, OS_USERNAME: name, OS_PASSWORD: name, OS_PROJECT_NAME: name };
  // The stand-ins for Nova, Glance and Neutron answer only what Magnum asks.
  const env = { ...login, MAGNUM_ENDPOINT: `${tap.url}/v1`, MAGNUM_PREFLIGHT: "off" };

  async function below(path: string, body?: object): Promise<any> {
    const init = { method: "POST", body: JSON.stringify(body) };
    return (await fetch(`${rig.machines}/projects/${project.id}/${path}`, init)).json();
  }
  const isReal = driver === "real helm";
  await below("settings", { driver: isReal ? "helm" : driver });
  // No rig boots a server, so the machines stand in for Nova's.
  const nova = { OS_COMPUTE_ENDPOINT_OVERRIDE: `${rig.machines}/projects/${project.id}/compute` };
  // Three polls, since a busy machine delays them.
  const lag = 3000 * HEALTH_POLL[isReal ? "real" : "fake"];
  // Magnum runs on one core, which quicker polls would take from the work that they wait for.
  const timing = { poll: TIMING.poll, preflight: 120_000, healthLag: lag };
  const turn = (setting: keyof Settings) => async (on: boolean) => void (await below("settings", { [setting]: on }));
  /** All the machines after each change to one, leaving out the first `skip` changes. */
  const history = (skip = 0): Promise<Machine[][]> => below(`history/${skip}`);
  async function list(path: string, key: string, marker = ""): Promise<any[]> {
    const page = await api("GET", path + marker);
    return page.next ? [...page[key], ...(await list(path, key, `?marker=${page[key].at(-1).uuid}`))] : page[key];
  }
  const clusters = () => list("/clusters", "clusters");
  const groups = (cluster = "dev") => list(`/clusters/${cluster}/nodegroups`, "nodegroups");
  /** A read may fail while the conductor stores a cluster. */
  const until = async (probe: () => Promise<unknown>) =>
    void (await waitUntil(String(probe), () => probe().catch(() => false)));
  /** Each group's size, or its status unless that is complete. */
  const sizes = async (cluster = "dev"): Promise<Record<string, number | string>> =>
    Object.fromEntries(
      (await groups(cluster)).map(({ name, status, node_count }) => [
        name,
        /COMPLETE/.test(status) ? node_count : status,
      ]),
    );
  const settled = (pool: string, size: number, cluster = "dev") =>
    until(
      async () =>
        (await sizes(cluster))[pool] === size && /COMPLETE/.test((await api("GET", `/clusters/${cluster}`)).status),
    );
  /** Whether Magnum's health says what the machines are now. It is a poll of its own, so no status tells. */
  async function isHealthCurrent() {
    if (!isReal) return (await below("unpolled")).length === 0;
    const healthy = (await history(-1))[0]!.every(({ ready }) => ready);
    return (await clusters()).every(({ health_status }) => health_status === (healthy ? "HEALTHY" : "UNHEALTHY"));
  }

  return {
    userId: user.id as string,
    name,
    login,
    env,
    api,
    tap,
    templates,
    addTemplate,
    until,
    sizes,
    settled,
    stack: new Stack({ env: { ...env, ...nova }, timing }),
    clusters,
    /** While on, no operation ends. */
    hold: turn("hold"),
    /** While on, no new machine boots. */
    holdMachines: turn("holdMachines"),
    /** While on, no new worker boots. */
    holdWorkers: turn("holdWorkers"),
    /** While on, the fake driver's health stays as it is. */
    holdHealth: turn("holdHealth"),
    bootFromVolume: turn("bootFromVolume"),
    race: (race: Settings["race"]) => below("settings", { race }),
    breakMachines: (pool: string) => below("break", { pool }),
    /** Whether the conductor has acted on every write that Magnum took. */
    isConductorIdle: async () => (await (await fetch(new URL("/pending", rig.magnum))).json()) === 0,
    isHealthCurrent,
    /** While on, every operation ends in failure. */
    fail: turn("fail"),
    /** While on, the driver throws. */
    refuse: turn("refuse"),
    history,
    machines: async () => (await history(-1))[0]!,
    /** What the driver has asked for. */
    requests: (): Promise<Values[]> => below("requests"),
    /** Acts as the autoscaler. */
    async autoscale(pool: string, size: number) {
      await below("autoscale", { pool, size });
      // This driver's health poll copies the size to Magnum.
      if (driver === "vexxhost") await settled(pool, size);
    },
    async createOutside(fields: object = {}): Promise<string> {
      const { uuid } = await api("POST", "/clusters", { name: "dev", cluster_template_id: "k8s-1.33", ...fields });
      await until(async () => {
        const { status, health_status } = await api("GET", `/clusters/${uuid}`);
        return status === "CREATE_COMPLETE" && health_status === "HEALTHY";
      });
      return uuid;
    },
    async addGroupOutside(pool: string, fields: object = {}) {
      await api("POST", "/clusters/dev/nodegroups", { name: pool, ...fields });
      await settled(pool, 1);
      await until(isHealthCurrent);
    },
    /** What `command` wrote, each as the method and the path below the cluster, and the body. */
    async writesOf(command: () => Promise<unknown>): Promise<[string, any][]> {
      tap.requests.length = 0;
      await command();
      return tap.writes().map(({ method, path, body }) => [
        `${method} ${path
          .split("/")
          .slice(4)
          .join("/")
          .replace(/[\da-f-]{36}/, "*")}`,
        body,
      ]);
    },
    async close() {
      await tap.close();
      // The real driver would go on polling their health, at the cost of every later test.
      for (const { uuid } of isReal ? await clusters() : []) await api("DELETE", `/clusters/${uuid}`);
    },
  };
}

export type Tenant = Awaited<ReturnType<typeof openTenant>>;
