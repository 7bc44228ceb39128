import { z } from "zod";
import { type Http, parseReply, type Request, urlPath } from "../../core/http/client";
import { hasStatus } from "../../core/http/error";
import { valueAt } from "../../core/values";
import type { Cloud } from "../cloud";
import * as wire from "./wire";

const SERVICES = {
  Nova: { types: ["compute"], root: "" },
  Glance: { types: ["image"], root: "/v2" },
  Neutron: { types: ["network"], root: "/v2.0" },
  Cinder: { types: ["block-storage", "volumev3"], root: "" },
};
export type Service = keyof typeof SERVICES | "Keystone";

const MOST_PAGES = 100;
const linksSchema = z.array(z.object({ rel: z.string(), href: z.string() })).optional();

/** Glance refuses a name with a colon, which it takes for a filter's operator. */
export const UNSEARCHABLE = "unsearchable";

/** The GETs that a project's member may send. They end when `signal` aborts. */
export class Api {
  constructor(
    private readonly cloud: Cloud,
    private readonly signal: AbortSignal,
  ) {}

  flavors(): Promise<wire.Flavor[]> {
    return this.list("Nova", "/flavors/detail", "flavors", wire.flavorSchema);
  }

  zones(service: "Nova" | "Cinder"): Promise<wire.Zone[]> {
    return this.list(service, "/os-availability-zone", "availabilityZoneInfo", wire.zoneSchema);
  }

  servers(query: Request["query"]): Promise<wire.Server[]> {
    return this.list("Nova", "/servers/detail", "servers", wire.serverSchema, query);
  }

  /** The text of the fault of each server that is in ERROR, by the server's name. */
  async faults(): Promise<Map<string, string | undefined>> {
    const servers = await this.servers({ status: "ERROR" });
    const failed = servers.filter(({ status }) => status === "ERROR");
    return new Map(failed.map(({ name, fault }) => [name, fault?.message.trim()]));
  }

  images(query: Request["query"] = {}): Promise<wire.Image[]> {
    return this.list("Glance", "/images", "images", wire.imageSchema, { limit: "1000", ...query });
  }

  /** Asks as the OpenStack provider does, so that Glance's database decides which names are equal. */
  async imagesNamed(name: string): Promise<wire.Image[] | typeof UNSEARCHABLE> {
    try {
      return await this.images({ name });
    } catch (error) {
      if (hasStatus(error, 400) && name.includes(":")) return UNSEARCHABLE;
      throw error;
    }
  }

  /** With those that a plain list leaves out: hidden ones, community ones, and shares that are not accepted. */
  async allImages(name: string): Promise<wire.Image[]> {
    const query = { name: `eq:${name}`, visibility: "all", member_status: "all" };
    return (await Promise.all([this.images(query), this.images({ ...query, os_hidden: "true" })])).flat();
  }

  async imageWithId(id: string): Promise<wire.Image[]> {
    try {
      return [parseReply(wire.imageSchema, await this.get("Glance", urlPath`/images/${id}`))];
    } catch (error) {
      if (hasStatus(error, 404)) return [];
      throw error;
    }
  }

  networks(): Promise<wire.Network[]> {
    return this.list("Neutron", "/networks", "networks", wire.networkSchema);
  }

  subnets(): Promise<wire.Subnet[]> {
    return this.list("Neutron", "/subnets", "subnets", wire.subnetSchema);
  }

  ports(subnetID: string): Promise<wire.Port[]> {
    return this.list("Neutron", "/ports", "ports", wire.portSchema, { fixed_ips: `subnet_id=${subnetID}` });
  }

  volumeTypes(): Promise<wire.VolumeType[]> {
    return this.list("Cinder", "/types", "volume_types", wire.volumeTypeSchema);
  }

  async defaultVolumeType(): Promise<wire.VolumeType> {
    const schema = z.object({ volume_type: wire.volumeTypeSchema });
    return parseReply(schema, await this.get("Cinder", "/types/default")).volume_type;
  }

  async computeQuotas(): Promise<wire.Quotas> {
    return parseReply(wire.computeQuotaSchema, await this.get("Nova", "/limits"));
  }

  registeredLimits(): Promise<wire.RegisteredLimit[]> {
    return this.list("Keystone", "/registered_limits", "registered_limits", wire.registeredLimitSchema);
  }

  async networkQuotas(): Promise<wire.Quotas> {
    const path = urlPath`/quotas/${this.cloud.project.id}/details`;
    return parseReply(wire.networkQuotaSchema, await this.get("Neutron", path));
  }

  async volumeQuotas(): Promise<wire.Quotas> {
    const path = urlPath`/os-quota-sets/${this.cloud.project.id}`;
    return parseReply(wire.volumeQuotaSchema, await this.get("Cinder", path, { usage: "true" }));
  }

  private async get(service: Service, path: string, query?: Request["query"]): Promise<unknown> {
    const { signal } = this;
    if (service === "Keystone") return (await this.cloud.identity().request({ path, query, signal })).json;
    const { types, root } = SERVICES[service];
    const http: Http | undefined = this.cloud.service(...types);
    if (!http) throw new Error("it is not in the login's catalog");
    const prefix = http.endpoint.baseUrl.endsWith(root) ? "" : root;
    return (await http.request({ path: prefix + path, query, signal })).json;
  }

  private async list<T>(
    service: Service,
    path: string,
    key: string,
    item: z.ZodType<T>,
    query: Request["query"] = {},
  ): Promise<T[]> {
    const items: T[] = [];
    let marker: string | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const page = parseReply(z.looseObject({}), await this.get(service, path, { ...query, marker }));
      items.push(...parseReply(z.object({ [key]: z.array(item) }), page)[key]!);
      const links = parseReply(linksSchema, page[`${key}_links`] ?? page[`${key.slice(0, -1)}_links`]);
      const link = page.next ?? valueAt(page, ["links", "next"]);
      const next = typeof link === "string" ? link : links?.find(({ rel }) => rel === "next")?.href;
      // Only the marker is taken from the link, whose host may be one behind a proxy.
      marker = new URLSearchParams(next?.split("?")[1]).get("marker") ?? undefined;
      if (!marker) return items;
    }
    throw new Error(`its list of ${key} has more than ${MOST_PAGES} pages`);
  }
}
