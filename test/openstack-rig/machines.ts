import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { PoolChange, Template } from "../../src/openstack/preflight/demand";
import { type Client, create, Refused } from "./client";

export interface Machine {
  name: string;
  template: Template;
  port?: string;
  volume?: string;
  server?: string;
}

/** Nova took the server, and then could not start it. */
export class Faulted extends Error {
  constructor(readonly machine: string) {
    super("the server is in ERROR");
  }
}

/** The OpenStack provider asks again after this, so the machine only waits. */
class PortRefused extends Refused {}

async function until<T>(probe: () => Promise<T | false>): Promise<T> {
  for (const deadline = Date.now() + 600_000; Date.now() < deadline;) {
    await sleep(700);
    const answer = await probe();
    if (answer) return answer;
  }
  throw new Error("OpenStack did not finish in ten minutes");
}

const isGone = (reading: Promise<unknown>) =>
  reading.then(
    () => false,
    (error) => (error instanceof Refused ? true : Promise.reject(error)),
  );

/** Makes and deletes machines with the calls of Cluster API's OpenStack provider, and rolls as Cluster API does. */
export class Machines {
  readonly pools = new Map<string, Machine[]>();
  booted = 0;

  constructor(private readonly member: Client) {}

  of(pool: string): Machine[] {
    return this.pools.get(pool) ?? this.pools.set(pool, []).get(pool)!;
  }

  /** Changes the pools at once. Throws `Refused` or `Faulted` if they cannot finish. */
  async change(changes: PoolChange[]): Promise<void> {
    const isNew = (change: PoolChange) => (machine: Machine) =>
      !change.replaced || machine.template === change.template;
    for (;;) {
      let moved = false;
      let waiting: Error | undefined;
      for (const change of changes) {
        const machines = this.of(change.pool);
        while (
          machines.length < change.desired + change.surge &&
          machines.filter(isNew(change)).length < change.desired
        ) {
          machines.push({ name: `${change.pool}-${randomUUID().slice(0, 8)}`, template: change.template });
        }
        for (const machine of machines.filter(({ server }) => !server)) {
          await this.boot(machine).then(
            () => (moved = true),
            (error) => (error instanceof PortRefused ? (waiting = error) : Promise.reject(error)),
          );
        }
      }
      for (const change of changes) {
        const machines = this.of(change.pool);
        const surplus = machines.length > change.desired ? machines[0] : undefined;
        const leaving = change.replaced ? machines.find((machine) => !isNew(change)(machine)) : surplus;
        if (leaving && machines.filter(({ server }) => server).length > change.desired - change.maxUnavailable) {
          await this.remove(change.pool, leaving);
          moved = true;
        }
      }
      if (moved) continue;
      if (waiting) throw waiting;
      return;
    }
  }

  async remove(pool: string, machine: Machine): Promise<void> {
    const { member } = this;
    const { server, volume, port } = machine;
    if (server) {
      await member("nova", "DELETE", `/servers/${server}`);
      await until(() => isGone(member("nova", "GET", `/servers/${server}`)));
    }
    if (volume) {
      // Nova deletes it with a server that has run.
      await isGone(member("cinder", "DELETE", `/volumes/${volume}`));
      await until(() => isGone(member("cinder", "GET", `/volumes/${volume}`)));
    }
    if (port) await member("neutron", "DELETE", `/v2.0/ports/${port}`);
    this.of(pool).splice(this.of(pool).indexOf(machine), 1);
  }

  private async boot(machine: Machine): Promise<void> {
    const { member } = this;
    const { name, template } = machine;
    const { images } = await member("glance", "GET", `/v2/images?name=${encodeURIComponent(template.image!)}`);
    if (images.length !== 1) throw new Refused(`${images.length} images have that name`);
    const { flavors } = await member("nova", "GET", "/flavors/detail");
    const flavor = flavors.find((each: any) => each.name === template.flavor);
    if (!flavor) throw new Refused("no flavor has that name");

    const port = {
      name: `${name}-0`,
      network_id: template.networkID,
      fixed_ips: [{ subnet_id: template.subnetID }],
      allowed_address_pairs: template.addressPairs?.map((ip_address) => ({ ip_address })),
    };
    machine.port = await create(member, "neutron", "/v2.0/ports", { port }).catch((error) => {
      throw error instanceof Refused ? new PortRefused(error.message) : error;
    });

    let disk: object = { imageRef: images[0].id };
    if (typeof template.rootVolume === "object") {
      const { sizeGiB: size, type: volume_type, zone: availability_zone } = template.rootVolume;
      const volume = { name: `${name}-root`, size, volume_type, availability_zone, imageRef: images[0].id };
      const uuid = (machine.volume = await create(member, "cinder", "/volumes", { volume }));
      await until(async () => (await member("cinder", "GET", `/volumes/${uuid}`)).volume.status === "available");
      const mapping = { uuid, source_type: "volume", destination_type: "volume", boot_index: 0 };
      disk = { block_device_mapping_v2: [{ ...mapping, delete_on_termination: true }] };
    }

    const networks = [{ port: machine.port }];
    const server = { name, flavorRef: flavor.id, availability_zone: template.zone, networks, ...disk };
    machine.server = await create(member, "nova", "/servers", { server });
    const status = await until(async () => {
      const { server } = await member("nova", "GET", `/servers/${machine.server}`);
      return server.status !== "BUILD" && server.status;
    });
    if (status !== "ACTIVE") throw new Faulted(name);
    this.booted++;
  }
}
