import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Daemon, freePorts, loopback, startDaemon } from "../rig/processes";
import { toolFolder } from "../support/tools";
import type { OpenStackRig } from "./client";
import { configFiles, type RigOptions, type Service, SERVICES } from "./config";
import { fillCatalog, fillCloud } from "./seed";

const ROOTS: Partial<Record<Service, string>> = { keystone: "/v3", cinder: "/v3", nova: "/v2.1" };
const START_LIMIT = 20 * 60_000;

const shellQuoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * The real Keystone, Placement, Glance, Neutron, Cinder and Nova on loopback, with their default policies. The one
 * hypervisor runs nothing, volumes hold nothing, and ports carry nothing.
 */
export async function startOpenStack(options?: RigOptions): Promise<{ address: OpenStackRig; stop(): Promise<void> }> {
  const bin = toolFolder("openstack");
  const folder = mkdtempSync(join(tmpdir(), "pcdk-openstack-"));
  const free = await freePorts(SERVICES.length);
  const each = <T>(value: (service: Service, port: number) => T) =>
    Object.fromEntries(SERVICES.map((service, index) => [service, value(service, free[index]!)])) as Record<Service, T>;
  const rig = each((service, port) => `http://${loopback}:${port}${ROOTS[service] ?? ""}`);

  for (const name of ["keys", "tmp", "images", "staging", "tasks"]) mkdirSync(join(folder, name), { mode: 0o700 });
  for (const key of ["0", "1"]) writeFileSync(join(folder, "keys", key), `${randomBytes(32).toString("base64url")}=`);
  writeFileSync(join(folder, "ports.json"), JSON.stringify(each((_service, port) => port)));
  const configs = configFiles(folder, dirname(bin), rig, options);
  const python = [join(bin, "python"), "-Wignore", join(__dirname, "serve.py")].map(shellQuoted).join(" ");
  const daemons = each((service): Daemon => {
    writeFileSync(join(folder, `${service}.conf`), configs[service]);
    // A script for each service, which gives each a log of its own.
    const script = join(folder, service);
    writeFileSync(script, `#!/bin/sh\nexec ${python} "$@"\n`, { mode: 0o700 });
    return startDaemon(script, { service, folder }, folder);
  });

  async function stop() {
    await Promise.all(Object.values(daemons).map((daemon) => daemon.stop()));
    rmSync(folder, { recursive: true, force: true });
  }
  const ready = (service: Service) => daemons[service].ready(() => fetch(rig[service]), START_LIMIT);
  try {
    await ready("keystone");
    await fillCatalog(rig);
    // Nova's workers look up Placement in the catalog as they start.
    writeFileSync(join(folder, "catalog-ready"), "");
    await Promise.all(SERVICES.map(ready));
    await fillCloud(rig);
  } catch (error) {
    await stop();
    throw error;
  }
  return { address: rig, stop };
}
