import { counted } from "../core/plan/render";
import { listed } from "../core/text";
import { type Finding, type Lookup, type PoolChange, warning } from "../openstack/preflight/demand";
import { poolsNamed, quoted } from "../openstack/preflight/wording";

// Magnum accepts these, and the Helm driver then fails the operation.

/** The defaults of its options `minimum_flavor_vcpus` and `minimum_flavor_ram`. */
const SMALLEST = { vcpus: 2, ram: 2048 };

/** `groups` are the new ones. A flavor that a group already has is one that the driver took. */
export function checkHelmFlavors(lookup: Lookup, groups: PoolChange[]): Finding[] {
  const flavors = new Set(groups.flatMap(({ template }) => lookup.flavor(template) ?? []));
  return [...flavors].flatMap((flavor) => {
    const pools = groups.filter(({ template }) => lookup.flavor(template) === flavor).map(({ pool }) => pool);
    if (flavor.vcpus >= SMALLEST.vcpus && flavor.ram >= SMALLEST.ram) return [];
    const has = `the flavor ${quoted(flavor.name)} has ${counted(flavor.vcpus, "core")} and ${flavor.ram} MiB of RAM`;
    const needs = `By default the Helm driver fails one with less than ${SMALLEST.vcpus} cores or ${SMALLEST.ram} MiB`;
    return [warning(`${poolsNamed(pools)}: ${has}. ${needs}. Take a larger flavor.`)];
  });
}

/** `reference` is the template's image, since the driver reads no other. */
export function checkHelmImage(lookup: Lookup, reference: string | undefined): Finding[] {
  const image = reference && lookup.image(reference);
  if (!image) return [];
  const missing = (["kube_version", "os_distro"] as const).filter((property) => !image[property]);
  if (missing.length === 0) return [];
  const lacks = `the image ${quoted(reference)} has no property ${listed(missing, Infinity, "or")}`;
  return [warning(`${lacks}, without which the Helm driver fails. Use \`openstack image set --property\`.`)];
}
