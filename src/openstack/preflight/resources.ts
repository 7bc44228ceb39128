import { counted } from "../../core/plan/render";
import type { PoolChange, Template, Totals } from "./demand";
import { addressesOf, flavorOf, type Inventory, volumeTypeOf } from "./inventory";
import { type Need, needOf, type Sized } from "./peak";
import { quoted } from "./wording";

/** Something that machines take, and that a project has only so much of. */
export interface Resource {
  /** Its key in `Inventory.quotas`. */
  name: string;
  /** What one machine takes; `undefined` if that is not known. */
  sizeOf(template: Template): number | undefined;
  show(amount: number): string;
  /** The OpenStack provider asks again for a port that was refused, but never for a server or a volume. */
  retried?: boolean;
  /** How to get more. Default: by raising the quota. */
  remedy?: string;
}

type Volume = Extract<Template["rootVolume"], object>;

const ofVolume =
  (size: (volume: Volume) => number | undefined) =>
  ({ rootVolume }: Template): number | undefined =>
    rootVolume === "none" ? 0 : rootVolume && size(rootVolume);

const ofFlavor =
  (inventory: Inventory, field: "vcpus" | "ram" | "disk") =>
  (template: Template): number | undefined =>
    flavorOf(inventory, template)?.[field];

/** Cinder has a quota for all volumes, and one for each type. */
function volumeResources(inventory: Inventory, type?: string): Resource[] {
  const share = (volume: Volume, size: number): number | undefined => {
    const actual = volumeTypeOf(inventory, volume.type)?.name;
    if (!type || actual === type) return size;
    return actual === undefined ? undefined : 0;
  };
  const [suffix, ofType] = type ? [`_${type}`, ` of type ${quoted(type)}`] : ["", ""];
  return [
    {
      name: `volumes${suffix}`,
      sizeOf: ofVolume((volume) => share(volume, 1)),
      show: (amount) => counted(amount, "volume") + ofType,
    },
    {
      name: `gigabytes${suffix}`,
      sizeOf: ofVolume((volume) => share(volume, volume.sizeGiB)),
      show: (amount) => `${amount} GiB of volumes${ofType}`,
    },
  ];
}

/** The resources whose limit was read, and is finite. */
export function limitedResources(inventory: Inventory): Resource[] {
  const types = [...(inventory.volumeTypes ?? []), inventory.defaultVolumeType].map((type) => type?.name);
  const addresses = (inventory.subnets ?? []).map(({ id }): Resource => ({
    name: addressesOf(id),
    sizeOf: ({ subnetID }) => (subnetID === undefined ? undefined : Number(subnetID === id)),
    show: (amount) => `${amount} ${amount === 1 ? "address" : "addresses"} in the subnet ${id}`,
    retried: true,
    remedy: "widen the subnet's allocation pool",
  }));
  const all: Resource[] = [
    { name: "instances", sizeOf: () => 1, show: (amount) => counted(amount, "instance") },
    { name: "cores", sizeOf: ofFlavor(inventory, "vcpus"), show: (amount) => counted(amount, "core") },
    { name: "ram", sizeOf: ofFlavor(inventory, "ram"), show: (amount) => `${amount} MiB of RAM` },
    { name: "ports", sizeOf: () => 1, show: (amount) => counted(amount, "port"), retried: true },
    ...addresses,
    ...[...new Set([undefined, ...types])].flatMap((type) => volumeResources(inventory, type)),
  ];
  return all.filter(({ name }) => (inventory.quotas[name]?.limit ?? -1) >= 0);
}

const sized = (
  stages: PoolChange[][],
  sizeOf: Resource["sizeOf"],
  unknown: { size: number; oldSize: number },
): Sized[][] =>
  stages.map((pools): Sized[] =>
    pools.map((pool) => ({
      ...pool,
      size: sizeOf(pool.template) ?? unknown.size,
      oldSize: sizeOf(pool.oldTemplate ?? pool.template) ?? unknown.oldSize,
    })),
  );

/** More than any machine has, and small enough for exact sums. */
const HUGE = 2 ** 32;

/** An old machine's size is not known once its flavor is deleted. `low` then assumes the best, and `high` the worst. */
export interface Estimate {
  low: Need;
  high: Need;
}

export const estimate = (resource: Resource, stages: PoolChange[][]): Estimate => {
  const assuming = (oldSize: number): Need =>
    needOf(
      sized(stages, (template) => resource.sizeOf(template), { size: 0, oldSize }),
      resource.retried,
    );
  return { low: assuming(HUGE), high: assuming(0) };
};

export function totalsOf(inventory: Inventory, stages: PoolChange[][]): Totals {
  const diskOf: Resource["sizeOf"] = (template) =>
    template.rootVolume === "none" ? ofFlavor(inventory, "disk")(template) : template.rootVolume?.sizeGiB;
  const total = (sizeOf: Resource["sizeOf"]): number | undefined => {
    const [none, some] = [
      { size: 0, oldSize: 0 },
      { size: 1, oldSize: HUGE },
    ].map((unknown) => needOf(sized(stages, sizeOf, unknown)).end);
    return none === some ? none : undefined;
  };
  const [cores, ramMiB, diskGiB] = [ofFlavor(inventory, "vcpus"), ofFlavor(inventory, "ram"), diskOf].map(total);
  return { cores, ramMiB, diskGiB };
}
