import { ADDRESS_PAIR_CHECKS } from "./address-pairs";
import {
  type ClusterChange,
  createsMachines,
  error,
  type Finding,
  type PoolChange,
  type Template,
  usesTemplate,
  warning,
} from "./demand";
import { checkImage } from "./image";
import { flavorOf, type Inventory, volumeTypeOf } from "./inventory";
import { nearestNames, poolsNamed, quoted } from "./wording";

function checkFlavor(inventory: Inventory, template: Template, property: string): Finding[] {
  const { flavor: name, rootVolume } = template;
  if (!name || !inventory.flavors) return [];
  const flavor = flavorOf(inventory, template);
  const subject = `${property} ${quoted(name)}`;
  const names = inventory.flavors.map((other) => other.name);
  if (!flavor) {
    const byId = inventory.flavors.find(({ id }) => id === name);
    const advice = byId ? `That is an id: use the name, ${quoted(byId.name)}.` : nearestNames(name, names);
    return [error(`${subject} is not a flavor of this project. ${advice}`)];
  }
  if (flavor.disk > 0 || rootVolume !== "none") return [];
  const report = inventory.admin ? warning : error;
  return [report(`${subject} has no disk, which Nova refuses to a member. Set rootVolume, or take another flavor.`)];
}

function checkZone({ zones }: Inventory, { zone: name }: Template): Finding[] {
  if (!name || !zones) return [];
  const available = zones.filter(({ zoneState }) => zoneState.available).map(({ zoneName }) => zoneName);
  if (available.includes(name)) return [];
  const fault = zones.some(({ zoneName }) => zoneName === name) ? "has no enabled host" : "is not an availability zone";
  // Nova accepts the zone of its own services, which it lists for no one, and then takes any host.
  const report = name === "internal" ? warning : error;
  return [report(`failureDomain ${quoted(name)} ${fault}. ${nearestNames(name, available)}`)];
}

/** For an id that is not in the list: the id of what has that name, or else the nearest ids. */
function nearestIds(typed: string, known: { id: string; name?: string | null }[]): string {
  const named = known.find(({ name }) => name === typed);
  if (named) return `That is a name: use the id, ${named.id}.`;
  const names = new Map(known.map(({ id, name }) => [id, name]));
  return nearestNames(typed, [...names.keys()], (id) => (names.get(id) ? `${id} (${quoted(names.get(id)!)})` : id));
}

function checkNetwork({ networks, subnets, project, admin }: Inventory, { networkID, subnetID }: Template): Finding[] {
  const network = networks?.find(({ id }) => id === networkID);
  const subject = `network.networkID ${quoted(networkID ?? "")}`;
  if (networkID && networks && !network) {
    return [error(`${subject} is not a network that this project sees. ${nearestIds(networkID, networks)}`)];
  }
  if (network?.shared === false && network.project_id && network.project_id !== project) {
    const report = admin ? warning : error;
    return [report(`${subject} is another project's and is not shared, so a member can create no port on it.`)];
  }
  if (!subnetID || !subnets) return [];
  const fitting = subnets.filter(({ network_id }) => !networkID || network_id === networkID);
  if (fitting.some(({ id }) => id === subnetID)) return [];
  const foreign = subnets.find(({ id }) => id === subnetID);
  const fault = foreign
    ? `belongs to the network ${foreign.network_id}, not to ${networkID}`
    : "is not a subnet that this project sees";
  const advice = networkID && fitting.length === 0 ? "That network has no subnet." : nearestIds(subnetID, fitting);
  return [error(`network.subnetID ${quoted(subnetID)} ${fault}. ${advice}`)];
}

function checkVolume(inventory: Inventory, { rootVolume }: Template): Finding[] {
  if (typeof rootVolume !== "object") return [];
  const { sizeGiB, type } = rootVolume;
  const findings: Finding[] = [];
  const types = inventory.volumeTypes?.map(({ name }) => name);
  if (type && types && !volumeTypeOf(inventory, type)) {
    findings.push(error(`rootVolume.type ${quoted(type)} is not a volume type. ${nearestNames(type, types)}`));
  }
  const largest = inventory.quotas.per_volume_gigabytes?.limit ?? -1;
  if (largest >= 0 && sizeGiB > largest) {
    const advice = "Lower it, or raise the quota per_volume_gigabytes.";
    findings.push(error(`rootVolume.sizeGiB is ${sizeGiB}, and a volume may have ${largest} at most. ${advice}`));
  }
  return findings;
}

function checkVolumeZone({ volumeZones }: Inventory, { rootVolume }: Template): Finding[] {
  const name = typeof rootVolume === "object" ? rootVolume.zone : undefined;
  if (!name || !volumeZones) return [];
  const available = volumeZones.filter(({ zoneState }) => zoneState.available).map(({ zoneName }) => zoneName);
  if (available.includes(name)) return [];
  const fault = volumeZones.some(({ zoneName }) => zoneName === name)
    ? "where Cinder has no enabled service"
    : "which Cinder lacks, and refuses unless allow_availability_zone_fallback is set";
  return [
    error(`rootVolume.availabilityZone gives the zone ${quoted(name)}, ${fault}. ${nearestNames(name, available)}`),
  ];
}

/** These assume a default that an operator can change. Machines that exist despite the fault suggest that one has. */
function checkAgainstDefaults(inventory: Inventory, pool: PoolChange): Finding[] {
  const { template, oldTemplate = template, existing } = pool;
  return [checkVolumeZone, ...ADDRESS_PAIR_CHECKS].flatMap((check) => {
    const findings = check(inventory, template);
    const tolerated = existing > 0 && check(inventory, oldTemplate).length > 0;
    return tolerated ? findings.map(({ message }) => warning(message)) : findings;
  });
}

/** Whether all that the new machines name exists and fits together. Pools with the same mistake share a line. */
export function checkNames(inventory: Inventory, change: ClusterChange): Finding[] {
  const poolsWith = new Map<string, { finding: Finding; pools: Set<string> }>();
  for (const pool of change.stages.flat().filter(usesTemplate)) {
    const { template } = pool;
    for (const found of [
      ...checkFlavor(inventory, template, change.properties.flavor),
      ...checkImage(inventory, template, change),
      ...checkZone(inventory, template),
      ...checkNetwork(inventory, template),
      ...checkVolume(inventory, template),
      ...checkAgainstDefaults(inventory, pool),
    ]) {
      const finding = createsMachines(pool) ? found : warning(found.message);
      const key = `${finding.level} ${finding.message}`;
      poolsWith.set(key, { finding, pools: (poolsWith.get(key)?.pools ?? new Set<string>()).add(pool.pool) });
    }
  }
  return [...poolsWith.values()].map(({ finding, pools }) => ({
    ...finding,
    message: `${poolsNamed([...pools])}: ${finding.message}`,
  }));
}
