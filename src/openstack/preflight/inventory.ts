import { sum } from "../../core/values";
import type { Cloud } from "../cloud";
import type { UNSEARCHABLE } from "./api";
import { type ClusterChange, type Lookup, type Template, usesTemplate } from "./demand";
import type { Reader } from "./reader";
import type { Flavor, Image, Network, Port, Quota, Quotas, Subnet, VolumeType, Zone } from "./wire";
import { meaningOfZero } from "./zero-limits";

export interface ImageSearch {
  found: Image[] | typeof UNSEARCHABLE;
  /** When none was found: those of that name which the search leaves out, and the names that it would find. */
  unlisted?: Image[];
  names?: string[];
}

/** What the project has, as far as a change needs to know. What could not be read is absent. */
export interface Inventory {
  project: string;
  /** An administrator sees more, and may do more, than the credential that boots the servers is known to. */
  admin: boolean;
  acceptsIds?: boolean;
  flavors?: Flavor[];
  zones?: Zone[];
  images: Map<string, ImageSearch>;
  networks?: Network[];
  subnets?: Subnet[];
  volumeZones?: Zone[];
  volumeTypes?: VolumeType[];
  defaultVolumeType?: VolumeType;
  quotas: Quotas;
  /** Nova's limits of 0 that may or may not be enforced. They are not in `quotas`. */
  doubtfulZeros: string[];
}

export const flavorOf = ({ flavors, acceptsIds }: Inventory, { flavor }: Template): Flavor | undefined =>
  flavors?.find(({ id }) => acceptsIds && id === flavor) ?? flavors?.find(({ name }) => name === flavor);

export const volumeTypeOf = (inventory: Inventory, type: string | undefined): VolumeType | undefined =>
  type ? inventory.volumeTypes?.find(({ id, name }) => type === id || type === name) : inventory.defaultVolumeType;

export const lookupIn = (inventory: Inventory): Lookup => ({
  flavor: (template) => flavorOf(inventory, template),
  image(name) {
    const found = inventory.images.get(name)?.found;
    return Array.isArray(found) && found.length === 1 ? found[0] : undefined;
  },
});

export const addressesOf = (subnetID: string): string => `addresses/${subnetID}`;

const toNumber = (address: string): number => address.split(".").reduce((total, byte) => total * 256 + +byte, 0);

/** Only a network's owner sees all its ports, so this may count too few as used, and never too many. */
function addressQuota({ id, allocation_pools }: Subnet, ports: Port[]): Quota {
  const ranges = allocation_pools.map(({ start, end }) => ({ first: toNumber(start), last: toNumber(end) }));
  const taken = ports
    .flatMap(({ fixed_ips }) => fixed_ips.filter(({ subnet_id }) => subnet_id === id))
    .map(({ ip_address }) => toNumber(ip_address))
    .filter((address) => ranges.some(({ first, last }) => first <= address && address <= last));
  return { limit: sum(ranges.map(({ first, last }) => last - first + 1)), used: taken.length };
}

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

async function searchImage(reader: Reader, name: string, acceptsIds = false): Promise<ImageSearch | undefined> {
  const found = await reader.read(
    "Glance",
    "images",
    async (api) => {
      if (!acceptsIds) return api.imagesNamed(name);
      const byId = UUID.test(name) ? await api.imageWithId(name) : [];
      return byId.length > 0 ? byId : api.allImages(name);
    },
    `${acceptsIds ? "name or id" : "name"}/${name}`,
  );
  if (!found || found.length > 0) return found && { found };
  const [unlisted, all] = await Promise.all([
    acceptsIds ? [] : reader.read("Glance", "unlisted images", (api) => api.allImages(name), name),
    reader.read("Glance", "other images' names", (api) => api.images()),
  ]);
  return { found, unlisted, names: all?.flatMap((image) => image.name ?? []) };
}

const hasDedicatedCpus = (flavor: Flavor | undefined): boolean =>
  ["dedicated", "mixed"].includes(String(flavor?.extra_specs?.["hw:cpu_policy"])) ||
  flavor?.extra_specs?.["resources:PCPU"] !== undefined;

const OF_EVERY_SERVER = ["instances", "cores", "ram"];

const distinct = (values: (string | undefined)[]): string[] => [...new Set(values.flatMap((value) => value || []))];

/** Reads what the change's checks need, all at once, and nothing else. */
export async function readInventory(reader: Reader, cloud: Cloud, change: ClusterChange): Promise<Inventory> {
  const pools = change.stages.flat();
  const created = pools.filter(usesTemplate).map(({ template }) => template);
  // What a change frees is counted too, from the quota as it was before.
  const touched = pools.flatMap(({ template, oldTemplate = template }) => [template, oldTemplate]);
  const volumes = touched.flatMap(({ rootVolume }) => (typeof rootVolume === "object" ? [rootVolume] : []));
  const subnetIDs = distinct(touched.map(({ subnetID }) => subnetID));
  const inventory: Inventory = {
    project: cloud.project.id,
    admin: cloud.roles.includes("admin"),
    acceptsIds: change.acceptsIds,
    images: new Map(),
    quotas: {},
    doubtfulZeros: [],
  };
  const addQuotas = (quotas: Quotas | undefined): unknown => Object.assign(inventory.quotas, quotas);

  async function readComputeQuotas(): Promise<void> {
    const shown = await reader.read("Nova", "the quota of instances, cores and RAM", (api) => api.computeQuotas());
    addQuotas(shown);
    const needed = [
      ...OF_EVERY_SERVER,
      ...(change.infrastructure?.server_groups ? ["server_groups"] : []),
      ...(pools.some(({ serverGroupSize }) => serverGroupSize) ? ["server_group_members"] : []),
    ];
    const zeros = needed.filter((name) => shown?.[name]?.limit === 0);
    if (!shown || zeros.length === 0) return;
    const registered = await reader.read("Keystone", "registered limits", (api) => api.registeredLimits());
    for (const name of zeros) {
      const meaning = meaningOfZero(name, shown, registered, cloud.region("compute"));
      if (meaning !== "enforced") delete inventory.quotas[name];
      // That a server group is needed at all is in doubt too, which is too little to warn of.
      if (meaning === "doubtful" && OF_EVERY_SERVER.includes(name)) inventory.doubtfulZeros.push(name);
    }
  }

  async function readSubnets(): Promise<void> {
    inventory.subnets = await reader.read("Neutron", "subnets", (api) => api.subnets());
    const countable = inventory.subnets?.filter(({ id, ip_version }) => subnetIDs.includes(id) && ip_version === 4);
    const count = (subnet: Subnet): Promise<Quotas | undefined> =>
      reader.read(
        "Neutron",
        "free addresses",
        async (api) => ({ [addressesOf(subnet.id)]: addressQuota(subnet, await api.ports(subnet.id)) }),
        subnet.id,
      );
    (await Promise.all(countable?.map(count) ?? [])).forEach(addQuotas);
  }

  await Promise.all([
    reader.read("Nova", "flavors", (api) => api.flavors()).then((flavors) => (inventory.flavors = flavors)),
    readComputeQuotas(),
    reader.read("Neutron", "the quota of ports", (api) => api.networkQuotas()).then(addQuotas),
    created.some(({ zone }) => zone) &&
      reader.read("Nova", "failure domains", (api) => api.zones("Nova")).then((zones) => (inventory.zones = zones)),
    created.some(({ networkID }) => networkID) &&
      reader.read("Neutron", "networks", (api) => api.networks()).then((found) => (inventory.networks = found)),
    subnetIDs.length > 0 && readSubnets(),
    volumes.length > 0 && reader.read("Cinder", "the quota of volumes", (api) => api.volumeQuotas()).then(addQuotas),
    created.some(({ rootVolume }) => typeof rootVolume === "object" && rootVolume.zone) &&
      reader.read("Cinder", "volume zones", (api) => api.zones("Cinder")).then((all) => (inventory.volumeZones = all)),
    volumes.some(({ type }) => type) &&
      reader.read("Cinder", "volume types", (api) => api.volumeTypes()).then((all) => (inventory.volumeTypes = all)),
    volumes.some(({ type }) => !type) &&
      reader
        .read("Cinder", "the default volume type", (api) => api.defaultVolumeType())
        .then((type) => (inventory.defaultVolumeType = type)),
    ...distinct(created.map(({ image }) => image)).map(async (name) => {
      const search = await searchImage(reader, name, change.acceptsIds);
      if (search) inventory.images.set(name, search);
    }),
  ]);
  // Unified limits count dedicated CPUs as PCPU, which Nova does not show, and not as cores.
  if (inventory.quotas.cores && created.some((template) => hasDedicatedCpus(flavorOf(inventory, template)))) {
    const registered = await reader.read("Keystone", "registered limits", (api) => api.registeredLimits());
    if (!registered || registered.some(({ resource_name }) => resource_name === "class:VCPU"))
      delete inventory.quotas.cores;
  }
  return inventory;
}
