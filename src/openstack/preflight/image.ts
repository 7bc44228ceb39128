import { listed } from "../../core/text";
import { UNSEARCHABLE } from "./api";
import { type ClusterChange, error, type Finding, type Template, warning } from "./demand";
import { flavorOf, type ImageSearch, type Inventory } from "./inventory";
import type { Flavor, Image } from "./wire";
import { nearestNames, quoted } from "./wording";

const GIB = 2 ** 30;
/** An image in one of these states may be active by the time that a server needs it. */
const ARRIVING = ["saving", "uploading", "importing"];

function whyMissing(name: string, { unlisted, names }: ImageSearch): string {
  const [image] = unlisted ?? [];
  if (!image) return `is not an image of this project.${names ? ` ${nearestNames(name, names)}` : ""}`;
  const unseen = "which a search by name does not find";
  if (image.os_hidden) return `is a hidden image, ${unseen}. Run \`openstack image set --unhidden ${image.id}\`.`;
  if (image.visibility === "shared") {
    return `is shared but not accepted, ${unseen}. Run \`openstack image set --accept ${image.id}\`.`;
  }
  return `is another project's ${image.visibility} image, ${unseen}. Have it shared with this project.`;
}

function checkFit(image: Image, flavor: Flavor | undefined, { rootVolume }: Template): Finding[] {
  const findings: Finding[] = [];
  const named = `the flavor ${quoted(flavor?.name ?? "")}`;
  if (flavor && (image.min_ram ?? 0) > flavor.ram) {
    findings.push(error(`needs ${image.min_ram} MiB of RAM, and ${named} has ${flavor.ram}. Take a larger flavor.`));
  }
  const packed = Math.max(image.min_disk ?? 0, Math.ceil((image.size ?? 0) / GIB));
  const unpacked = Math.max(packed, Math.ceil((image.virtual_size ?? 0) / GIB));
  if (typeof rootVolume === "object" && unpacked > rootVolume.sizeGiB) {
    findings.push(error(`needs ${unpacked} GiB of disk, and rootVolume.sizeGiB is ${rootVolume.sizeGiB}. Raise it.`));
  }
  if (rootVolume === "none" && flavor?.disk && unpacked > flavor.disk) {
    // Nova's API ignores the unpacked size, and leaves it to the hypervisor's driver.
    const report = packed > flavor.disk ? error : warning;
    const advice = "Take a larger flavor, or set rootVolume.";
    findings.push(report(`needs ${unpacked} GiB of disk, and ${named} has ${flavor.disk}. ${advice}`));
  }
  return findings;
}

/** Compares as many parts as both have, so "1.33" matches "v1.33.2". */
function checkVersion({ k8s_version }: Image, version: string | undefined): Finding[] {
  const partsOf = (text?: string | null): string[] => /\d+\.\d+(\.\d+)?/.exec(text ?? "")?.[0].split(".") ?? [];
  const wanted = partsOf(version);
  return partsOf(k8s_version).some((part, index) => part !== (wanted[index] ?? part))
    ? [warning(`has k8s_version ${quoted(k8s_version!)}, and the cluster's version is ${version}.`)]
    : [];
}

function faultsOf(inventory: Inventory, template: Template, search: ImageSearch, version?: string): Finding[] {
  const { found } = search;
  if (found === UNSEARCHABLE)
    return [error("has a colon, which Glance refuses in a search by name. Rename the image.")];
  const [image] = found;
  if (!image) return [error(whyMissing(template.image!, search))];
  if (found.length > 1) {
    const seenByMember = found.filter(
      ({ visibility, owner }) => !inventory.admin || visibility === "public" || owner === inventory.project,
    );
    const report = seenByMember.length > 1 && !inventory.acceptsIds ? error : warning;
    const twins = listed(found.map(({ id, status }) => `${id} (${status})`));
    return [report(`is the name of ${found.length} images, ${twins}. Rename or delete all but one.`)];
  }
  const report = ARRIVING.includes(image.status) ? warning : error;
  return [
    ...(image.status === "active" ? [] : [report(`is ${image.status}, and Nova boots only an active image.`)]),
    ...checkFit(image, flavorOf(inventory, template), template),
    ...checkVersion(image, version),
  ];
}

/** The OpenStack provider needs exactly one image of the name, whatever its status. */
export function checkImage(inventory: Inventory, template: Template, change: ClusterChange): Finding[] {
  const search = template.image && inventory.images.get(template.image);
  if (!search) return [];
  return faultsOf(inventory, template, search, change.version).map((finding) => ({
    ...finding,
    message: `${change.properties.image} ${quoted(template.image!)} ${finding.message}`,
  }));
}
