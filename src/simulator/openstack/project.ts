import type { Cloud, ServerFailure, ServerRequest } from "../controllers/cloud";
import type { Contents } from "./options";

export type Usage = Record<keyof Contents["quota"], number>;

interface Server {
  takes: Usage;
  subnetID?: string;
  fault?: string;
}

const NOTHING: Usage = { instances: 0, cores: 0, ramMiB: 0, ports: 0, volumes: 0, gigabytes: 0 };

function volumeZoneOf({ rootVolume, failureDomain }: ServerRequest): string | undefined {
  const { availabilityZone } = (rootVolume ?? {}) as { availabilityZone?: { from?: string; name?: string } | string };
  if (typeof availabilityZone === "string") return availabilityZone;
  return availabilityZone?.from === "Machine" ? failureDomain : availabilityZone?.name;
}

/** An OpenStack project, which refuses a server as Neutron, Cinder and Nova would, and in that order. */
export class Project implements Cloud {
  readonly servers = new Map<string, Server>();
  readonly used = { ...NOTHING };

  constructor(
    readonly contents: Contents,
    private readonly onFree: () => void,
  ) {}

  createServer(request: ServerRequest): ServerFailure | undefined {
    const { flavors, images, zones, volumeTypes, volumeZones } = this.contents;
    const found = images.filter(({ name }) => name === request.imageName);
    const [image] = found;
    const flavor = flavors.find(({ name }) => name === request.flavor);
    const missing = (message: string): ServerFailure => ({ reason: "DependencyFailed", message });
    if (!image) return missing(`no images were found with the name ${request.imageName}`);
    if (found.length > 1) return missing(`too many images were found with the name ${request.imageName}`);
    if (!flavor) return missing(`no flavors were found: name=${request.flavor}`);

    const { networkID, subnetID } = (request.network ?? {}) as Record<string, string | undefined>;
    const portRefusal = this.portRefusal(networkID, subnetID);
    if (portRefusal) return { reason: "PortCreateFailed", message: portRefusal };

    const { sizeGiB: size, type } = (request.rootVolume ?? {}) as { sizeGiB?: unknown; type?: string };
    const gigabytes = typeof size === "number" ? size : 0;
    const { cores, ramMiB } = flavor;
    const takes = { instances: 1, cores, ramMiB, ports: 1, volumes: Math.sign(gigabytes), gigabytes };
    const disk = request.rootVolume ? gigabytes || Infinity : flavor.diskGiB;
    const volumeZone = volumeZoneOf(request);
    const refusals = [
      type && !["__DEFAULT__", ...volumeTypes].includes(type) && `Volume type with name ${type} could not be found.`,
      volumeZone && !volumeZones.includes(volumeZone) && `Availability zone '${volumeZone}' is invalid.`,
      this.overQuota(takes, "volumes", "gigabytes"),
      request.failureDomain &&
        !zones.includes(request.failureDomain) &&
        "The requested availability zone is not available",
      image.minRamMiB > ramMiB && "Flavor's memory is too small for requested image.",
      disk === 0 && "Only volume-backed servers are allowed for flavors with zero disk.",
      image.minDiskGiB > disk && "The disk is smaller than the minimum size specified in image metadata.",
      this.overQuota(takes, "instances", "cores", "ramMiB"),
    ];
    const message = refusals.find(Boolean);
    // The port was made first, and stays until the machine is deleted.
    this.add(request.name, { takes: message ? { ...NOTHING, ports: 1 } : takes, subnetID, fault: request.fault });
    if (message) return { reason: "InstanceCreateFailed", message };
    return request.fault ? { reason: "InstanceStateError", message: request.fault } : undefined;
  }

  deleteServer(name: string): void {
    const server = this.servers.get(name);
    if (!server) return;
    this.servers.delete(name);
    this.count(server, -1);
    this.onFree();
  }

  portsIn(subnetID: string): number {
    return [...this.servers.values()].filter((server) => server.subnetID === subnetID).length;
  }

  private add(name: string, server: Server): void {
    this.servers.set(name, server);
    this.count(server, 1);
  }

  private count({ takes }: Server, sign: number): void {
    for (const key of Object.keys(takes) as (keyof Usage)[]) this.used[key] += sign * takes[key];
  }

  private portRefusal(networkID = "", subnetID = ""): string | undefined {
    const networks = this.contents.networks.filter((network) => network.networkID === networkID);
    const subnet = networks.find((network) => network.subnetID === subnetID);
    if (networks.length === 0) return `Network ${networkID} could not be found.`;
    if (!subnet) return `Subnet ${subnetID} could not be found.`;
    if (this.overQuota({ ...NOTHING, ports: 1 }, "ports")) return "Quota exceeded for resources: ['port'].";
    return this.portsIn(subnetID) < subnet.addresses
      ? undefined
      : `No more IP addresses available on network ${networkID}.`;
  }

  private overQuota(takes: Usage, ...keys: (keyof Usage)[]): string | undefined {
    const { quota } = this.contents;
    const over = keys.filter((key) => takes[key] > 0 && quota[key] >= 0 && this.used[key] + takes[key] > quota[key]);
    const [names, each] = [
      over.join(", ").replace("MiB", ""),
      (usage: Usage) => over.map((key) => usage[key]).join(", "),
    ];
    return over.length === 0
      ? undefined
      : `Quota exceeded for ${names}: Requested ${each(takes)}, but already used ${each(this.used)} of ${each(quota)} ${names}`;
  }
}
