import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePorts, listen, loopback, startDaemon } from "../rig/processes";
import { logIn } from "./client";
import { otherServices } from "./other-services";

export interface MagnumRig {
  keystone: string;
  magnum: string;
  folder: string;
}

async function populate({ keystone, magnum }: MagnumRig, others: string) {
  const admin = await logIn(keystone, "admin");
  const urls = {
    "container-infra": magnum,
    compute: `${others}/compute`,
    image: `${others}/image`,
    network: `${others}/network`,
  };
  for (const [type, url] of Object.entries(urls)) {
    const { service } = await admin("POST", "/services", { service: { name: type, type } });
    const endpoint = { service_id: service.id, url, interface: "public", region_id: "RegionOne" };
    await admin("POST", "/endpoints", { endpoint });
  }
  const { domain } = await admin("POST", "/domains", { domain: { name: "magnum" } });
  const { user } = await admin("POST", "/users", {
    user: { name: "trustees", password: "trustees", domain_id: domain.id },
  });
  const { roles } = await admin("GET", "/roles?name=admin");
  await admin("PUT", `/domains/${domain.id}/users/${user.id}/roles/${roles[0].id}`);
}

/** A real Keystone and Magnum on loopback, from Debian's python3-keystone and python3-magnum. */
export async function launchMagnum(): Promise<MagnumRig & { stop(): Promise<void> }> {
  const folder = mkdtempSync(join(tmpdir(), "pcdk-magnum-"));
  const others = otherServices();
  const othersUrl = `http://${loopback}:${await listen(others)}`;
  const [keystonePort, magnumPort] = (await freePorts(2)) as [number, number];
  const rig = {
    folder,
    keystone: `http://${loopback}:${keystonePort}/v3`,
    magnum: `http://${loopback}:${magnumPort}/v1`,
  };
  const keystone = startDaemon(join(__dirname, "serve_keystone.py"), { folder, port: keystonePort }, folder);
  const magnum = startDaemon(
    join(__dirname, "serve_magnum.py"),
    { folder, port: magnumPort, keystone: rig.keystone },
    folder,
  );
  async function stop() {
    await Promise.all([keystone.stop(), magnum.stop()]);
    others.close().closeAllConnections();
    rmSync(folder, { recursive: true, force: true });
  }
  try {
    await keystone.ready(() => fetch(rig.keystone));
    await populate(rig, othersUrl);
    await magnum.ready(() => fetch(rig.magnum));
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...rig, stop };
}
