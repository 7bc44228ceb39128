import { randomUUID } from "node:crypto";
import { type Client, create, logIn, type OpenStackRig } from "./client";

const TYPES = { placement: "placement", glance: "image", neutron: "network", cinder: "volumev3", nova: "compute" };

/** Cores, MiB of RAM and GiB of disk. */
export const FLAVORS = {
  small: [1, 2048, 20],
  medium: [2, 4096, 40],
  large: [4, 8192, 80],
  wide: [1, 8192, 20],
  "low-ram": [1, 512, 20],
  "low-disk": [1, 2048, 10],
  diskless: [1, 2048, 0],
  private: [1, 2048, 20],
  gpu: [1, 2048, 20],
};

export const ZONE = "zone-a";

async function grant(admin: Client, project: string, user: string, name: string) {
  const { roles } = await admin("keystone", "GET", `/roles?name=${name}`);
  await admin("keystone", "PUT", `/projects/${project}/users/${user}/roles/${roles[0].id}`);
}

export async function fillCatalog(rig: OpenStackRig) {
  const admin = await logIn(rig, "admin");
  for (const [name, type] of Object.entries(TYPES)) {
    const service_id = await create(admin, "keystone", "/services", { service: { name, type } });
    const url = rig[name as keyof typeof TYPES];
    await create(admin, "keystone", "/endpoints", {
      endpoint: { service_id, url, interface: "public", region_id: "RegionOne" },
    });
  }
  // The services log in as the administrator, and some of their calls to each other need this role.
  const { projects } = await admin("keystone", "GET", "/projects?name=admin");
  const { users } = await admin("keystone", "GET", "/users?name=admin");
  await grant(admin, projects[0].id, users[0].id, "service");
}

export async function addImage(admin: Client, name: string, fields: object = {}, upload = true): Promise<string> {
  const format = { disk_format: "raw", container_format: "bare" };
  const image = { name, visibility: "public", min_disk: 20, min_ram: 2048, ...format, ...fields };
  const { id, file } = await admin("glance", "POST", "/v2/images", image);
  if (upload) await admin("glance", "PUT", file, new Uint8Array(512));
  return id;
}

/** What all projects share. */
export async function fillCloud(rig: OpenStackRig) {
  const admin = await logIn(rig, "admin");
  for (const [name, [vcpus, ram, disk]] of Object.entries(FLAVORS)) {
    const flavor = { id: `id-${name}`, name, vcpus, ram, disk, "os-flavor-access:is_public": name !== "private" };
    await create(admin, "nova", "/flavors", { flavor });
  }
  // The host has no GPU, so Nova accepts such a server and then finds no place for it.
  await admin("nova", "POST", "/flavors/id-gpu/os-extra_specs", { extra_specs: { "resources:VGPU": "1" } });
  const zone = await create(admin, "nova", "/os-aggregates", { aggregate: { name: ZONE, availability_zone: ZONE } });
  await admin("nova", "POST", `/os-aggregates/${zone}/action`, { add_host: { host: "host" } });
  await create(admin, "cinder", "/types", { volume_type: { name: "ssd" } });

  await addImage(admin, "k8s-133", { k8s_version: "1.33" });
  await addImage(admin, "k8s-134", { k8s_version: "1.34" });
  await addImage(admin, "twin");
  await addImage(admin, "twin", {}, false);
  await addImage(admin, "queued", {}, false);
  await addImage(admin, "ubuntu:22.04");
  await addImage(admin, "hidden", { os_hidden: true });
  await addImage(admin, "community", { visibility: "community" });
  await addImage(admin, "private", { visibility: "private" });
  await addImage(admin, "private-twin", { visibility: "private" });
  await addImage(admin, "private-twin");
  await admin("glance", "POST", `/v2/images/${await addImage(admin, "deactivated")}/actions/deactivate`);
}

export type Project = Awaited<ReturnType<typeof addProject>>;

/** A project with one ordinary member, and networks of each kind. */
export async function addProject(rig: OpenStackRig) {
  const admin = await logIn(rig, "admin");
  const name = `p${randomUUID().slice(0, 8)}`;
  const id = await create(admin, "keystone", "/projects", { project: { name } });
  await grant(admin, id, await create(admin, "keystone", "/users", { user: { name, password: name } }), "member");

  async function network(cidr: string, fields: { project_id?: string; [field: string]: unknown }) {
    const networkID = await create(admin, "neutron", "/v2.0/networks", { network: fields });
    const subnet = { network_id: networkID, project_id: fields.project_id, cidr, ip_version: 4 };
    return { networkID, subnetID: await create(admin, "neutron", "/v2.0/subnets", { subnet }) };
  }
  const networks = {
    own: await network("10.0.0.0/24", { name: "own", project_id: id }),
    narrow: await network("10.0.1.0/24", { name: "narrow", project_id: id }),
    shared: await network("10.0.2.0/24", { name: "shared", shared: true }),
    foreign: await network("10.0.3.0/24", { name: "foreign" }),
    external: await network("10.0.4.0/24", { name: "external", "router:external": true }),
    open: await network("10.0.5.0/24", { name: "open", project_id: id, port_security_enabled: false }),
  };
  const pending = await addImage(admin, "offered", { visibility: "shared" });
  await admin("glance", "POST", `/v2/images/${pending}/members`, { member: id });

  const env = {
    OS_AUTH_URL: rig.keystone,
    OS_REGION_NAME: "RegionOne",
    OS_USERNAME: name,
    OS_PASSWORD: name,
    OS_PROJECT_NAME: name,
  };
  return { id, env, networks, admin, member: await logIn(rig, name) };
}
